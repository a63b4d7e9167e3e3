// What a capture forbids.
import { threadOf } from "../../core/plan/op-table.js";
import { awaitedBy, blocksIn } from "./graphs.js";
import { leadsTo } from "./order.js";
import { areTied } from "./schedule.js";
import type { Capture, CaptureMode, Request, Stream } from "./things.js";

export interface Captures {
  readonly captures: readonly Capture[];
  readonly threadModes: ReadonlyMap<string, CaptureMode>;
}

/** The streams of a capture that have not been joined back into its origin stream. */
export function looseEnds({ origin, tips }: Capture): Stream[] {
  return [...tips].filter(([, tip]) => !leadsTo(tip, tips.get(origin)!)).map(([stream]) => stream);
}

/** The capture that an `end-capture` ends, whether or not it succeeds. */
export function captureEndedBy({ stream }: Request, { captures }: Captures): Capture | undefined {
  return stream!.capture ?? (captures.length === 1 ? captures[0] : undefined);
}

function isUnsafe({ op, stream, recording, buffers, event }: Request): boolean {
  switch (op.op) {
    case "sync":
      return stream !== undefined || event !== undefined;
    case "read":
    case "write":
      return stream !== undefined;
    case "copy":
      return op.staged === true;
    case "alloc":
      return !recording && !op.foreign && op.kind !== "host";
    case "free": {
      const { role, memory, foreign } = buffers[0].block;
      return role === "arena" || (role === "allocation" && !recording && !foreign && memory.kind !== "host");
    }
    case "destroy":
      return op.graph !== undefined;
    default:
      return op.op === "advise" || op.op === "instantiate" || op.op === "arena";
  }
}

function forbidsUnsafeCalls(thread: string, { captures, threadModes }: Captures): boolean {
  const mode = threadModes.get(thread) ?? "global";
  const hasOwn = captures.some((each) => each.thread === thread && each.mode !== "relaxed");
  const othersHaveGlobal = captures.some((each) => each.thread !== thread && each.mode === "global");
  return mode !== "relaxed" && (hasOwn || (mode === "global" && othersHaveGlobal));
}

function cannotBeRecorded({ op, stream, buffers, graph }: Request): boolean {
  switch (op.op) {
    case "copy":
      return op.staged === true;
    case "free":
      return !buffers[0].block.memory.recording;
    case "launch":
      return stream !== undefined || blocksIn(graph!.nodes, "alloc").length + blocksIn(graph!.nodes, "free").length > 0;
    default:
      return ["capture", "sync", "destroy", "prefetch", "read", "write"].includes(op.op);
  }
}

function misusesEvent({ op, event, graph, stream, recording }: Request): boolean {
  if (op.op === "launch") return !recording && awaitedBy(graph!).some(({ latest }) => latest?.capture);
  if (op.op === "record") return op.external === true && !recording;
  const capture = event?.latest?.capture;
  if (op.op !== "wait") return capture !== undefined;
  if (op.external || !stream) return !recording || capture !== undefined;
  if (recording) return event!.latest !== undefined && capture !== recording;
  return capture !== undefined && (!capture.isOpen || stream.role === "legacy");
}

function endsBadly(request: Request, state: Captures): boolean {
  const { op, stream } = request;
  const capture = captureEndedBy(request, state);
  if (!capture) return true;
  if ("discard" in op && op.discard) return false;
  const isWrongThread = capture.mode !== "relaxed" && capture.thread !== threadOf(op);
  return stream !== capture.origin || isWrongThread || looseEnds(capture).length > 0;
}

export function breaksCapture(request: Request, state: Captures): boolean {
  const { op, stream, recording, context, buffers } = request;
  if (op.op === "end-capture") return endsBadly(request, state);
  if (isUnsafe(request) && forbidsUnsafeCalls(threadOf(op), state)) return true;
  if ((recording && cannotBeRecorded(request)) || misusesEvent(request)) return true;

  const capturing = state.captures.flatMap(({ tips }) => [...tips.keys()]);
  if (op.op === "sync" && !stream && op.event === undefined) {
    return capturing.some((each) => op.context === undefined || each.context === context);
  }
  if (stream?.role === "legacy" && (op.op === "capture" || capturing.some((each) => areTied(each, stream))))
    return true;
  if (!stream && !recording) return false;
  return buffers.some(({ block: { memory } }) => memory.recording?.isOpen && memory.recording !== recording);
}
