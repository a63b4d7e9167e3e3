import { describe, expect, it } from "vitest";
import { adviseSnapshot, NoHistoryError, replaySnapshot } from "../../src/index.js";
import { NaiveTorchAllocator } from "../property/models/naive-torch-allocator.js";
import { MIB, snapshotFrom, warningKinds } from "../support/snapshots.js";
import { readTrace, truthOf } from "../support/traces.js";

/** `program` gets the allocator, and a way to allocate from a line of its own. */
function run(program, conditions = {}) {
  let slot = 0;
  const torch = new NaiveTorchAllocator(conditions, () => slot++);
  program(torch, (line, bytes, stream = 0, pool = 0) => {
    torch.frames = [
      { filename: "site-packages/torch/nn/linear.py", name: "forward", line: 1 },
      { filename: "app/model.py", name: "step", line },
    ];
    return torch.allocate(bytes, stream, pool);
  });
  return torch;
}

const replayOf = async (value, options) => replaySnapshot(await snapshotFrom(value), options).report;

/** 2 MiB pin a segment of 60, so that 70 MiB do not fit in 100. */
function pinning(torch, allocate) {
  torch.free(allocate(1, 60 * MIB));
  allocate(2, 2 * MIB);
  allocate(3, 70 * MIB);
}

describe("a replay's explanations", () => {
  it("put each reserved byte in its place", async () => {
    const torch = run((torch, allocate) => {
      allocate(1, 12 * MIB - 100);
      allocate(1, 13 * MIB);
      allocate(2, 4 * MIB);
      torch.free(allocate(3, 30 * MIB));
      torch.free(allocate(4, 16 * MIB, 7));
      torch.free(allocate(5, 18 * MIB, 7), true);
      torch.free(allocate(6, 22 * MIB, 7, 1));
      allocate(7, 40 * MIB);
    });
    const report = await replayOf(torch.snapshot());
    expect(report.reservedAtPeak).toEqual({
      inUseBytes: 69 * MIB - 100,
      roundingBytes: 100,
      splitRemainderBytes: 17 * MIB,
      cachedSegmentBytes: 30 * MIB,
      otherStreamBytes: 16 * MIB,
      pendingFreeBytes: 18 * MIB,
      privatePoolBytes: 22 * MIB,
    });
    expect(report.liveAtPeak.slice(0, 2)).toEqual([
      { site: "app/model.py:7 step", blocks: 1, requestedBytes: 40 * MIB },
      { site: "app/model.py:1 step", blocks: 2, requestedBytes: 25 * MIB - 100 },
    ]);
  });

  it("divide the reserved peak at its fullest moment, not at its first", async () => {
    const torch = run((torch, allocate) => {
      torch.free(allocate(1, 40 * MIB));
      allocate(2, 50 * MIB);
      torch.free(allocate(3, 38 * MIB));
    });
    const { reservedAtPeak } = await replayOf(torch.snapshot());
    expect(reservedAtPeak).toMatchObject({ inUseBytes: 88 * MIB, splitRemainderBytes: 2 * MIB, cachedSegmentBytes: 0 });
  });

  it("do not match a placement that the model would not have chosen", async () => {
    const value = run((_torch, allocate) => [1, 2, 3].map((line) => allocate(line, 512))).snapshot();
    const [, second, third] = value.device_traces[0].filter((event) => event.action === "alloc");
    [second.addr, third.addr] = [third.addr, second.addr];
    const report = await replayOf(value);
    expect([report.matchedPlacements, warningKinds(report)]).toEqual([1, ["unmatched"]]);
  });

  it("name the block that pins a segment in a fragmented OOM", async () => {
    const report = await replayOf(run(pinning, { limit: 100 * MIB }).snapshot(), { capacity: 100 * MIB });
    const pin = { bytes: 2 * MIB, site: "app/model.py:2 step" };
    expect(report.oomReports).toMatchObject([
      {
        bytes: 70 * MIB,
        site: "app/model.py:3 step",
        cause: "fragmented",
        largestFreeBlockBytes: 58 * MIB,
        pinnedSegments: [{ bytes: 60 * MIB, freeBytes: 58 * MIB, blocks: [pin] }],
      },
    ]);
  });

  it("call memory full when the tensors alone do not fit", async () => {
    const report = await replayOf(run(pinning).snapshot(), { capacity: 71 * MIB });
    expect(report).toMatchObject({ whatIf: true, ooms: 1, oomReports: [{ cause: "full" }] });
  });

  it("do not choose between full and fragmented when an unknown limit decides it", async () => {
    const report = await replayOf(run(pinning, { limit: 100 * MIB }).snapshot());
    expect(report.oomReports).toMatchObject([{ cause: "unknown" }]);
    expect(replaySnapshot(await readTrace("oom")).report.oomReports).toMatchObject([{ cause: "fragmented" }]);
    expect(replaySnapshot(await readTrace("too-large")).report.oomReports).toMatchObject([{ cause: "full" }]);
  });

  it("warn that getting past a recorded OOM proves little", async () => {
    const options = { config: "expandable_segments:True", capacity: 100 * MIB };
    const report = await replayOf(run(pinning, { limit: 100 * MIB }).snapshot(), options);
    expect([report.ooms, report.peakRequestedBytes, warningKinds(report)]).toEqual([0, 72 * MIB, ["after-oom"]]);
  });

  it("warn of a history that does not lead to its final state", async () => {
    expect(warningKinds(await replayOf({ ...run(pinning).snapshot(), segments: [] }))).toEqual(["inconsistent"]);
  });

  it("are of the busiest device, or the one asked for", async () => {
    const [quiet, busy] = [run((_, allocate) => allocate(1, 1)), run(pinning)].map((torch) => torch.snapshot());
    const segments = [...quiet.segments, ...busy.segments.map((segment) => ({ ...segment, device: 2 }))];
    const both = { ...busy, segments, device_traces: [...quiet.device_traces, [], ...busy.device_traces] };
    expect(await replayOf(both)).toMatchObject({ device: 2, allocations: 3, warnings: [{ kind: "other-devices" }] });
    expect(await replayOf(both, { device: 0 })).toMatchObject({ device: 0, peakReservedBytes: 2 * MIB });
    await expect(replayOf(both, { device: 1 })).rejects.toThrow("nothing for device 1. It has: 0, 2.");
  });

  it("give the final state of a snapshot with no history", async () => {
    const error = await replayOf({ ...run(pinning).snapshot(), device_traces: [[]] }).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(NoHistoryError);
    expect(error.finalState).toMatchObject({ segments: 2, allocatedBytes: 72 * MIB, reservedBytes: 130 * MIB });
  });
});

