import { type AllocatorPolicy, Violation } from "../types.js";
import { type Extent, type NamedExtent, spanOf, totalOf } from "./extent.js";
import type { HeapModel } from "./heap-model.js";

/** The hole that the policy chooses for a rounded request; among equals, the lowest. */
function choice(policy: AllocatorPolicy, heap: HeapModel, bytes: number): Extent | undefined {
  const smallest = heap.smallestHole(bytes);
  return smallest && policy === "first-fit" ? heap.holes.find((hole) => hole.bytes >= bytes) : smallest;
}

/** `block` lies in a hole, and `bytes` is its rounded request. */
export function checkPlacement(policy: AllocatorPolicy, heap: HeapModel, bytes: number, block: NamedExtent): void {
  if (policy === "any-fit") return;
  const chosen = choice(policy, heap, bytes)!;
  const taken = heap.holeAround(block)!;
  const isAllowed = policy === "best-fit-any-tie" ? taken.bytes === chosen.bytes : taken === chosen;
  if (isAllowed && taken.offset === block.offset) return;
  const wanted = `${policy} puts it at the start of the free extent ${spanOf(chosen)}`;
  throw new Violation("policy", `${block.id} is at ${block.offset}, but ${wanted}.`, { block });
}

/** `sizes` are the rounded requests of a refused call, in order. */
export function checkRefusal(policy: AllocatorPolicy, heap: HeapModel, sizes: readonly number[]): void {
  const roomy = choice("first-fit", heap, totalOf(sizes));
  const what = sizes.length === 1 ? "The request" : "The batch";
  if (roomy) throw new Violation("policy", `${what} was refused, but the free extent ${spanOf(roomy)} holds it.`);
  // With any-fit, whether a batch fits depends on which holes the allocator picks, so no more can be checked.
  if (policy === "any-fit") return;

  const tried: NamedExtent[] = [];
  for (const bytes of sizes) {
    const chosen = choice(policy, heap, bytes);
    if (!chosen) break;
    tried.push({ id: "", offset: chosen.offset, bytes });
    heap.add(tried.at(-1)!);
  }
  for (const block of tried) heap.remove(block);
  if (tried.length < sizes.length) return;
  const offsets = tried.map(({ offset }) => offset).join(", ");
  throw new Violation("policy", `${what} was refused, but ${policy} places it at ${offsets}.`);
}
