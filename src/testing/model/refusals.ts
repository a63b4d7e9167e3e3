// The findings that make an op be skipped.
import type { FindingKind } from "../../core/simulator/index.js";
import { breaksCapture, type Captures } from "./capture-rules.js";
import { blocksIn, haveSameNodeCounts, isStale, lacksMemory, reachOf, requestsIn } from "./graphs.js";
import type { Heap } from "./heap.js";
import type { Names } from "./names.js";
import { isMapped, isWholeMappings, mappingsIn, shareAByte } from "./pieces.js";
import { place } from "./placement.js";
import { allows } from "./rivals.js";
import { type Block, extentOf, isKernel, isOnDevice, isOnHost, overlap, PAGE_BYTES } from "./things.js";
import { type Request, type Span, startOf } from "./things.js";

/** What the rules need to know, beside the op. */
export interface Situation extends Captures {
  readonly pageableAccess: boolean;
  readonly heap: Heap;
  readonly names: Names;
}

const runsDeviceCode = ({ op }: Request): boolean => isKernel(op) || op.op === "fill";

/** The requests to check now: a launch's nodes, which are checked again at each launch, or else the op itself. */
function runNow(request: Request): Request[] {
  const { op, graph } = request;
  return op.op === "launch" && op.into === undefined ? requestsIn(graph!.nodes) : [request];
}

/** A kernel in a graph needs its pages only at a launch, and no pages would help a callback. */
const needsPagesNow = ({ op, recording }: Request): boolean =>
  op.op === "launch" ? op.into === undefined : op.op !== "callback" && !(recording && isKernel(op));

/** Memory that outlives its graph may be named ahead of the launch that makes it live. */
function isFreedFor({ op, recording }: Request, block: Block): boolean {
  if (!block.memory.outlives) return block.freed;
  const isNode = recording && !["read", "write", "prefetch"].includes(op.op);
  return isNode
    ? blocksIn(recording.nodes, "free").includes(block)
    : block.freed && op.op !== "view" && op.op !== "stamp";
}

function isInvalidFree(request: Request): boolean {
  const [{ isView, block }] = request.buffers;
  const { mappings, outlives, births } = block.memory;
  if (isView || (block.role === "addresses" && mappings!.size > 0)) return true;
  return outlives === true && births.length === 0 && !request.recording;
}

function isMisaligned({ op, spans, writes }: Request): boolean {
  const anyOff = (grain: number, ...numbers: number[]): boolean => numbers.some((each) => each % grain !== 0);
  switch (op.op) {
    case "fill":
      return anyOff(op.width ?? 1, writes[0].bytes, ...writes.map(startOf));
    case "kernel":
    case "call":
      return anyOff(op.align ?? 1, ...spans.map(startOf));
    case "addresses":
    case "pages":
      return anyOff(PAGE_BYTES, op.bytes);
    default:
      return op.op === "map" && anyOff(PAGE_BYTES, op.offset ?? 0);
  }
}

function lacksGrant(request: Request): boolean {
  const { op, reads, context } = request;
  const readCount = op.op === "copy" ? 1 : reads.length;
  const isBarred = (span: Span, at: number): boolean =>
    mappingsIn(span).some(({ grants }) => !allows(grants.get(context.gpu), at < readCount ? "read" : "write"));
  return reachOf(request).some(isBarred);
}

function isNotDeviceAccessible(request: Request, { pageableAccess }: Situation): boolean {
  if (needsPagesNow(request) && runNow(request).some(lacksGrant)) return true;
  return !pageableAccess && runsDeviceCode(request) && request.spans.some(({ block }) => block.memory.kind === "host");
}

function lacksPeerAccess(request: Request): boolean {
  const { context, spans } = request;
  const isBarred = ({ block: { memory } }: Span): boolean =>
    (memory.kind === "device" || memory.kind === "async") &&
    !memory.mappings &&
    memory.context !== context &&
    !context.peers[memory.kind].has(memory.context);
  return runsDeviceCode(request) && spans.some(isBarred);
}

