// A graph's nodes and edges, apart from the bytes that they touch.
import type { Span } from "../memory/blocks.js";
import type { Step } from "../step.js";
import type { GraphNode } from "./capture.js";

/** Cuts a graph into chains, and maps each node to the number of its chain. A chain can then be timed like a stream. */
export function chainsOf(nodes: readonly GraphNode[]): Map<GraphNode, number> {
  const chains = new Map<GraphNode, number>();
  const tips = new Set<GraphNode>();
  let count = 0;
  for (const node of nodes) {
    const before = node.after.find((earlier) => tips.has(earlier) && earlier.stream === node.stream);
    chains.set(node, before && tips.delete(before) ? chains.get(before)! : count++);
    tips.add(node);
  }
  return chains;
}

/** The type of node that the driver creates for this one, or undefined if it creates none. */
export function sortOf({ step: { op }, writes, external }: GraphNode): string | undefined {
  if (op.op === "call") return "kernel";
  if (op.op === "launch") return "child graph";
  if (op.op === "wait") return external && op.op;
  const isEmpty = ["fill", "copy", "alloc", "free"].includes(op.op) && writes[0].bytes === 0;
  return isEmpty ? undefined : op.op;
}

export function countsBySort(nodes: readonly GraphNode[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const sort of nodes.map(sortOf)) if (sort) counts.set(sort, (counts.get(sort) ?? 0) + 1);
  return counts;
}

const classOf = ([{ memory }]: readonly Span[]): unknown => [
  memory.context.id,
  memory.kind === "async" || !!memory.space,
  memory.graphLocal,
];

/** What `cuGraphExecUpdate` needs to stay as it is. */
function fixedPartOf({ step: { op }, stream, reads, writes }: GraphNode): unknown {
  if (op.op === "copy") return [classOf(reads), classOf(writes)];
  if (op.op !== "fill") return stream.context.id;
  return [writes[0].memory.context.id, (op.rows ?? 1) > 1 && [op.width ?? 1, op.rows, op.bytes, op.pitch ?? op.bytes]];
}

/** A signature for each node that the driver creates. An update is sure to accept a node with the same signature. */
function signaturesOf(nodes: readonly GraphNode[]): [GraphNode, string][] {
  const signatures: [GraphNode, string][] = [];
  /** For each node, the driver's nodes that stand for it in edges: its own or, if it has none, its predecessors'. */
  const standIns = new Map<GraphNode, readonly number[]>();
  for (const node of nodes) {
    const edges = [...new Set(node.after.flatMap((earlier) => standIns.get(earlier)!))];
    const sort = sortOf(node);
    standIns.set(node, sort ? [signatures.length] : edges);
    if (sort) signatures.push([node, JSON.stringify([sort, edges, node.isOfChild, fixedPartOf(node)])]);
  }
  return signatures;
}

/** Why the driver may refuse an update between graphs that have equally many nodes of each sort. */
export function doubtsOfUpdate(
  before: readonly GraphNode[],
  after: readonly GraphNode[],
): { why: string; steps: Step[] } | undefined {
  const old = signaturesOf(before);
  for (const [index, [{ step }, signature]] of signaturesOf(after).entries()) {
    const [{ step: oldStep }, oldSignature] = old[index];
    const steps = [step, oldStep];
    const hasRows = steps.some(({ op }) => op.op === "copy" && (op.rows ?? 1) > 1);
    if (signature !== oldSignature)
      return { why: "a node differs in its order, edges, shape or kind of memory", steps };
    if (hasRows) return { why: "it has a copy of several rows", steps };
    if (step.op.op === "alloc" || step.op.op === "free") return { why: "it allocates or frees memory", steps };
  }
  return undefined;
}
