import { describe, expect, it } from "vitest";
import { adviseSnapshot, describeOom, memoryOverTime, replayMoments, replaySnapshot } from "../../src/index.js";
import { MIB, sum } from "../support/snapshots.js";
import { readTrace, TRACE_NAMES } from "../support/traces.js";

describe("the moments of a replay", () => {
  it.each(TRACE_NAMES)("hold the report's peak at the fullest event of %s, and of a what-if", async (name) => {
    const snapshot = await readTrace(name);
    for (const config of [undefined, "max_split_size_mb:48"]) {
      const { report, history, fullestEvent, reservedAt } = replayMoments(snapshot, { config });
      expect(reservedAt(fullestEvent)).toEqual(report.reservedAtPeak);
      expect(memoryOverTime(history).reservedBytes[fullestEvent]).toBe(report.peakReservedBytes);
    }
  });

  it("divide up all that is reserved, at any event", async () => {
    const { history, reservedAt } = replayMoments(await readTrace("lanes-tight-expandable"));
    const { reservedBytes } = memoryOverTime(history);
    for (let event = 0; event < history.eventCount; event += 7) {
      expect(sum(Object.values(reservedAt(event)))).toBe(reservedBytes[event]);
    }
  });

  it("explain every OOM, where a report has five", async () => {
    const snapshot = await readTrace("tight");
    const { report, history, oom } = replayMoments(snapshot);
    expect(report).toEqual(replaySnapshot(snapshot).report);
    const all = history.ooms.map((_, index) => oom(index));
    expect(all.map(({ event }) => event)).toEqual(history.ooms.map(({ event }) => event));
    expect([all.length, all.slice(0, 5), oom(29), oom(-1)]).toEqual([29, report.oomReports, undefined, undefined]);
  });
});

describe("the verdicts", () => {
  it.each([
    [{ cause: "full" }, "Memory was full"],
    [{ cause: "unknown" }, "Whether memory was full or fragmented depends on the limit"],
    [{ limitBytes: 780 * MIB }, "Memory was nearly full"],
    [{ inPrivatePool: true }, "Memory was fragmented"],
  ])("start with the cause, and name no flag: %j", async (change, verdict) => {
    const [oom] = replaySnapshot(await readTrace("oom")).report.oomReports;
    const text = describeOom({ ...oom, ...change }).join(" ");
    expect(text.split(":")[0]).toBe(verdict);
    expect(text).not.toMatch(/--|memtwin/);
  });

  it("give two sizes to the byte where they would round alike", async () => {
    const [{ message }] = replaySnapshot(await readTrace("tight")).report.warnings;
    expect(message).toMatch(/taken as 1,465,909,248 bytes, .* under 1,4\d\d,\d{3},\d{3} bytes\./);
  });

  it("rank settings that all fail by how often they do", async () => {
    const { options } = adviseSnapshot(await readTrace("tight"));
    expect(options.slice(0, 4).map(({ ooms }) => ooms)).toEqual([1, 2, 2, 7]);
    expect(options.at(-1).ooms).toBe(60);
    // Of the two with 2 OOMs, the second has the lower peak but needs more room.
    expect(options.slice(1, 3).map(({ smallestCapacityBytes }) => smallestCapacityBytes / MIB)).toEqual([1426, 1466]);
  });
});
