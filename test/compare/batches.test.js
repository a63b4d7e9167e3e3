import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { readSnapshot } from "../../src/formats/index.js";
import { replaySnapshot } from "../../src/index.js";
import { compareSnapshots } from "../../src/pytorch/compare/compare.js";
import { MIB, snapshotFrom, warningKinds } from "../support/snapshots.js";
import { BATCHES_FOLDER, fixture, lastPart, record, recordingOf, training, withoutStacks } from "./programs.js";

const TO_24 = { batches: [2, 4], to: 24 };
const truthOf = (model) => JSON.parse(readFileSync(`${BATCHES_FOLDER}/${model}.batch24.json`, "utf8"));
const smallRuns = (model) => Promise.all([2, 4].map((batch) => fixture(`${model}.batch${batch}`)));
const errorOf = ({ predicted }, truth, peak) => Math.abs(predicted[peak] / truth[peak] - 1);

describe("recorded runs at batches 2 and 4 predict PyTorch's counters at 24", () => {
  test.each([
    ["text", 0.0001, 0],
    // Its reductions allocate a scratch buffer at batch 4, but not at batch 2.
    ["mlp", 0.0001, 0],
    // Its reductions allocate no scratch buffer at either batch size.
    ["vit", 0.0001, 0],
    // A buffer stops growing, and cuDNN's workspace has a fixed part.
    ["lstm", 0.0001, 0, ["unsure-reserved"]],
    // Its score matrix grows with the square of the batch size.
    ["contrastive", 0.0001, 0],
    // cuDNN chooses other algorithms.
    ["resnet", 0.011, 0.06],
    // One of its workspaces is smaller at the larger batch.
    ["unet", 0.011, 0.04],
    ["waveform", 0.0001, 0.03, ["unsure-reserved"]],
  ])("%s", async (model, liveError, reservedError, doubts = []) => {
    const comparison = compareSnapshots(...(await smallRuns(model)), TO_24);
    const truth = truthOf(model);
    expect(errorOf(comparison, truth, "peakRequestedBytes")).toBeLessThanOrEqual(liveError);
    expect(errorOf(comparison, truth, "peakAllocatedBytes")).toBeLessThanOrEqual(liveError);
    expect(errorOf(comparison, truth, "peakReservedBytes")).toBeLessThanOrEqual(reservedError);
    expect(warningKinds(comparison)).toEqual(doubts);
  });

  test("but for reserved bytes under cudnn.benchmark, which a note says", async () => {
    const runs = await Promise.all([2, 4].map((batch) => fixture(`unet.batch${batch}.benchmark`)));
    expect(compareSnapshots(...runs, TO_24).warnings[0].message).toContain("cudnn.benchmark");
  });

  test("with the larger batch first", async () => {
    const [two, four] = await smallRuns("mlp");
    const { predicted, basis } = compareSnapshots(four, two, { batches: [4, 2], to: 24 });
    expect([predicted, basis.scaled]).toEqual([compareSnapshots(two, four, TO_24).predicted, "A"]);
  });

  test.each([
    [1, 1],
    [0.4, 1],
    [1, 0.45],
    [0.35, 0.8],
    [0.9, 0.33],
  ])("with no stacks, from the last %d and %d of their events", async (...shares) => {
    const runs = (await smallRuns("text")).map((run, at) => withoutStacks(lastPart(run, shares[at])));
    const comparison = compareSnapshots(...runs, TO_24);
    expect(errorOf(comparison, truthOf("text"), "peakRequestedBytes")).toBeLessThan(0.001);
    expect(warningKinds(comparison).includes("fresh-start")).toBe(shares[1] < 1);
  });

  test("under other settings", async () => {
    const config = "expandable_segments:True";
    const { predicted } = compareSnapshots(...(await smallRuns("contrastive")), { ...TO_24, config });
    const { report } = replaySnapshot(await fixture("contrastive.batch24"), { config });
    expect(predicted.peakReservedBytes).toBe(report.peakReservedBytes);
    expect(predicted.peakReservedBytes).not.toBe(truthOf("contrastive").peakReservedBytes);
  });
});

