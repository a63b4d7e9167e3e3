import { describe, expect, it } from "vitest";
import { replayLines } from "../../src/cli/reports/replay.js";
import { replaySnapshot } from "../../src/index.js";
import { countersOf, MIB, sum, warningKinds } from "../support/snapshots.js";
import { onDevices, pinning, replayOf, run } from "../support/torch-programs.js";
import { edgePath, readEdge, readTrace } from "../support/traces.js";
import { readFileSync } from "node:fs";

const replayEdge = async (file, options) => replaySnapshot(await readEdge(file), options).report;
const textOf = (report) => [...replayLines(report)].join("\n");

describe("PyTorch's version", () => {
  const config = "roundup_power2_divisions:4";

  it("decides between equal blocks, and where the file fits both rules, both answers are given", async () => {
    const report = await replayEdge("equal-blocks.snapshot.json", { config });
    expect(report).toMatchObject({
      torch: "2.13 or later",
      peakReservedBytes: 1360 * MIB,
      alternatives: [{ doubt: "version", assumption: "PyTorch is 2.12", peakReservedBytes: 1168 * MIB }],
      devices: [{ peakReservedBytes: 1360 * MIB }],
    });
    expect(textOf(report)).toMatch(/1,426,063,360 bytes.*If PyTorch is 2\.12: .*1,224,736,768 bytes.*--torch/);
  });

  it.each([
    ["2.14.0+cu130", 1360, []],
    ["2.12", 1168, []],
    ["2.11", 1168, ["other-version"]],
  ])("settles it when it is given as %s", async (torch, mib, kinds) => {
    const report = await replayEdge("equal-blocks.snapshot.json", { config, torch });
    expect([report.peakReservedBytes, report.alternatives, warningKinds(report)]).toEqual([mib * MIB, [], kinds]);
  });

  it("raises no doubt where the answers agree, or the file shows the rule", async () => {
    expect(await replayEdge("equal-blocks.snapshot.json")).toMatchObject({ warnings: [], torch: "2.12 or later" });
    expect(replaySnapshot(await readTrace("churn"), { config }).report).toMatchObject({
      warnings: [],
      torch: "2.10 to 2.11",
    });
  });

  it("makes a what-if of a run under a later release's rules", async () => {
    const { report } = replaySnapshot(await readTrace("churn"), { torch: "2.14" });
    expect([report.whatIf, warningKinds(report)]).toEqual([true, ["other-version"]]);
    expect(report.recorded.matchedPlacements).toBe(report.allocations);
  });

  it("refuses a setting that it lacks", async () => {
    await expect(
      replayOf(run(pinning).snapshot(), { config: "large_segment_size_mb:64", torch: "2.6" }),
    ).rejects.toThrow(/2\.11/);
  });
});

describe("a private pool", () => {
  it("retries outside a capture, in the releases that do", async () => {
    const [file, capacity] = ["pool-retries.snapshot.json", 200 * MIB];
    expect(await replayEdge(file, { capacity })).toMatchObject({
      retries: 1,
      ooms: 0,
      alternatives: [{ retries: 0, ooms: 1 }],
    });
    expect(await replayEdge(file, { capacity, torch: "2.14" })).toMatchObject({
      retries: 1,
      ooms: 0,
      alternatives: [],
    });
  });

  it.each([
    ["a graph's own", {}, 7, { ooms: 1, alternatives: [] }],
    ["on a side stream", { 1: {} }, 7, { ooms: 1, alternatives: [{ doubt: "capture", retries: 1, ooms: 0 }] }],
    ["on the default stream", { 1: {} }, 0, { ooms: 0, alternatives: [] }],
  ])("is taken for a capture or not when it is %s", async (_, memPools, stream, expected) => {
    const torch = run(
      (torch, allocate) => {
        torch.free(allocate(1, 150 * MIB));
        allocate(2, 100 * MIB, stream, 1);
      },
      { newest: true, memPools },
    );
    expect(await replayOf(torch.snapshot(), { capacity: 200 * MIB, torch: "2.14" })).toMatchObject(expected);
  });

  it("shows that it has no_split", async () => {
    expect(await replayEdge("pool-no-split.snapshot.json")).toMatchObject({
      peakReservedBytes: 60 * MIB,
      peakAllocatedBytes: 60 * MIB,
      warnings: [],
    });
    const report = await replayEdge("pools.pickle.gz");
    expect(countersOf(report)).toEqual(countersOf(JSON.parse(readFileSync(edgePath("pools.json"), "utf8"))));
    expect(report).toMatchObject({ peakReservedBytes: 638 * MIB, matchedPlacements: 600, warnings: [] });
  });

  it("shows it even by nothing but an OOM", async () => {
    const program = (torch, allocate) => {
      const block = allocate(1, 2 * MIB, 0, 1);
      allocate(1, 2 * MIB, 0, 1);
      torch.free(block);
    };
    const torch = run(program, { limit: 30 * MIB, memPools: { 1: { noSplit: true } } });
    expect(await replayOf(torch.snapshot(), { torch: "2.11" })).toMatchObject({ ...torch.counters, alternatives: [] });
  });

  const idlePool = (torch, allocate) => {
    allocate(1, 20 * MIB);
    torch.free(allocate(2, 60 * MIB, 0, 1));
    allocate(1, 60 * MIB);
  };

  it("lends only under the limit that made it", async () => {
    const value = run(idlePool, { limit: 100 * MIB, memPools: { 1: { lends: true } } }).snapshot();
    expect(await replayOf(value)).toMatchObject({
      peakReservedBytes: 80 * MIB,
      matchedPlacements: 3,
      capacity: 80 * MIB,
    });
    expect(await replayOf(value, { capacity: 200 * MIB })).toMatchObject({
      peakReservedBytes: 140 * MIB,
      whatIf: true,
    });
  });

  it("is told from an OOM that had no retry, even if that was its first request", async () => {
    const torch = run(
      (torch, allocate) => {
        torch.free(allocate(1, 500 * MIB));
        allocate(2, 200 * MIB, 7, 1);
      },
      { limit: 600 * MIB },
    );
    const report = await replayOf(torch.snapshot(), { capacity: 600 * MIB });
    expect(report).toMatchObject(torch.counters);
    expect(textOf(report)).toContain("It was for a private pool");
  });

  it("may lend, if the recording never put it to the test", async () => {
    const report = await replayOf(run(idlePool, { memPools: { 1: {} } }).snapshot(), { capacity: 100 * MIB });
    expect(report).toMatchObject({ ooms: 1, alternatives: [{ doubt: "lending", ooms: 0 }] });
  });
});

