import { describe, expect, it } from "vitest";
import { NoHistoryError, replaySnapshot } from "../../src/index.js";
import { MIB, warningKinds } from "../support/snapshots.js";
import { pinning, replayOf, run } from "../support/torch-programs.js";
import { readTrace } from "../support/traces.js";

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

  it("give the final state of a snapshot with no history", async () => {
    const error = await replayOf({ ...run(pinning).snapshot(), device_traces: [[]] }).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(NoHistoryError);
    expect(error.finalState).toMatchObject({ segments: 2, allocatedBytes: 72 * MIB, reservedBytes: 130 * MIB });
  });
});