test("where the files fit two releases that differ, it gives both until one is named", async () => {
  const run = await readSnapshot(readFileSync(`${BATCHES_FOLDER}/equal-blocks.json.gz`));
  const options = { batches: [2, 4], to: 4, config: "roundup_power2_divisions:4" };
  const [unknown, older, newer] = [undefined, "2.11", "2.14"].map((torch) =>
    compareSnapshots(run, run, { ...options, torch }),
  );
  expect([older, newer].map(({ predicted }) => predicted.peakReservedBytes / MIB)).toEqual([1168, 1360]);
  expect([unknown, older].map((each) => warningKinds(each).includes("ambiguous-version"))).toEqual([true, false]);
  // The page shows this note too, and has no flags.
  expect(unknown.warnings.map(({ message }) => message).join()).not.toContain("--");
});

describe("the largest batch", () => {
  test("counts on retries, as a replay of that batch does", async () => {
    const [runs, real] = [await smallRuns("contrastive"), await fixture("contrastive.batch24")];
    const capacity = truthOf("contrastive").peakReservedBytes - 60 * MIB;
    const { report } = replaySnapshot(real, { capacity });
    expect([report.ooms, report.retries > 0]).toEqual([0, true]);
    const { largestBatch, predicted } = compareSnapshots(...runs, { ...TO_24, capacity });
    expect(predicted).toMatchObject({ fits: true, retries: report.retries });
    expect(largestBatch).toBeGreaterThanOrEqual(24);
    const fitsAt = (to) => compareSnapshots(...runs, { batches: [2, 4], to, capacity }).predicted.fits;
    expect([fitsAt(largestBatch), fitsAt(largestBatch + 1)]).toEqual([true, false]);
  });

  test("is 0 if the parameters do not fit", async () => {
    const { largestBatch, predicted } = compareSnapshots(...(await smallRuns("mlp")), {
      batches: [2, 4],
      capacity: 50 * MIB,
    });
    expect([largestBatch, predicted.batch, predicted.fits]).toEqual([0, 1, false]);
  });

  test("is none if nothing grows", async () => {
    const run = await fixture("mlp.batch2");
    const comparison = compareSnapshots(run, run, { batches: [2, 4], capacity: 2 ** 33 });
    expect([comparison.largestBatch, warningKinds(comparison)]).toEqual([null, ["no-growth"]]);
  });
});

