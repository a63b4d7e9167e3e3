import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { readSnapshot } from "../../../src/formats/index.js";
import { InputError, memoryOverTime, replaySnapshot, snapshotHistory } from "../../../src/index.js";
import { TRACE_ACTION } from "../../../src/pytorch/snapshot.js";
import { call, memoryEvent, profileFrom, profileOfSnapshot } from "../../support/profiles.js";
import { MIB } from "../../support/snapshots.js";
import { readTrace } from "../../support/traces.js";
import { seeded } from "../../property/boundaries.js";

const BASE = 0x7f0000000000;
/** Each row is [address, bytes, allocated, reserved], in MiB. */
const inMib = (rows, fields) =>
  rows.map(([at, ...sizes], ts) => memoryEvent(ts, BASE + at * MIB, ...sizes.map((size) => size * MIB), fields));

/** Reserved bytes after each of the trace's own events. */
function reservedOf(snapshot) {
  const { action } = snapshot.devices[0].events;
  const own = [TRACE_ACTION.alloc, TRACE_ACTION.free_requested, TRACE_ACTION.oom];
  return [...memoryOverTime(snapshotHistory(snapshot)).reservedBytes].filter((_, event) => own.includes(action[event]));
}

describe("the segments of a profiler trace", () => {
  it.each([
    ["churn", 0],
    ["churn", 0.5],
    ["churn.expandable", 0.2],
    ["churn.divisions", 0.8],
    ["encoder", 0.2],
    ["encoder.expandable", 0.2],
    ["resnet-train", 0.8],
    ["late-start", 0.5],
    ["tight", 0],
    ["tight", 0.5],
    ["tight.expandable", 0],
    ["device-full-expandable", 0],
    ["oom", 0.5],
  ])("give the totals and placements of the recorded run %s, profiled from %d of the way", async (name, share) => {
    const { traceEvents, totals } = profileOfSnapshot(await readTrace(name), share);
    const snapshot = await profileFrom(traceEvents);
    expect(reservedOf(snapshot)).toEqual(totals.map((each) => each["Total Reserved"]));
    const { report } = replaySnapshot(snapshot);
    const { peakAllocatedBytes, peakReservedBytes } = snapshot.devices[0].totals;
    const ooms = totals.filter(({ Addr }) => Addr === undefined).length;
    expect(report).toMatchObject({
      peakAllocatedBytes,
      peakReservedBytes,
      ooms,
      matchedPlacements: report.allocations,
    });
  });

  it("follow the totals where frees wait for other streams, which no model can match", async () => {
    const { traceEvents, totals } = profileOfSnapshot(await readTrace("streams"), 0.2);
    expect(reservedOf(await profileFrom(traceEvents))).toEqual(totals.map((each) => each["Total Reserved"]));
  });

  it("give back memory that the trace never touches", async () => {
    const rows = [
      [0, 4, 104, 300],
      [0, -4, 100, 300],
      [400, 30, 130, 150],
    ];
    const snapshot = await profileFrom(inMib(rows));
    expect(reservedOf(snapshot)).toEqual(rows.map((row) => row[3] * MIB));
    expect(replaySnapshot(snapshot).report).toMatchObject({
      peakAllocatedBytes: 130 * MIB,
      peakReservedBytes: 300 * MIB,
      matchedPlacements: 2,
    });
  });

  it("lie on the streams that their operators' kernels ran on, but for NCCL's", async () => {
    const launch = (ts, stream, name) => {
      const args = { "External id": ts + 1, stream };
      return [call("aten::add", ts - 0.25, 0.5, { args }), call(name, ts, 1, { cat: "kernel", args })];
    };
    const memory = inMib([
      [0, 20, 20, 20],
      [0, -20, 0, 20],
      [20, 20, 20, 40],
      [0, 20, 40, 40],
      [40, 20, 60, 60],
    ]);
    const launches = [launch(0, 7, "add"), launch(2, 13, "add"), launch(3, 7, "add"), launch(4, 20, "ncclDevKernel")];
    const snapshot = await profileFrom([...memory, ...launches.flat()]);
    expect(snapshot.devices[0].segments.map(({ stream }) => snapshot.streams[stream])).toEqual([0, 13, 0]);
    expect(replaySnapshot(snapshot).report.matchedPlacements).toBe(4);
  });
});

describe("the memory events of a profiler trace", () => {
  it("are kept apart by GPU, and the CPU's are left out", async () => {
    const on = (device, type, size) => inMib([[0, size, size, size]], { device, type });
    const { devices } = await profileFrom([...on(3, 1, 30), ...on(-1, 0, 50), ...on(1, 1, 20)]);
    expect(devices.map(({ device, totals }) => [device, totals.peakAllocatedBytes / MIB])).toEqual([
      [1, 20],
      [3, 30],
    ]);
  });

  it("are put in order by their totals, within one microsecond", async () => {
    const events = inMib([
      [0, 4, 4, 20],
      [4, 4, 8, 20],
      [4, -4, 4, 20],
      [4, 6, 10, 20],
    ]);
    const tied = [0, 2, 1, 3].map((index) => ({ ...events[index], ts: Math.min(index, 1) }));
    expect(await profileFrom(tied)).toEqual(await profileFrom(events));
  });

  it("show a block that another thread allocated as a gap, and not as a block from before", async () => {
    const [{ totals, events }] = (
      await profileFrom(
        inMib([
          [0, 4, 54, 100],
          [4, -6, 54, 100],
        ]),
      )
    ).devices;
    expect([totals.gaps, [...events.action]]).toEqual([1, [TRACE_ACTION.alloc]]);
  });

  it("have XPU's negative addresses", async () => {
    const text = JSON.stringify(
      [0, 1].map((at) => memoryEvent(at, `@${at}`, 512, 512 * (at + 1), 2 * MIB, { type: 12 })),
    );
    const signed = (_, at) => BigInt.asIntN(64, 0xff00ffffffe00000n + 512n * BigInt(at));
    const snapshot = await readSnapshot(Buffer.from(text.replace(/"@(\d)"/g, signed)));
    expect([snapshot.fromXpu, replaySnapshot(snapshot).report.matchedPlacements]).toEqual([true, 2]);
  });

  it("are replayed or refused, whatever their numbers", async () => {
    const size = fc.oneof(
      fc.nat(40).map((n) => n * MIB),
      fc.nat(40).map((n) => n * 2 * MIB),
      fc.nat(5000).map((n) => n * 512),
      fc.constantFrom(1, 2 ** 50),
    );
    const event = fc.tuple(fc.nat(9), size, size, fc.constantFrom(1, 1, -1, 0), size, size);
    const survives = fc.asyncProperty(fc.array(event, { minLength: 1, maxLength: 30, size: "max" }), async (rows) => {
      const events = rows.map(([ts, at, bytes, sign, allocated, reserved]) =>
        memoryEvent(ts, at, (sign || 1) * bytes, allocated, reserved, sign ? {} : { name: "[OutOfMemory]" }),
      );
      const outcome = await profileFrom(events)
        .then(replaySnapshot)
        .catch((error) => error);
      if (outcome instanceof Error) expect(outcome).toBeInstanceOf(InputError);
      else expect(outcome.report.recorded.peakReservedBytes).toBeGreaterThanOrEqual(0);
    });
    await fc.assert(survives, seeded(100));
  });
});
