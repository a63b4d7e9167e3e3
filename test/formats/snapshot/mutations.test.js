import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { formatAllocatorSettings } from "../../../src/pytorch/model/settings.js";
import {
  adviseSnapshot,
  InputError,
  parseAllocatorSettings,
  replaySnapshot,
  snapshotHistory,
} from "../../../src/index.js";
import { readSnapshot } from "../../../src/formats/index.js";
import { NaiveTorchAllocator } from "../../property/models/naive-torch-allocator.js";
import { profileOfSnapshot } from "../../support/profiles.js";
import { MIB, snapshotFrom } from "../../support/snapshots.js";
import { tracePath } from "../../support/traces.js";

const fixture = (name) => readFileSync(new URL(`../../fixtures/pickles/${name}`, import.meta.url));

function seededBelow(state) {
  return (count) => (state = (state * 48271) % 0x7fffffff) % count;
}

function mutated(bytes, below) {
  for (let edits = 1 + below(3); edits > 0; edits--) {
    const [at, from, length] = [below(bytes.length), below(bytes.length), 1 + below(12)];
    const piece = [[below(256)], [bytes[at] ^ (1 << below(8))], [bytes[from]], [], bytes.subarray(from, from + length)][
      below(5)
    ];
    bytes = Buffer.concat([bytes.subarray(0, at), Buffer.from(piece), bytes.subarray(at + (below(4) ? 1 : length))]);
  }
  return bytes;
}

/** Each input must give a result or an `InputError`, and both must occur often enough for the test to be useful. */
async function expectResultOrRefusal(runs, attempt) {
  let refused = 0;
  for (let run = 0; run < runs; run++) {
    try {
      await attempt();
    } catch (error) {
      if (!(error instanceof InputError)) throw new Error(`Run ${run} crashed.`, { cause: error });
      refused++;
    }
  }
  expect(Math.min(refused, runs - refused)).toBeGreaterThan(runs / 100);
}

function replayEveryWay(snapshot) {
  for (const options of [
    {},
    { config: "expandable_segments:True" },
    { config: "max_split_size_mb:32", capacity: 100 * MIB },
  ]) {
    const { report } = replaySnapshot(snapshot, options);
    expect(report.peakReservedBytes).toBeGreaterThanOrEqual(report.peakAllocatedBytes);
    expect(report.peakAllocatedBytes).toBeGreaterThanOrEqual(0);
  }
  snapshotHistory(snapshot);
}

/** A short history with releases, pending frees, a private pool and OOMs, as JSON. */
function eventfulSnapshot(below, expandable) {
  const torch = new NaiveTorchAllocator({ expandable, limit: 160 * MIB }, below);
  for (let step = 0; step < 40; step++) {
    torch.allocate(1 + below(2 ** (18 + below(9))), 7 * below(2), below(9) ? 0 : 1);
    const live = torch.blocks.filter((block) => !block.pending);
    if (live.length > 0 && below(4)) torch.free(live[below(live.length)], !below(4));
    if (!below(12)) torch.emptyCache();
  }
  return JSON.parse(JSON.stringify(torch.snapshot(below(2) * below(40))));
}

describe("mutated input gives a result or a clear error", () => {
  it.each([false, true])("a profiler trace, expandable: %s", async (expandable) => {
    const below = seededBelow(5);
    await expectResultOrRefusal(600, async () => {
      const { traceEvents } = profileOfSnapshot(await snapshotFrom(eventfulSnapshot(below, expandable)), below(4) / 4);
      replayEveryWay(await readSnapshot(mutated(Buffer.from(JSON.stringify({ traceEvents })), below)));
    });
  });

  it.each([
    ["a pickle", fixture("protocol-4.pickle"), 1500],
    ["a pickle of protocol 2", fixture("protocol-2.pickle"), 1000],
    ["a recorded pickle", gunzipSync(readFileSync(tracePath("graphs"))), 500],
    ["JSON", fixture("same.json"), 1000],
  ])("%s", (_name, bytes, runs) => {
    const below = seededBelow(1);
    return expectResultOrRefusal(runs, async () => replayEveryWay(await readSnapshot(mutated(bytes, below))));
  });

  it("a well-formed history that makes no sense", () => {
    const below = seededBelow(2);
    return expectResultOrRefusal(600, async () => {
      const value = eventfulSnapshot(below, below(2) === 0);
      const [events] = value.device_traces;
      const records = [...events, ...value.segments, ...value.segments.flatMap((segment) => segment.blocks)];
      for (let edits = 1 + below(6); edits > 0; edits--) {
        const [record, donor] = [records[below(records.length)], records[below(records.length)]];
        const key = Object.keys(record)[below(Object.keys(record).length)];
        if (!below(3))
          events.splice(below(events.length), below(3), ...events.slice(below(events.length)).slice(0, below(3)));
        else if (typeof record[key] === "number" && below(2))
          record[key] = [0, record[key] + 1, record[key] + 2 * MIB, 2 ** 49][below(4)];
        else record[key] = donor[key] ?? record[key];
      }
      const snapshot = await snapshotFrom(value);
      replayEveryWay(snapshot);
      if (!below(20)) adviseSnapshot(snapshot);
    });
  });

  it("settings, which also survive being written out again", () => {
    const below = seededBelow(3);
    const seeds = [
      "expandable_segments:True,max_split_size_mb:128,garbage_collection_threshold:0.8",
      "large_segment_size_mb:40,roundup_power2_divisions:[256:1,512:2,1024:4,>:8],max_non_split_rounding_mb:64",
    ];
    return expectResultOrRefusal(20_000, () => {
      // Nearly any change to a key is refused, so half of the runs change only the numbers.
      const seed = seeds[below(2)];
      const renumber = (digits) => (below(3) ? digits : [0, 2 ** below(40), below(3000)][below(3)]);
      const settings = parseAllocatorSettings(
        below(2) ? mutated(Buffer.from(seed), below).toString() : seed.replace(/(?<=[:.,[])\d+/g, renumber),
      );
      const written = formatAllocatorSettings(settings);
      expect(() => parseAllocatorSettings(written), written).not.toThrow();
      expect(parseAllocatorSettings(written)).toEqual(settings);
    });
  });
});