describe("made-up programs", () => {
  const linear = (batch) => (layer) => batch * (MIB + 8192 * layer);
  const runsOf = (programAt, batches) => Promise.all(batches.map((batch) => record(training(programAt(batch)))));

  /** The comparison, and by what share its peak of requested bytes is off. */
  async function predict(programAt, batches = [2, 4], to = 24, change = (run) => run) {
    const [a, b, real] = await runsOf(programAt, [...batches, to]);
    const comparison = compareSnapshots(change(a), change(b), { batches, to });
    // Made-up addresses never match the model's.
    const kinds = warningKinds(comparison).filter((kind) => !["unmatched", "unknown-settings"].includes(kind));
    return { comparison, kinds, error: errorOf(comparison, replaySnapshot(real).report, "peakRequestedBytes") };
  }

  test.each([
    ["batches with no common factor", (batch) => ({ activation: linear(batch) }), [3, 5], []],
    ["a fixed part", (batch) => ({ activation: (layer) => linear(batch + (layer % 3 ? 0 : 3))(layer) }), [2, 4], []],
    ["squares", (batch) => ({ activation: (layer) => linear(layer % 3 ? batch : batch ** 2)(layer) }), [2, 4], []],
    [
      "a part that goes with the square",
      (batch) => ({ activation: (layer) => linear(layer % 3 ? batch : 20 * batch + batch ** 2)(layer) }),
      [2, 4],
      [],
    ],
    [
      "a leak",
      (batch) => ({ activation: linear(batch), steps: 6, extra: ({ take }) => void take(batch * MIB, "m.py:15 keep") }),
      [2, 4],
      ["leak"],
    ],
    [
      "sizes that shrink",
      (batch) => ({ activation: (layer) => linear(layer % 3 ? batch : 48 / batch)(layer) }),
      [2, 4],
      [],
    ],
    ["more steps in the smaller", (batch) => ({ activation: linear(batch), steps: batch === 2 ? 9 : 2 }), [2, 4], []],
    ["more steps in the larger", (batch) => ({ activation: linear(batch), steps: batch === 2 ? 2 : 40 }), [2, 4], []],
    [
      "one step in the larger",
      (batch) => ({ activation: linear(batch), steps: batch === 4 ? 1 : 3 }),
      [2, 4],
      ["unlike-runs"],
    ],
    [
      "a loop over the samples",
      (batch) => ({
        activation: linear(batch),
        extra: ({ take }) => Array.from({ length: batch }, () => take(5 * MIB, "m.py:15 each_sample")),
      }),
      [2, 4],
      ["per-sample"],
    ],
  ])("%s", async (_name, programAt, batches, expected) => {
    const { error, kinds } = await predict(programAt, batches);
    expect([error, kinds]).toEqual([0, expected]);
  });

  test("the rounding in a profiler's sizes is not magnified", async () => {
    const slack = (batch, layer) => (batch === 4 && layer % 2 ? 900_000 : 0);
    const programAt = (batch) => ({ activation: (layer) => linear(2 * batch)(layer) + slack(batch, layer) });
    const { error } = await predict(programAt, [2, 4], 24, (run) => ({ ...run, fromProfiler: true }));
    expect(error).toBe(0);
  });

  test("nor is it taken for a square", async () => {
    const blockBytes = { 2: 0.5625 * MIB, 4: 2 * MIB, 24: 6.75 * MIB };
    const programAt = (batch) => ({
      activation: (layer) => (layer % 2 ? blockBytes[batch] : linear(4 * batch)(layer)),
    });
    const { error } = await predict(programAt, [2, 4], 24, (run) => ({ ...run, fromProfiler: true }));
    expect(error).toBe(0);
  });

  test("the largest batch is that of the device with the least room", async () => {
    const onTwoDevices = (batch) => {
      const recordings = [{ activation: linear(batch), steps: 6 }, { activation: linear(5 * batch) }].map((each) =>
        recordingOf(training(each)),
      );
      return snapshotFrom({
        segments: recordings.flatMap(({ segments }, device) => segments.map((segment) => ({ ...segment, device }))),
        device_traces: recordings.map(({ device_traces }) => device_traces[0]),
      });
    };
    const runs = await Promise.all([2, 4].map(onTwoDevices));
    const [all, busy, hungry] = [undefined, 0, 1].map((device) =>
      compareSnapshots(...runs, { batches: [2, 4], capacity: 1024 * MIB, device }),
    );
    expect([all.b.device, all.largestBatch]).toEqual([1, hungry.largestBatch]);
    expect(busy.largestBatch).toBeGreaterThan(4 * hungry.largestBatch);
  });

  test("what a profiler's trace keeps from before it is taken as fixed", async () => {
    const withEarlier = async (batch, bytes) => {
      const program = training({ activation: linear(batch) });
      const recording = recordingOf((calls) => [calls.take(bytes), program(calls)]);
      recording.device_traces[0].splice(0, 2);
      return { ...(await snapshotFrom(recording)), fromProfiler: true };
    };
    const runs = [await withEarlier(2, 400 * MIB), await withEarlier(4, 403 * MIB)];
    const { report } = replaySnapshot(await withEarlier(24, 403 * MIB));
    expect(compareSnapshots(...runs, TO_24).predicted.peakRequestedBytes).toBe(report.peakRequestedBytes);
  });

  test("a large block with no counterpart makes it unsure", async () => {
    const extra = ({ take, free }) => free(take(20 * MIB + 1, "m.py:12 workspace"));
    const { comparison, kinds } = await predict((batch) => ({
      activation: linear(batch),
      extra: batch === 4 ? extra : undefined,
    }));
    expect(kinds).toContain("unsure");
    expect(comparison.basis.unmatchedShare).toBeGreaterThan(0.1);
  });

  test("of runs whose samples vary in length, the hungrier is scaled, with a warning", async () => {
    const lengths = { 2: [7, 11, 13, 17], 4: [19, 5, 9, 16], 24: [7, 11, 13, 17] };
    const programAt = (batch) => ({
      steps: 4,
      activation: (layer, step) => (linear(batch)(layer) * lengths[batch][step]) / 8,
    });
    const { error, kinds } = await predict(programAt);
    expect([error, kinds]).toEqual([0, expect.arrayContaining(["odd-growth"])]);
  });

  test("a run that ended in an OOM serves if it got far enough", async () => {
    const { error, kinds, comparison } = await predict((batch) => ({
      activation: linear(batch),
      failsInStep: batch === 4 ? 1 : -1,
    }));
    expect([error, comparison.basis.scaled, kinds]).toEqual([0, "A", expect.arrayContaining(["ran-out"])]);
  });

  test.each([
    ["an OOM in the first step", (batch) => ({ failsInStep: batch === 4 ? 0 : -1 }), /^B ran out of memory too soon/],
    ["an OOM in both", () => ({ failsInStep: 1 }), /^Both runs ran out of memory/],
    ["another width", (batch) => ({ weightBytes: (batch + 5) * MIB }), /do not look like one program/],
  ])("%s is refused", async (_name, optionsAt, message) => {
    const runs = await runsOf((batch) => ({ activation: linear(batch), ...optionsAt(batch) }), [2, 4]);
    expect(() => compareSnapshots(...runs, TO_24)).toThrow(message);
  });

  test("a run with no history is refused", async () => {
    const program = training({ activation: linear(2) });
    const runs = [await record(program), await record(program, { history: false })];
    expect(() => compareSnapshots(...runs, TO_24)).toThrow(/^B has no history/);
  });
});

