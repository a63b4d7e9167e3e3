import fc from "fast-check";
import { MIB } from "../support/snapshots.js";
import { seeded } from "./boundaries.js";
import { NaiveTorchAllocator } from "./models/naive-torch-allocator.js";

export const size = fc.oneof(
  fc.integer({ min: 1, max: 2 * MIB }),
  fc.nat(90 * 1024).map((kib) => 1 + kib * 1024),
  // Repeated sizes make ties, and these lie on the policy's edges.
  fc
    .tuple(fc.constantFrom(0.5, 1, 2, 10, 19, 20, 32, 52), fc.constantFrom(0, 0, 0, -512, 1))
    .map(([mib, more]) => mib * MIB + more),
);
export const program = fc.array(
  fc.oneof(
    { weight: 20, arbitrary: fc.record({ allocate: size, stream: fc.constantFrom(0, 0, 7) }) },
    { weight: 1, arbitrary: fc.record({ allocate: size, stream: fc.constant(7), pool: fc.constant(1) }) },
    { weight: 17, arbitrary: fc.record({ free: fc.nat(), usedElsewhere: fc.constantFrom(false, false, true) }) },
    { weight: 3, arbitrary: fc.record({ complete: fc.nat() }) },
    { weight: 1, arbitrary: fc.constant({ emptyCache: true }) },
  ),
  { minLength: 1, maxLength: 200, size: "max" },
);
export const unlimited = {
  maxSplit: fc.constantFrom(Infinity, Infinity, 32 * MIB),
  divisions: fc.constantFrom(0, 0, 4),
  expandable: fc.constantFrom(false, false, true),
};
export const limited = {
  ...unlimited,
  limit: fc.constantFrom(200 * MIB, 400 * MIB),
  threshold: fc.constantFrom(0, 0, 0.6),
};

export function record(steps, conditions, { withStacks = true } = {}) {
  let state = 1;
  const torch = new NaiveTorchAllocator(conditions, (count) => (state = (state * 48271) % 0x7fffffff) % count);
  const nth = (pending, index) => {
    const blocks = torch.blocks
      .filter((block) => block.pending === pending)
      .sort((a, b) => a.requested - b.requested || a.number - b.number);
    return blocks[index % blocks.length];
  };
  for (const [line, step] of [{ allocate: 1, stream: 0 }, ...steps].entries()) {
    if (withStacks) torch.frames = [{ filename: "program.py", name: "main", line: step.line ?? line }];
    if (step.allocate) Object.assign(torch.allocate(step.allocate, step.stream, step.pool) ?? {}, { number: line });
    else if (step.emptyCache) torch.emptyCache();
    else if (step.free !== undefined && nth(false, step.free)) torch.free(nth(false, step.free), step.usedElsewhere);
    else if (step.complete !== undefined && nth(true, step.complete)) torch.complete(nth(true, step.complete));
  }
  return torch;
}

export const check = (runs, ...property) => fc.assert(fc.asyncProperty(...property), seeded(runs));
