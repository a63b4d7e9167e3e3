import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { replaySnapshot } from "../../src/index.js";
import { countersOf, MIB, snapshotFrom, sum, warningKinds } from "../support/snapshots.js";
import { check, limited, program, record, size, unlimited } from "./torch-programs.js";

function expectExact(report, torch) {
  expect(countersOf(report)).toEqual(torch.counters);
  expect(report.matchedPlacements).toBe(torch.counters.allocations);
  expect(warningKinds(report)).not.toContain("unmatched");
  expect(sum(Object.values(report.reservedAtPeak))).toBe(report.peakReservedBytes);
}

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

  it("finds a MemPool's options from what it did, in a new release and in an old one", async () => {
    const request = fc.record({ allocate: size, pool: fc.constantFrom(0, 0, 1) });
    const steps = fc.array(
      fc.oneof(
        request.map((step) => ({ ...step, stream: 0, line: step.pool })),
        fc.record({ free: fc.nat() }),
      ),
      { maxLength: 80, size: "max" },
    );
    const options = fc.record({ noSplit: fc.boolean(), lends: fc.boolean() });
    let loans = 0;
    await check(150, steps, options, fc.boolean(), async (steps, options, newest) => {
      // Each source line first allocates successfully, which shows the pool that it uses.
      const start = [0, 1].map((pool) => ({ allocate: 1, stream: 0, pool, line: pool }));
      const torch = record([...start, ...steps], { limit: 200 * MIB, memPools: { 1: options }, newest });
      const asked = { capacity: 200 * MIB, torch: newest ? "2.14" : "2.11" };
      const { report } = replaySnapshot(await snapshotFrom(torch.snapshot()), asked);
      const { allocations, ...figures } = torch.counters;
      expect(report.matchedPlacements).toBe(allocations);
      expect([report, ...report.alternatives]).toContainEqual(expect.objectContaining(figures));
      loans += torch.loans;
    });
    expect(loans).toBeGreaterThan(10);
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