describe("advice", () => {
  it("ranks the settings with the peaks that PyTorch really had", async () => {
    const advice = adviseSnapshot(await readTrace("llama-train"));
    const peaks = advice.options.map((option) => option.peakReservedBytes);
    expect(peaks).toEqual(peaks.toSorted((one, other) => one - other));
    for (const variant of ["", ".expandable", ".round4", ".split64"]) {
      const { config, peakReservedBytes } = truthOf(`llama-train${variant}`);
      expect(advice.options).toContainEqual(expect.objectContaining({ config, peakReservedBytes }));
    }
    expect(advice.environment).toBe("PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True");
    expect(advice.lowerBoundBytes).toBe(truthOf("llama-train").peakRequestedBytes);
  });

  it("finds capacities that fit, with none below them that does", async () => {
    const snapshot = await readTrace("oom");
    const advice = adviseSnapshot(snapshot);
    for (const { config, smallestCapacityBytes } of advice.options) {
      const fits = (capacity) => replaySnapshot(snapshot, { config, capacity }).report.ooms === 0;
      let capacity = Math.ceil(advice.lowerBoundBytes / (2 * MIB)) * 2 * MIB;
      while (!fits(capacity)) capacity += 2 * MIB;
      expect(smallestCapacityBytes, config).toBe(capacity);
    }
  });

  it("credits nothing to a setting that changes nothing, once the recorded limit is lifted", async () => {
    const { options } = adviseSnapshot(await readTrace("oom"));
    const optionOf = (config) => ({ ...options.find((option) => option.config === config), config: "" });
    expect(optionOf("max_split_size_mb:1024")).toEqual(optionOf(""));
  });

  it.each([
    ["oom", true],
    ["too-large", false],
  ])("says which settings get past the OOM in %s", async (name, someDo) => {
    const snapshot = await readTrace(name);
    const { options, recommendedConfig } = adviseSnapshot(snapshot);
    for (const { config, avoidsOom } of options) {
      expect(avoidsOom, config).toBe(replaySnapshot(snapshot, { config }).report.ooms === 0);
    }
    expect(options.find((option) => option.config === recommendedConfig).avoidsOom).toBe(someDo);
  });

  it("measures the arena and the bound, and puts settings that run out of memory last", async () => {
    const advice = adviseSnapshot(await snapshotFrom(run(pinning).snapshot()), { capacity: 100 * MIB });
    expect(advice).toMatchObject({
      lowerBoundBytes: 72 * MIB,
      arenaBytes: 72 * MIB,
      recommendedConfig: "expandable_segments:True",
    });
    expect(advice.options[0]).toMatchObject({ peakReservedBytes: 80 * MIB, ooms: 0 });
    expect(advice.options.at(-1)).toMatchObject({ peakReservedBytes: 64 * MIB, ooms: 1 });
  });

  it("does not credit a setting with the gain of starting afresh", async () => {
    const torch = run((torch, allocate) => {
      torch.free(allocate(1, 500 * MIB));
      allocate(2, 40 * MIB);
    });
    const advice = adviseSnapshot(await snapshotFrom(torch.snapshot(torch.events.length - 1)));
    expect(advice.options[0].peakReservedBytes).toBe(40 * MIB);
    expect([advice.recommendedConfig, warningKinds(advice)]).toEqual(["", ["partial", "fresh-start"]]);
  });
});
