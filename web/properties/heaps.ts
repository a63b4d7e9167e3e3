// The heap after each call of a counterexample, worked out from the allocator's own answers.
import type { AllocatorOp } from "memtwin/testing";
import type { HeapPiece } from "../ui/heap-strip.js";
import type { Counterexample } from "./run-properties.js";

const MOST_CALLS_DRAWN = 40;

/** A block takes its request rounded up to `align`, and that is what the checks go by. */
function blocksGivenBy(op: AllocatorOp, align: number): HeapPiece[] {
  if (op.op !== "allocate" && op.op !== "reserve") return [];
  const [names, sizes, offsets] =
    op.op === "reserve" ? [op.ids, op.bytes, op.offsets] : [[op.id], [op.bytes], [op.offset]];
  return names.flatMap((name, at) => {
    const offset = offsets?.[at];
    return Number.isFinite(offset)
      ? [{ name, offset: offset!, bytes: Math.ceil(Math.max(sizes[at], 1) / align) * align }]
      : [];
  });
}

/** The live blocks after each of the last calls. */
export function heapsOf({ ops, blocks, align, segments }: Counterexample): HeapPiece[][] {
  // The failure has the exact size of each block that was still live. A segment may end before a block is rounded up.
  const exactBytes = new Map<string | undefined, number>(blocks.map(({ id, bytes }) => [id, bytes]));
  const faulty = new Set(blocks.filter((block) => block.faulty).map((block) => block.id));
  const live = new Map<string | undefined, HeapPiece>();
  const extraHolders = new Map<string, number>();
  const heaps: HeapPiece[][] = [];
  for (const [at, op] of ops.entries()) {
    const given = blocksGivenBy(op, segments ? 1 : align).map((block) => ({
      ...block,
      bytes: exactBytes.get(block.name) ?? block.bytes,
    }));
    if (op.op === "retain") extraHolders.set(op.id, (extraHolders.get(op.id) ?? 0) + 1);
    else if (op.op === "free" && extraHolders.get(op.id)) extraHolders.set(op.id, extraHolders.get(op.id)! - 1);
    else if (op.op === "free") live.delete(op.id);
    for (const block of given) live.set(block.name, block);
    if (at < ops.length - MOST_CALLS_DRAWN) continue;
    const markOf = (block: HeapPiece): HeapPiece["mark"] =>
      at === ops.length - 1 && faulty.has(block.name!) ? "wrong" : given.includes(block) ? "changed" : undefined;
    heaps.push([...live.values()].map((block) => ({ ...block, mark: markOf(block) })));
  }
  return heaps;
}

/** Every stretch between two edges gets room, or a few bytes in a heap of gigabytes would not show. */
export function stretchedAxis(edges: readonly number[]): (offset: number) => number {
  const weights = edges.slice(1).map((edge, at) => 1 + (2 * (edge - edges[at])) / (edges.at(-1)! - edges[0]));
  const total = weights.reduce((sum, weight) => sum + weight, 0);
  let before = 0;
  const shares = new Map(edges.map((edge, at) => [edge, (before += weights[at - 1] ?? 0) / total]));
  return (offset) => shares.get(offset)!;
}
