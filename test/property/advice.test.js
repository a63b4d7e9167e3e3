import fc from "fast-check";
import { expect, it } from "vitest";
import { adviseSnapshot, replaySnapshot } from "../../src/index.js";
import { MIB, snapshotFrom } from "../support/snapshots.js";
import { check, program, record, unlimited } from "./torch-programs.js";

const conditions = fc.record({
  ...unlimited,
  limit: fc.constantFrom(Infinity, Infinity, 200 * MIB, 400 * MIB),
  newest: fc.boolean(),
  memPools: fc.constantFrom({}, { 1: {} }),
});
const options = fc.record({
  capacity: fc.constantFrom(undefined, undefined, 300 * MIB, 600 * MIB),
  card: fc.constantFrom(undefined, undefined, 1024 * MIB),
  torch: fc.constantFrom(undefined, undefined, "2.11", "2.14"),
});

it("each figure of the advice is what a replay gives for its line", async () => {
  const verdicts = new Set();
  await check(60, program, conditions, options, fc.nat(3), async (steps, conditions, options, quarter) => {
    const torch = record(steps.slice(0, 70), conditions);
    const snapshot = await snapshotFrom(torch.snapshot(quarter === 3 ? torch.events.length >> 1 : 0));
    const advice = adviseSnapshot(snapshot, options);
    const replay = (more) => replaySnapshot(snapshot, { ...options, ...more }).report;

    for (const { config, peakReservedBytes, retries, ooms, alternatives, smallestCapacityBytes } of advice.options) {
      expect(replay({ config }), config).toMatchObject({ peakReservedBytes, retries, ooms, alternatives });
      if (smallestCapacityBytes !== null)
        expect(replay({ config, capacity: smallestCapacityBytes }).ooms, config).toBe(0);
    }
    const [recorded, fresh, pasted] = [{}, { fresh: true }, { config: advice.environment }].map(replay);
    expect(advice.options).toContainEqual(
      expect.objectContaining({ config: recorded.config, peakReservedBytes: recorded.peakReservedBytes }),
    );
    expect(fresh).toMatchObject(advice.freshStart ?? { peakReservedBytes: recorded.peakReservedBytes });
    if (advice.savedBytes > 0) {
      const fromBytes = Math.min(recorded.peakReservedBytes, fresh.peakReservedBytes);
      expect(pasted).toMatchObject({ peakReservedBytes: fromBytes - advice.savedBytes, retries: 0, ooms: 0 });
    }
    if (advice.verdict === "avoids-oom") expect([fresh.ooms > 0, pasted.ooms]).toEqual([true, 0]);
    verdicts.add(advice.verdict);
  });
  expect([...verdicts]).toEqual(expect.arrayContaining(["saves", "keep", "hold-less"]));
});
