import { type Extent, type ModelBlock, spanOf, totalOf } from "./heap-model.js";
import { type AllocatorPolicy, Violation } from "./types.js";

/** The holes that the policy may choose for a rounded request. */
function choices(policy: AllocatorPolicy, holes: readonly Extent[], bytes: number): Extent[] {
  const fitting = holes.filter((hole) => hole.bytes >= bytes);
  if (policy === "any-fit") return fitting;
  if (policy === "first-fit") return fitting.slice(0, 1);
  const leastBytes = fitting.reduce((least, hole) => Math.min(least, hole.bytes), Infinity);
  const smallest = fitting.filter((hole) => hole.bytes === leastBytes);
  return policy === "best-fit" ? smallest.slice(0, 1) : smallest;
}

/** `block` lies in one of `holes`, and `bytes` is its rounded request. */
export function checkPlacement(
  policy: AllocatorPolicy,
  holes: readonly Extent[],
  bytes: number,
  block: ModelBlock,
): void {
  const allowed = choices(policy, holes, bytes);
  if (policy === "any-fit" || allowed.some((hole) => hole.offset === block.offset)) return;
  const wanted = `${policy} puts it at the start of the free extent ${spanOf(allowed[0])}`;
  throw new Violation("policy", `${block.id} is at ${block.offset}, but ${wanted}.`, { block });
}

/** `sizes` are the rounded requests of a refused call, in order. */
export function checkRefusal(policy: AllocatorPolicy, holes: readonly Extent[], sizes: readonly number[]): void {
  const roomy = holes.find((hole) => hole.bytes >= totalOf(sizes));
  const what = sizes.length === 1 ? "The request" : "The batch";
  if (roomy) throw new Violation("policy", `${what} was refused, but the free extent ${spanOf(roomy)} holds it.`);
  // Here the choice among holes decides whether the rest of a batch fits.
  if (policy === "any-fit") return;

  let rest = holes;
  const offsets: number[] = [];
  for (const bytes of sizes) {
    const chosen = choices(policy, rest, bytes).at(0);
    if (!chosen) return;
    offsets.push(chosen.offset);
    rest = rest.map((hole) => (hole === chosen ? { offset: hole.offset + bytes, bytes: hole.bytes - bytes } : hole));
  }
  throw new Violation("policy", `${what} was refused, but ${policy} places it at ${offsets.join(", ")}.`);
}
