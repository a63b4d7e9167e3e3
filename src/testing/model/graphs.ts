// Questions about the nodes of a graph.
import { isMapped } from "./pieces.js";
import { type Block, bytesIn, type Event, type Graph, isKernel, type Node, type Request, type Span } from "./things.js";

/** The requests of these nodes, with each child graph replaced by its own. */
export const requestsIn = (nodes: readonly Node[]): Request[] =>
  nodes.flatMap(({ request, inner }) => (inner ? requestsIn(inner) : [request]));

export const touchedBy = ({ reads, writes, atomics }: Request): Span[] => [...reads, ...writes, ...atomics];

export const blocksIn = (nodes: readonly Node[], what: "alloc" | "free"): Block[] =>
  nodes.filter(({ request }) => request.op.op === what).map(({ request }) => request.writes[0].block);

/** The spans that an op needs pages under, each from its first row to its last. None if it touches no bytes. */
export const reachOf = (request: Request): readonly Span[] => (bytesIn(touchedBy(request)) > 0 ? request.spans : []);

export function isEmpty(request: Request): boolean {
  const { op, spans } = request;
  if (op.op === "prefetch") return spans[0].bytes === 0;
  return ["fill", "copy", "read", "write", "alloc", "free"].includes(op.op) && bytesIn(touchedBy(request)) === 0;
}

export const hasWork = ({ nodes }: Graph): boolean =>
  requestsIn(nodes).some((request) => request.op.op !== "alloc" && request.op.op !== "free" && !isEmpty(request));

/** A private block's bytes stay the graph's for as long as its parent lasts. */
const isLost = (block: Block): boolean => (block.isPrivate ? isLost(block.parent!) : block.freed);

/** Whether a buffer or event that the graph needs is gone for good. */
export function isStale({ nodes }: Graph): boolean {
  const isGone = ({ block }: Span): boolean => !block.memory.recording && isLost(block);
  return requestsIn(nodes).some(({ event, buffers }) => event?.gone || buffers.some(isGone));
}

/** Whether pages, or another graph's output, are not there just now. */
export function lacksMemory({ nodes }: Graph): boolean {
  const own = blocksIn(nodes, "alloc");
  const isAbsent = ({ block }: Span): boolean => block.memory.outlives === true && block.freed && !own.includes(block);
  return requestsIn(nodes).some((request) => request.buffers.some(isAbsent) || !reachOf(request).every(isMapped));
}

/** The events for which the graph waits on a record from outside itself. */
export function awaitedBy({ nodes }: Graph): Event[] {
  const requests = requestsIn(nodes);
  const isFirstUse = (request: Request): boolean => requests.find(({ event }) => event === request.event) === request;
  return requests.filter((request) => request.op.op === "wait" && isFirstUse(request)).map(({ event }) => event!);
}

export function haveSameNodeCounts(one: Graph, other: Graph): boolean {
  const sortsOf = ({ nodes }: Graph): string =>
    nodes
      .filter(({ request }) => !isEmpty(request))
      .map(({ request: { op } }) => (isKernel(op) ? "kernel" : op.op))
      .sort()
      .join();
  return sortsOf(one) === sortsOf(other);
}
