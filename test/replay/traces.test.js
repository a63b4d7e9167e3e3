import { describe, expect, it } from "vitest";
import { memoryOverTime, replaySnapshot, snapshotHistory } from "../../src/index.js";
import { countersOf, highest, sum, warningKinds } from "../support/snapshots.js";
import { readTrace, TRACE_NAMES, truthOf } from "../support/traces.js";

const LATE = TRACE_NAMES.filter((name) => name.includes("late"));
const WHOLE = TRACE_NAMES.filter((name) => !LATE.includes(name));
const LIMITED = WHOLE.filter((name) => truthOf(name).capacity !== null);
// Under a limit the programs drop tensors at each OOM, so those variants are not the same program.
const VARIANTS = WHOLE.filter((name) => name.includes(".") && !LIMITED.includes(name));

function expectExact(report, truth) {
  expect(countersOf(report)).toEqual(countersOf(truth));
  expect(report).toMatchObject({ matchedPlacements: truth.allocations, whatIf: false, partial: false });
  expect(warningKinds(report).filter((kind) => kind !== "inferred-limit")).toEqual([]);
}

describe("a trace recorded by PyTorch", () => {
  it.each(WHOLE)("%s replays to PyTorch's own counters and addresses", async (name) => {
    const truth = truthOf(name);
    const snapshot = await readTrace(name);
    const { report, history } = replaySnapshot(snapshot, { capacity: truth.capacity ?? undefined });
    expectExact(report, truth);
    expect(sum(Object.values(report.reservedAtPeak))).toBe(truth.peakReservedBytes);
    expect(sum(report.liveAtPeak.map((site) => site.requestedBytes))).toBe(truth.peakRequestedBytes);
    for (const series of [history, snapshotHistory(snapshot)].map(memoryOverTime)) {
      const peaks = [series.requestedBytes, series.allocatedBytes, series.reservedBytes].map(highest);
      expect(peaks).toEqual([truth.peakRequestedBytes, truth.peakAllocatedBytes, truth.peakReservedBytes]);
    }
  });

  it.each(LIMITED)("%s does so without being told its limit", async (name) => {
    expectExact(replaySnapshot(await readTrace(name)).report, truthOf(name));
  });

  // "mem-pool-lends" is left out: only its stack tells a borrowed block from one requested inside the pool.
  it.each([...LIMITED.filter((name) => name !== "mem-pool-lends"), "device-full", "too-large", "graph-deleted"])(
    "%s does so without its stacks",
    async (name) => {
      const snapshot = await readTrace(name);
      snapshot.devices[0].events.stack.fill(-1);
      expectExact(replaySnapshot(snapshot, { capacity: truthOf(name).capacity ?? undefined }).report, truthOf(name));
    },
  );

  it.each(["fraction", "fraction-collect"])(
    "%s does so given its card, of which its settings take a share",
    async (name) => {
      const { report } = replaySnapshot(await readTrace(name), { card: truthOf(name).cardBytes });
      expectExact(report, truthOf(name));
      expect(report.warnings).toEqual([]);
    },
  );

  it.each(LATE)("%s, which starts mid-run, has the right peak and every address", async (name) => {
    const { report } = replaySnapshot(await readTrace(name));
    expect(report).toMatchObject({
      peakReservedBytes: truthOf(name).peakReservedBytes,
      matchedPlacements: report.allocations,
    });
    expect(warningKinds(report)).toEqual(["partial"]);
  });

  it.each(VARIANTS)("%s is predicted within 2% from the run with default settings", async (name) => {
    const { config, peakReservedBytes } = truthOf(name);
    const { report } = replaySnapshot(await readTrace(name.split(".")[0]), { config });
    expect(report.whatIf).toBe(true);
    expect(Math.abs(report.peakReservedBytes / peakReservedBytes - 1)).toBeLessThan(0.02);
  });

  it("is not matched by a model with the wrong settings, which says so", async () => {
    const snapshot = { ...(await readTrace("resnet-train.round4")), settings: undefined };
    const { report } = replaySnapshot(snapshot);
    expect(report.matchedPlacements).toBeLessThan(report.allocations / 2);
    expect(warningKinds(report)).toEqual(["unmatched", "unknown-settings"]);
    expect(report.recorded.peakReservedBytes).toBe(truthOf("resnet-train.round4").peakReservedBytes);
  });
});
