import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { replaySnapshot } from "../../src/index.js";
import { countersOf, MIB, snapshotFrom, sum, warningKinds } from "../support/snapshots.js";
import { seeded } from "./boundaries.js";
import { NaiveTorchAllocator } from "./models/naive-torch-allocator.js";

const size = fc.oneof(
  fc.integer({ min: 1, max: 2 * MIB }),
  fc.nat(90 * 1024).map((kib) => 1 + kib * 1024),
  // Repeated sizes make ties, and these lie on the policy's edges.
  fc
    .tuple(fc.constantFrom(0.5, 1, 2, 10, 19, 20, 32, 52), fc.constantFrom(0, 0, 0, -512, 1))
    .map(([mib, more]) => mib * MIB + more),
);
const program = fc.array(
  fc.oneof(
    { weight: 20, arbitrary: fc.record({ allocate: size, stream: fc.constantFrom(0, 0, 7) }) },
    { weight: 1, arbitrary: fc.record({ allocate: size, stream: fc.constant(7), pool: fc.constant(1) }) },
    { weight: 17, arbitrary: fc.record({ free: fc.nat(), usedElsewhere: fc.constantFrom(false, false, true) }) },
    { weight: 3, arbitrary: fc.record({ complete: fc.nat() }) },
    { weight: 1, arbitrary: fc.constant({ emptyCache: true }) },
  ),
  { minLength: 1, maxLength: 200, size: "max" },
);
const unlimited = {
  maxSplit: fc.constantFrom(Infinity, Infinity, 32 * MIB),
  divisions: fc.constantFrom(0, 0, 4),
  expandable: fc.constantFrom(false, false, true),
};
const limited = { ...unlimited, limit: fc.constantFrom(200 * MIB, 400 * MIB), threshold: fc.constantFrom(0, 0, 0.6) };

function record(steps, conditions, { withStacks = true } = {}) {
  let state = 1;
  const torch = new NaiveTorchAllocator(conditions, (count) => (state = (state * 48271) % 0x7fffffff) % count);
  const nth = (pending, index) => {
    const blocks = torch.blocks
      .filter((block) => block.pending === pending)
      .sort((a, b) => a.requested - b.requested || a.number - b.number);
    return blocks[index % blocks.length];
  };
  for (const [line, step] of [{ allocate: 1, stream: 0 }, ...steps].entries()) {
    if (withStacks) torch.frames = [{ filename: "program.py", name: "main", line }];
    if (step.allocate) Object.assign(torch.allocate(step.allocate, step.stream, step.pool) ?? {}, { number: line });
    else if (step.emptyCache) torch.emptyCache();
    else if (step.free !== undefined && nth(false, step.free)) torch.free(nth(false, step.free), step.usedElsewhere);
    else if (step.complete !== undefined && nth(true, step.complete)) torch.complete(nth(true, step.complete));
  }
  return torch;
}

function expectExact(report, torch) {
  expect(countersOf(report)).toEqual(torch.counters);
  expect(report.matchedPlacements).toBe(torch.counters.allocations);
  expect(warningKinds(report)).not.toContain("unmatched");
  expect(sum(Object.values(report.reservedAtPeak))).toBe(report.peakReservedBytes);
}

const check = (runs, ...property) => fc.assert(fc.asyncProperty(...property), seeded(runs));

describe("the caching allocator's model, beside a naive one", () => {
  it("matches every address and counter, under either order of ties", () =>
    check(150, program, fc.record({ ...unlimited, byAge: fc.boolean() }), async (steps, conditions) => {
      const torch = record(steps, conditions, { withStacks: false });
      expectExact(replaySnapshot(await snapshotFrom(torch.snapshot())).report, torch);
    }));

  it("retries, collects and runs out of memory alike, whether the limit is given or inferred", async () => {
    const seen = { retries: 0, ooms: 0 };
    await check(200, program, fc.record(limited), async (steps, conditions) => {
      // A trace cannot show which pool an OOM was in, nor whether a free completed before a partial release or in a retry.
      const releasesInPart = conditions.threshold > 0 || conditions.maxSplit < Infinity;
      const plain = steps.filter((step) => !step.pool && !(releasesInPart && step.usedElsewhere));
      const torch = record(plain, conditions);
      const snapshot = await snapshotFrom(torch.snapshot());
      expectExact(replaySnapshot(snapshot, { capacity: conditions.limit }).report, torch);
      if (!releasesInPart) expectExact(replaySnapshot(snapshot).report, torch);
      seen.retries += torch.counters.retries - torch.counters.ooms;
      seen.ooms += torch.counters.ooms;
    });
    expect(Math.min(seen.retries, seen.ooms)).toBeGreaterThan(100);
  });

  it("does not retry for an OOM in the middle of a capture", async () => {
    const captured = [40, 90].map((mib) => ({ allocate: mib * MIB, stream: 7, pool: 1 }));
    const torch = record([{ allocate: 30 * MIB, stream: 0 }, { free: 1 }, ...captured], { limit: 140 * MIB });
    expect(torch.counters).toMatchObject({ retries: 0, ooms: 1 });
    expectExact(replaySnapshot(await snapshotFrom(torch.snapshot()), { capacity: 140 * MIB }).report, torch);
  });

  it("matches a history that starts at any event", () =>
    check(
      200,
      program,
      fc.record({ ...unlimited, byAge: fc.boolean() }),
      fc.nat(),
      async (steps, conditions, start) => {
        const torch = record(steps, conditions);
        const { report } = replaySnapshot(await snapshotFrom(torch.snapshot(start % torch.events.length)));
        expect(report.matchedPlacements).toBe(report.allocations);
        expect(report.peakReservedBytes).toBe(report.recorded.peakReservedBytes);
      },
    ));

  it("predicts another run of the program under expandable segments, which no address can sway", () =>
    check(100, program, fc.record(unlimited), async (steps, conditions) => {
      // An empty_cache() that released nothing leaves no event, so a what-if cannot know of it.
      const plain = steps.filter((step) => !step.emptyCache);
      const other = record(plain, { ...conditions, expandable: true });
      const { report } = replaySnapshot(await snapshotFrom(record(plain, {}).snapshot()), { config: other.config });
      expect(countersOf(report)).toEqual(other.counters);
    }));
});
