// What a capture forbids.
import { type Op, type OpName, threadOf } from "../../plan/op-table.js";
import { quote } from "../../support/index.js";
import type { Command } from "../command.js";
import type { RecordedEvent } from "../events.js";
import { Fault, type Message } from "../findings.js";
import { advice, type Fix } from "../fixes.js";
import { type Capture, markOf } from "../graphs/capture.js";
import { type Context, isLegacy, type Stream } from "../handles.js";
import { GraphBlock, type Span } from "../memory/blocks.js";
import type { State } from "../state.js";
import type { Step } from "../step.js";

export const MOVE_IT_OUT = "Move it before the capture, or after its end.";

export function illegalInCapture(message: Message, related: readonly Step[], fix: Fix = MOVE_IT_OUT): Fault {
  return new Fault("illegal-in-capture", message, fix, related);
}

/** Messages name these actions after their ops. A Device's user does not know ops, and gets the method's name. */
const NAMED_AS_OPS: ReadonlySet<OpName> = new Set(["sync", "read", "write", "destroy", "launch", "advise", "prefetch"]);

function notAllowed(action: string, circumstance: string): Message {
  return ({ device }, { op }) =>
    `${device && NAMED_AS_OPS.has(op.op) ? device.call(op) : action} is not allowed ${circumstance}`;
}

/** The open capture, if any, that forbids unsafe calls on this thread. See `cuThreadExchangeStreamCaptureMode`. */
function forbiddingCapture(state: State, thread: string): Capture | undefined {
  const ownMode = state.threadModes.get(thread) ?? "global";
  if (ownMode === "relaxed") return undefined;
  return state
    .openCaptures()
    .find(({ mode, began }) =>
      threadOf(began.op) === thread ? mode !== "relaxed" : mode === "global" && ownMode === "global",
    );
}

/** `action` reads as the subject of a sentence, such as "a sync". */
export function forbidUnsafeCall(state: State, op: Op, action: string): void {
  const capture = state.captures.size > 0 && forbiddingCapture(state, threadOf(op));
  if (!capture) return;
  const [thread, capturer] = [threadOf(op), threadOf(capture.began.op)];
  if (thread === capturer) {
    const when = capture.mode === "global" ? "any stream captures" : "its thread captures";
    throw illegalInCapture(notAllowed(action, `while ${when}`), [capture.began]);
  }
  const message = `${action} is not allowed on the thread ${quote(thread)} while ${quote(capturer)} captures in global mode`;
  throw illegalInCapture(
    message,
    [capture.began],
    advice("thread-local", `${MOVE_IT_OUT} Or capture in the mode "thread-local".`),
  );
}

export function forbidOnCapturingStream(state: State, stream: Stream, action: string): void {
  const capture = state.captureOn(stream);
  if (!capture) return;
  throw illegalInCapture(notAllowed(action, `on ${quote(stream.name)} while it captures`), [capture.began]);
}

/** For a call in which the host waits for a stream. */
export function forbidBlockingCall(state: State, op: Op, stream: Stream, action: string): void {
  if (state.captures.size === 0) return;
  forbidUnsafeCall(state, op, action);
  forbidOnCapturingStream(state, stream, action);
  requireUsableStream(state, stream);
}

/** Throws if a sync of `context` would include a capturing stream. With no context, the sync covers all of them. */
export function forbidContextSync(state: State, context: Context | undefined): void {
  for (const [stream, { mode, began }] of state.captures) {
    if (mode === "draft" || (context && stream.context !== context)) continue;
    throw illegalInCapture(notAllowed("a sync", `while any stream ${context ? "of its context " : ""}captures`), [
      began,
    ]);
  }
}

export function requireUsableStream(state: State, stream: Stream): void {
  if (state.captures.size === 0 || !isLegacy(stream)) return;
  for (const [{ timeline, context }, { began }] of state.captures) {
    if (timeline.role !== "tied" || context !== stream.context) continue;
    throw illegalInCapture(
      `${quote(stream.name)} is used while a blocking stream captures, which would tie it into the graph`,
      [began],
      "Use another stream here, or capture on a non-blocking stream.",
    );
  }
}

/** While a capture is open, the memory that it allocates can be used only inside that capture. */
export function requireOwnCapture(state: State, { name, block }: Span, capture: Capture | undefined): void {
  if (!(block instanceof GraphBlock) || block.phase !== "recorded" || capture?.liveLocals.has(block)) return;
  throw illegalInCapture(
    `${quote(name)} exists only inside the graph being captured, and is used outside it`,
    [block.created, [...state.captures.values()].find(({ liveLocals }) => liveLocals.has(block))!.began],
    "Use it on a capturing stream, or allocate it before the capture.",
  );
}

export function forbidGraphMemory(state: State, { kind, reads, writes, capture }: Command): void {
  if (kind === "launch" || kind === "alloc") return;
  for (const span of [...reads, ...writes]) requireOwnCapture(state, span, capture);
}

/** A captured record only makes an edge of its graph, so only a plain wait during that capture may use it. */
export function forbidCapturedEvent(state: State, latest: RecordedEvent, isPlainWait: boolean): void {
  const capture = markOf(latest)?.capture;
  const isOpen = capture && state.captureOn(capture.origin) === capture;
  if (!capture || (isOpen && isPlainWait)) return;
  throw illegalInCapture(
    `the event ${quote(latest.event.name)} was recorded inside a capture${isOpen ? "" : " that has ended"}, so it never fires`,
    [latest.recorded],
    advice("external-record", `Record the event again, after the launch, or make that record "external".`),
  );
}
