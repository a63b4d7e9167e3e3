import { expect, test } from "vitest";
import { replaySnapshot } from "../../src/index.js";
import { compareSnapshots } from "../../src/pytorch/compare/compare.js";
import { MIB, sum, warningKinds } from "../support/snapshots.js";
import { fixture, record, withoutStacks } from "./programs.js";

/** A program that keeps one block of so many MiB from each site. */
const keeping = (sizes, options) =>
  record(({ take }) => Object.entries(sizes).forEach(([site, size]) => take(size * MIB, site)), options);
const rowsOf = ({ sites }) => sites.map(({ a, b, changeBytes }) => [a?.site, b?.site, changeBytes / MIB]);

test("a run is the same as itself", async () => {
  const comparison = compareSnapshots(await fixture("mlp.batch2"), structuredClone(await fixture("mlp.batch2")));
  expect(comparison).toMatchObject({ same: true, sites: [], predicted: null, largestBatch: null, warnings: [] });
});

test("the changes add up to that of the peak, largest first", async () => {
  const runs = [await fixture("text.batch2"), await fixture("text.batch4")];
  const { a, b, sites, same } = compareSnapshots(...runs);
  const [before, after] = runs.map((run) => replaySnapshot(run).report);
  for (const peak of ["peakRequestedBytes", "peakAllocatedBytes", "peakReservedBytes"]) {
    expect([a[peak], b[peak]]).toEqual([before[peak], after[peak]]);
  }
  const changes = sites.map(({ changeBytes }) => changeBytes);
  expect([same, sum(changes)]).toEqual([false, after.peakRequestedBytes - before.peakRequestedBytes]);
  expect(changes.map(Math.abs)).toEqual(changes.map(Math.abs).sort((one, other) => other - one));
});

test("lines that moved, in a file that moved, are the same sites", async () => {
  const before = await keeping({
    "/a/v1/m.py:10 f": 2,
    "/a/v1/m.py:11 f": 4,
    "/a/v1/m.py:12 f": 6,
    "/a/v1/m.py:13 f": 8,
  });
  const after = await keeping({
    "C:\\v2\\m.py:11 f": 2,
    "C:\\v2\\m.py:12 f": 30,
    "C:\\v2\\m.py:13 f": 4,
    "C:\\v2\\m.py:14 f": 6,
    "C:\\v2\\m.py:15 f": 10,
  });
  expect(rowsOf(compareSnapshots(before, after))).toEqual([
    [undefined, "v2/m.py:12 f", 30],
    ["v1/m.py:13 f", "v2/m.py:15 f", 2],
  ]);
});

test("a renamed file is known by its requests, and files of one name stay apart", async () => {
  const before = await keeping({ "old.py:3 main": 2, "a/model.py:5 f": 4, "b/model.py:5 f": 6, "gone.py:1 g": 12 });
  const after = await keeping({ "new.py:7 main": 2, "b/model.py:5 f": 4, "a/model.py:5 f": 8 });
  expect(rowsOf(compareSnapshots(before, after))).toEqual([
    ["gone.py:1 g", undefined, -12],
    ["a/model.py:5 f", "a/model.py:5 f", 4],
    ["b/model.py:5 f", "b/model.py:5 f", -2],
  ]);
});

test("a site that grew away from the peak is listed, and so is a peak that moved", async () => {
  const withLoss = (size) =>
    record(({ take, free }) => {
      free(take(size * MIB, "m.py:1 loss"));
      free(take(10 * MIB, "m.py:2 update"));
    });
  const [small, larger, largest] = await Promise.all([2, 6, 20].map(withLoss));
  expect(compareSnapshots(small, larger).sites).toMatchObject([
    { site: "m.py:1 loss", changeBytes: 0, a: { mostBytes: 2 * MIB }, b: { mostBytes: 6 * MIB } },
  ]);
  expect(compareSnapshots(small, largest)).toMatchObject({
    a: { peakSite: "m.py:2 update" },
    b: { peakSite: "m.py:1 loss" },
  });
});

test("if one has no history, the final states are compared", async () => {
  const before = await record(({ take, free }) => {
    take(2 * MIB, "m.py:1 f");
    free(take(50 * MIB, "m.py:2 g"));
  });
  const comparison = compareSnapshots(before, await keeping({ "m.py:1 f": 6 }, { history: false }));
  expect([comparison.moment, comparison.a.peakRequestedBytes]).toEqual(["end", 2 * MIB]);
  expect(rowsOf(comparison)).toEqual([["m.py:1 f", "m.py:1 f", 4]]);
  expect(warningKinds(comparison)).toContain("final-states");
});

test("if one has no stacks, blocks are told apart by size", async () => {
  const after = withoutStacks(await keeping({ "m.py:1 f": 2, "m.py:2 f": 6, "m.py:3 f": 6 }));
  const comparison = compareSnapshots(await keeping({ "m.py:1 f": 2 }), after);
  expect(comparison.sites).toMatchObject([{ site: null, sizes: [{ bytes: 6 * MIB, changeBlocks: 2 }] }]);
  expect(warningKinds(comparison)).toContain("no-sites");
});

test("runs that differ only in their settings are not the same", async () => {
  const runs = await Promise.all(
    [-1, 128 * MIB].map((size) => keeping({ "m.py:1 f": 2 }, { settings: { max_split_size: size } })),
  );
  expect(compareSnapshots(...runs)).toMatchObject({
    same: false,
    sites: [],
    a: { config: "" },
    b: { config: "max_split_size_mb:128" },
  });
});