describe("a memory fraction", () => {
  const [file, capacity] = ["collects-only-under-a-fraction.snapshot.json", 1150 * MIB];

  it("is what garbage collection needs", async () => {
    const alone = await replayEdge(file, { capacity, config: "garbage_collection_threshold:0.6" });
    expect(alone).toMatchObject({
      peakReservedBytes: 1100 * MIB,
      alternatives: [{ doubt: "fraction", peakReservedBytes: 800 * MIB }],
    });
    expect(warningKinds(alone)).toContain("idle-setting");
    const config = "garbage_collection_threshold:0.6,per_process_memory_fraction:0.999";
    expect((await replayEdge(file, { capacity, config })).peakReservedBytes).toBe(800 * MIB);
  });

  it("is a share of the card, or else of the capacity, and needs one of them", async () => {
    const config = "per_process_memory_fraction:0.5";
    expect(await replayEdge(file, { config, card: 1600 * MIB })).toMatchObject({
      capacity: 800 * MIB,
      retries: 1,
      warnings: [],
    });
    expect(await replayEdge(file, { config, card: 1600 * MIB, capacity: 500 * MIB })).toMatchObject({
      capacity: 500 * MIB,
    });
    expect(await replayEdge(file, { config, capacity })).toMatchObject({
      capacity: 575 * MIB,
      warnings: [{ kind: "fraction" }],
    });
    await expect(replayEdge(file, { config })).rejects.toThrow("Give the card's size");
  });

  it("is checked against a whole segment, and a full card only against the pages that are mapped", async () => {
    const growing = run((torch, allocate) => [100, 110].forEach((mib) => torch.free(allocate(1, mib * MIB))));
    const retriesWith = async (limit) =>
      (await replayOf(growing.snapshot(), { config: "expandable_segments:True", ...limit })).retries;
    expect([await retriesWith({ capacity: 130 * MIB }), await retriesWith({ card: 130 * MIB })]).toEqual([1, 0]);
  });

  it("that the run had gives way to a capacity", async () => {
    const { report } = replaySnapshot(await readTrace("fraction"), { capacity: 8192 * MIB });
    expect(report).toMatchObject({ capacity: 8192 * MIB, ooms: 0 });
  });
});

it("a large segment's size is also how far an oversize block may be rounded", async () => {
  expect(await replayEdge("large-segments.snapshot.json")).toMatchObject({
    peakReservedBytes: 128 * MIB,
    warnings: [],
  });
});

describe("a history with skipped actions", () => {
  const torch = run((torch, allocate) => {
    torch.free(allocate(1, 60 * MIB));
    torch.emptyCache();
    pinning(torch, allocate);
  });
  const without = (...skipped) => ({
    ...torch.snapshot(),
    device_traces: [torch.events.filter(({ action }) => !skipped.includes(action))],
  });

  it("says that the peak of allocated bytes is not known without free_requested", async () => {
    const report = await replayEdge("skipped-actions.snapshot.json");
    expect(report).toMatchObject({ unknownPeaks: ["allocated"], peakReservedBytes: 200 * MIB });
    expect(textOf(report)).toMatch(/allocated .*not known[^]*no free_requested events/);
  });

  it.each([
    [["free_requested"], ["allocated"]],
    [["free_completed"], ["requested"]],
    [
      ["free_requested", "free_completed"],
      ["requested", "allocated", "reserved"],
    ],
    [["segment_alloc"], ["reserved"]],
    [["segment_free"], ["reserved"]],
  ])("names what is lost without %s", async (skipped, unknownPeaks) => {
    const report = await replayOf(without(...skipped));
    expect(report.unknownPeaks).toEqual(unknownPeaks);
    expect(report.warnings.find(({ kind }) => kind === "skipped-actions").message).toContain("skip_actions");
  });

  it.each(["free_requested", "free_completed"])(
    "is still replayed exactly without %s, if no free had to wait",
    async (skipped) => {
      expect(await replayOf(without(skipped))).toMatchObject({ ...torch.counters, matchedPlacements: 4 });
    },
  );

  it("is refused without allocations", async () => {
    await expect(replayOf(without("alloc"))).rejects.toThrow("no alloc events");
  });
});

