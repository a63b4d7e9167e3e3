import type { FindingKind } from "../../core/simulator/index.js";
import { leadsTo } from "./order.js";
import { place } from "./placement.js";
import {
  type Block,
  type Capture,
  type Graph,
  isOnDevice,
  isOnHost,
  type Request,
  shareAByte,
  startOf,
} from "./things.js";

/** What the rules need to know, beside the op. */
export interface Situation {
  readonly capacity: number;
  readonly pageableAccess: boolean;
  readonly capture: Capture | undefined;
  occupants(): Block[];
  isRecorded(request: Request): boolean;
}

const runsDeviceCode = ({ op }: Request): boolean => op.op === "kernel" || op.op === "call" || op.op === "fill";

/** The streams of a capture whose work does not lead back into its starting stream. */
export function looseEnds({ origin, tips }: Capture): string[] {
  return [...tips].filter(([, tip]) => !leadsTo(tip, tips.get(origin)!)).map(([stream]) => stream.name);
}

/** What an `alloc` or `arena` takes of the device's capacity. */
export function chargeOf({ op }: Request): number {
  if (op.op === "arena") return isOnHost(op.kind ?? "pinned") ? 0 : op.bytes;
  return op.op === "alloc" && !op.foreign && !isOnHost(op.kind ?? "device") ? op.bytes : 0;
}

function breaksCapture(request: Request, { capture }: Situation): boolean {
  const { op, stream, queued, event, buffers } = request;
  if (event?.capture && event.capture !== capture) return true;
  if (!capture) return op.op === "end-capture" || (op.op === "capture" && stream.name === "legacy");

  const recorded = queued && capture.tips.has(stream);
  if (queued && stream.name === "legacy") {
    if (event?.capture || [...capture.tips.keys()].some((each) => each.blocking)) return true;
  }
  // Memory that a capture allocated does not exist until a launch.
  if (queued && !recorded && buffers.some(({ block }) => block.memory.capture)) return true;
  switch (op.op) {
    case "sync":
    case "context":
    case "capture":
    case "arena":
    case "advise":
    case "prefetch":
      return true;
    case "alloc":
      return !op.foreign && op.kind !== "host" && op.kind !== "async";
    case "free": {
      const { role, memory, foreign } = buffers[0].block;
      if (memory.kind === "async") return recorded && !memory.capture;
      return role !== "lease" && !foreign && memory.kind !== "host";
    }
    case "read":
    case "write":
      return queued;
    case "launch":
      return recorded;
    case "wait":
      return recorded && !event?.capture;
    case "end-capture":
      return !op.discard && (stream !== capture.origin || looseEnds(capture).length > 0);
    case "destroy":
      return op.stream !== undefined && capture.tips.has(stream);
    default:
      op.op satisfies
        "reserve" | "view" | "fill" | "copy" | "kernel" | "call" | "stream" | "record" | "stamp" | "check";
      return false;
  }
}

/** The most that a graph's own memory takes at once. */
function peakOf({ capture }: Graph): number {
  let [held, peak] = [0, 0];
  for (const { request } of capture.steps) {
    const { op, writes } = request;
    if (op.op === "alloc" || op.op === "free")
      held += (op.op === "alloc" ? 1 : -1) * writes[0].block.memory.chargeBytes;
    peak = Math.max(peak, held);
  }
  return peak;
}

/** Memory that a capture allocates takes room at each launch, and none before. */
function lacksRoom(request: Request, situation: Situation): boolean {
  const needed = request.graph ? peakOf(request.graph) : situation.isRecorded(request) ? 0 : chargeOf(request);
  if (needed === 0) return false;
  const memories = new Set(situation.occupants().map((block) => block.memory));
  const used = [...memories].reduce((total, memory) => total + (memory.capture ? 0 : memory.chargeBytes), 0);
  return used + needed > situation.capacity;
}

function batchVerdict({ op, buffers }: Request, situation: Situation): unknown {
  return op.op === "reserve" && place(buffers[0].block, situation.occupants(), op.bytes);
}

/** The findings that make an op be skipped, in the order of their rank. */
const RULES: readonly (readonly [FindingKind, (request: Request, situation: Situation) => boolean])[] = [
  ["invalid-free", ({ op, buffers }) => op.op === "free" && buffers[0].isView],
  ["double-free", ({ op, buffers }) => op.op === "free" && buffers[0].block.freed],
  ["use-after-free", ({ buffers }) => buffers.some(({ block }) => block.freed)],
  [
    "stale-graph",
    ({ graph }) =>
      (graph?.capture.steps ?? []).some(({ request }) =>
        request.buffers.some(({ block }) => block.freed && !block.memory.capture),
      ),
  ],
  [
    "out-of-bounds",
    ({ spans, buffers }) =>
      spans.some(({ offset, bytes }, at) => bytes < 0 || offset + bytes > buffers[at].offset + buffers[at].bytes),
  ],
  ["size-mismatch", ({ op, spans }) => op.op === "copy" && spans[0].bytes !== spans[1].bytes],
  ["overlapping-copy", ({ op, spans }) => op.op === "copy" && shareAByte(spans[0], spans[1])],
  [
    "misaligned",
    ({ op, spans }) => {
      if (op.op === "fill") return [startOf(spans[0]), spans[0].bytes].some((each) => each % (op.width ?? 1) !== 0);
      return (op.op === "kernel" || op.op === "call") && spans.some((span) => startOf(span) % (op.align ?? 1) !== 0);
    },
  ],
  [
    "not-device-accessible",
    (request, { pageableAccess }) =>
      !pageableAccess && runsDeviceCode(request) && request.spans.some(({ block }) => block.memory.kind === "host"),
  ],
  [
    "not-managed",
    ({ op, spans }, { pageableAccess }) => {
      if (op.op !== "advise" && op.op !== "prefetch") return false;
      const { kind } = spans[0].block.memory;
      return kind !== "managed" && !(pageableAccess && isOnHost(kind));
    },
  ],
  [
    "wrong-context",
    (request) => {
      const { graph, stream, spans } = request;
      if (graph) return graph.capture.origin.context !== stream.context;
      const isOthers = ({ memory }: Block): boolean => isOnDevice(memory.kind) && memory.context !== stream.context;
      return runsDeviceCode(request) && spans.some(({ block }) => isOthers(block));
    },
  ],
  ["illegal-in-capture", breaksCapture],
  [
    "out-of-memory",
    (request, situation) => lacksRoom(request, situation) || batchVerdict(request, situation) === "out-of-memory",
  ],
  ["fragmented", (request, situation) => batchVerdict(request, situation) === "fragmented"],
];

export function refusalOf(request: Request, situation: Situation): FindingKind | undefined {
  return RULES.find(([, applies]) => applies(request, situation))?.[0];
}