describe("what was given wrong is named", () => {
  test.each([
    [{ batches: [4, 2] }, /wrong order/],
    [{ batches: [4, 4] }, /Both batches are 4/],
    [{ batches: [2] }, /takes two numbers/],
    [{ batches: [0, 4] }, /A batch must be a whole number from 1/],
    [{ batches: [2, 4], to: 2.5 }, /"to" must be a whole number/],
    [{ batches: [2, 4], to: 2 ** 50 }, /over the limit of 1 PiB/],
    [{ batches: [2, 4], capacity: 2 ** 52 }, /over the limit of 1 PiB/],
    [{ batches: [2, 4], torch: "new" }, /not a PyTorch version/],
    [{ to: 24 }, /"to" goes with/],
    [{ batch: [2, 4] }, /no option "batch"/],
    [{ device: 3 }, /^A: .*device 3/],
  ])("%j", async (options, message) => {
    const runs = await smallRuns("mlp");
    expect(() => compareSnapshots(...runs, options)).toThrow(message);
  });

  test("batches that are not the runs' own", async () => {
    const { warnings } = compareSnapshots(...(await smallRuns("mlp")), { batches: [2, 6], to: 24 });
    expect(warnings[0].message).toMatch(/by a factor of 2, and the batch by 3/);
  });

  test("two models", async () => {
    const runs = [await fixture("vit.batch2"), await fixture("text.batch4")];
    for (const pair of [runs, runs.map(withoutStacks)]) {
      expect(() => compareSnapshots(...pair, TO_24)).toThrow(/do not look like one program/);
    }
  });
});