describe("a snapshot of several devices", () => {
  const quiet = run((_, allocate) => allocate(1, 1));

  it("is shown by the busiest, or the one asked for", async () => {
    const both = onDevices(quiet, undefined, run(pinning));
    expect(await replayOf(both)).toMatchObject({ device: 2, allocations: 3, warnings: [{ kind: "other-devices" }] });
    expect(await replayOf(both, { device: 0 })).toMatchObject({ device: 0, peakReservedBytes: 2 * MIB });
    await expect(replayOf(both, { device: 1 })).rejects.toThrow("nothing for device 1. It has: 0, 2.");
  });

  it("is shown by one that ran out of memory, and says so when another is asked for", async () => {
    const file = "oom-on-quiet-device.pickle";
    expect(await replayEdge(file)).toMatchObject({ device: 1, ooms: 1, devices: [{ ooms: 0 }, { ooms: 1 }] });
    expect((await replayEdge(file, { device: 0 })).warnings[0].message).toContain("1 (which ran out of memory)");
  });

  it("is shown by one that would run out", async () => {
    const large = run((_, allocate) => allocate(1, 300 * MIB));
    expect(await replayOf(onDevices(run(pinning), large), { capacity: 200 * MIB })).toMatchObject({
      device: 1,
      ooms: 1,
    });
  });

  it("says that another device grows", async () => {
    const loop = (steps, leaks) =>
      run((torch, allocate) => {
        for (let step = 0; step < steps; step++) {
          for (const block of [1, 2, 3, 4].map((line) => allocate(line, line * MIB))) torch.free(block);
          if (leaks) allocate(5, 3 * MIB);
        }
      });
    const report = await replayOf(onDevices(loop(20, false), loop(8, true)));
    expect(report).toMatchObject({ device: 0, growth: [], devices: [{}, { growthBytesPerStep: 3 * MIB }] });
    expect(textOf(report)).toMatch(/Nothing grows after the warm-up, on this device[^]*Device 1 grows by 3 MiB a step/);
  });

  it("counts what a device with no history holds", async () => {
    const value = onDevices(quiet, run(pinning));
    value.device_traces[1] = [];
    expect((await replayOf(value)).devices[1]).toMatchObject({ device: 1, events: 0, peakReservedBytes: 130 * MIB });
  });
});

describe("the report's words", () => {
  it("open a what-if with its result, and with how well the model matches the recording", async () => {
    const text = textOf(replaySnapshot(await readTrace("churn"), { config: "expandable_segments:True" }).report);
    expect(text).toMatch(/^What if .*\nIt would reserve .*\n.* 1,500 of 1,500 placements right/);
  });

  it("say that no setting helps a run whose first OOM is one of fragments, but which later needs more", async () => {
    const torch = run((torch, allocate) => {
      pinning(torch, allocate);
      allocate(4, 50 * MIB);
    });
    const text = textOf(await replayOf(torch.snapshot(), { capacity: 100 * MIB }));
    expect(text).toMatch(/without the requests that failed[^]*tensors take 122 MiB at once, so no setting/);
  });

  it("list all that was live at a peak, where frees had waited for a retry that no longer happens", async () => {
    const { report } = replaySnapshot(await readTrace("lanes-tight"), { config: "expandable_segments:True" });
    expect(sum(report.liveAtPeak.map((site) => site.requestedBytes))).toBe(report.peakRequestedBytes);
  });

  it("call memory nearly full when the request would only just have fitted", async () => {
    const torch = run((torch, allocate) => {
      allocate(1, 9000 * MIB);
      pinning(torch, allocate);
    });
    const text = textOf(await replayOf(torch.snapshot(), { capacity: 9100 * MIB }));
    expect(text).toMatch(/nearly full: .* 28 MiB would have been left/);
    expect(text).not.toMatch(/fragmented|only/);
  });
});

it("sizes that would take a replay past exact addresses are refused", async () => {
  const events = [0, 1].flatMap((at) =>
    ["segment_alloc", "alloc"].map((action) => ({ action, addr: at * 2 ** 50, size: 2 ** 50, stream: at })),
  );
  const value = { segments: [], device_traces: [events] };
  await expect(replayOf(value, { config: "expandable_segments:True" })).rejects.toThrow("limit of 2^53");
});
