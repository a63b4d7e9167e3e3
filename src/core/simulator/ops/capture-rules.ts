// What a capture forbids.
import { quote } from "../../support/index.js";
import { Fault } from "../findings.js";
import type { Fix } from "../fixes.js";
import type { RecordedEvent } from "../graphs/capture.js";
import { isLegacy, type Stream } from "../handles.js";
import type { Span } from "../memory/blocks.js";
import type { State } from "../state.js";
import type { Step } from "../step.js";

export const MOVE_IT_OUT = "Move it before the capture, or after its end.";

export function illegalInCapture(message: string, related: readonly Step[], fix: Fix = MOVE_IT_OUT): Fault {
  return new Fault("illegal-in-capture", message, fix, related);
}

/** `action` reads as the subject of a sentence, such as "a sync". */
export function forbidDuringCapture(state: State, action: string): void {
  if (state.captures.size === 0) return;
  throw illegalInCapture(`${action} is not allowed while any stream captures`, [state.openCaptures()[0].began]);
}

export function forbidOnCapturingStream(state: State, stream: Stream, action: string): void {
  const capture = state.captureOn(stream);
  if (!capture) return;
  throw illegalInCapture(`${action} is not allowed on ${quote(stream.name)} while it captures`, [capture.began]);
}

export function requireUsableStream(state: State, stream: Stream): void {
  const capture =
    state.captures.size > 0 && isLegacy(stream) && state.openCaptures().find((each) => each.hasBlockingStream);
  if (!capture) return;
  throw illegalInCapture(
    `"legacy" is used while a blocking stream captures, which would tie it into the graph`,
    [capture.began],
    "Use another stream here, or capture on a non-blocking stream.",
  );
}

/** A graph's own memory exists only while the graph runs. */
export function forbidGraphMemory(state: State, { memory, name, block }: Span): void {
  if (!memory.graphLocal) return;
  throw illegalInCapture(
    `${quote(name)} exists only inside the graph being captured, and is used outside it`,
    [block.created, state.openCaptures().find(({ liveLocals }) => liveLocals.has(block))!.began],
    "Use it on a capturing stream, or allocate it before the capture.",
  );
}

export function forbidStaleCapturedEvent(state: State, { name, recorded, captured }: RecordedEvent): void {
  if (!captured || state.captureOn(captured.capture.origin) === captured.capture) return;
  throw illegalInCapture(
    `the event ${quote(name)} was recorded inside a capture that has ended, so it never fires`,
    [recorded],
    "Record the event again, after the launch.",
  );
}