function isInWrongContext(request: Request, { names }: Situation): boolean {
  const { op, graph, donor, event, context } = request;
  if (donor) return donor.context !== graph!.context;
  if (op.op === "peer-access") return names.context.get(op.of)!.gpu === context.gpu;
  if (op.op === "record") return event!.context !== context;
  return (op.op === "launch" && graph!.context !== context) || runNow(request).some(lacksPeerAccess);
}

function batchVerdict({ op, buffers }: Request, { heap }: Situation): unknown {
  return op.op === "reserve" && place(buffers[0].block, heap.occupants(), op.bytes);
}

/** An op gets the first finding in this list whose test is true. */
const RULES: readonly (readonly [FindingKind, (request: Request, situation: Situation) => boolean])[] = [
  ["invalid-free", (request) => request.op.op === "free" && isInvalidFree(request)],
  [
    "double-free",
    (request) =>
      request.op.op === "free" &&
      request.buffers.some(({ block }) => isFreedFor(request, block) && !block.mayBeFreedAgain),
  ],
  [
    "use-after-free",
    (request) => request.op.op !== "free" && request.buffers.some(({ block }) => isFreedFor(request, block)),
  ],
  [
    "stale-graph",
    ({ op, graph }) => op.op === "launch" && (isStale(graph!) || (op.into === undefined && lacksMemory(graph!))),
  ],
  [
    "out-of-bounds",
    ({ spans, buffers }) =>
      spans.some(({ offset, bytes }, at) => bytes < 0 || offset + bytes > buffers[at].offset + buffers[at].bytes),
  ],
  ["size-mismatch", ({ op, spans }) => op.op === "copy" && op.bytes === undefined && spans[0].bytes !== spans[1].bytes],
  [
    "overlapping-copy",
    ({ op, reads, writes }) => op.op === "copy" && reads.some((from) => writes.some((to) => shareAByte(from, to))),
  ],
  [
    "overlapping-blocks",
    ({ op, spans: [span] }) =>
      op.op === "block" && span.block.children.some((each) => !each.freed && overlap(each, extentOf(span))),
  ],
  ["misaligned", isMisaligned],
  [
    "not-mapped",
    (request) => {
      const { op, spans } = request;
      if (op.op === "grant" || op.op === "unmap") return !isWholeMappings(spans[0]);
      return needsPagesNow(request) && !reachOf(request).every(isMapped);
    },
  ],
  ["already-mapped", ({ op, spans }) => op.op === "map" && mappingsIn(spans[1]).length > 0],
  ["not-device-accessible", isNotDeviceAccessible],
  [
    "not-host-accessible",
    ({ op, spans }) => op.op === "callback" && spans.some(({ block }) => isOnDevice(block.memory.kind)),
  ],
  [
    "not-managed",
    ({ op, spans }, { pageableAccess }) => {
      if (op.op !== "advise" && op.op !== "prefetch") return false;
      const { kind } = spans[0].block.memory;
      return kind !== "managed" && !(pageableAccess && isOnHost(kind));
    },
  ],
  ["wrong-context", isInWrongContext],
  ["illegal-in-capture", breaksCapture],
  ["update-mismatch", ({ graph, donor }) => donor !== undefined && !haveSameNodeCounts(graph!, donor)],
  [
    "unfreed-graph-memory",
    ({ op, graph }) =>
      op.op === "launch" && !graph!.autoFree && blocksIn(graph!.nodes, "alloc").some(({ freed }) => !freed),
  ],
  [
    "out-of-memory",
    (request, situation) => situation.heap.lacksRoom(request) || batchVerdict(request, situation) === "out-of-memory",
  ],
  ["fragmented", (request, situation) => batchVerdict(request, situation) === "fragmented"],
];

export function refusalOf(request: Request, situation: Situation): FindingKind | undefined {
  return RULES.find(([, applies]) => applies(request, situation))?.[0];
}
