import { describe, expect, test } from "vitest";
import { describeRun, KIB, Model, RECORDINGS, Tape, times } from "../support/training-runs.js";

const [SHORT, LONG] = [8, 2000];

/** Each with the phase of its peak, the model's options, and one step. */
const RUNS = {
  "large batches": ["backward", {}, (model) => model.step(LONG)],
  "small batches": ["optimizer", {}, (model) => model.step(SHORT)],
  "frozen layers": ["backward", { layers: 6, frozen: 3 }, (model) => model.step(LONG)],
  "gradient accumulation": [
    "backward",
    {},
    (model) => {
      model.learn(LONG);
      model.step(LONG);
    },
  ],
  "gradients that are zeroed": [
    "backward",
    {},
    (model) => {
      model.learn(LONG);
      model.update();
      model.clear({ toNone: false });
    },
  ],
  "gradients that are dropped only after the next forward pass": [
    "forward",
    { width: 512 },
    (model) => {
      const pass = model.forward(LONG);
      model.tape.free(model.tape.alloc(40 * KIB * KIB, "train.py:5 loss", "temporary"));
      model.clear();
      model.backward(pass);
      model.update();
      model.tape.free(pass.loss);
    },
  ],
  inference: ["forward", {}, (model) => model.infer(LONG)],
};

function taped(name) {
  const [, options, step] = RUNS[name];
  const tape = new Tape();
  const model = new Model(tape, options);
  const starts = [];
  times(6, () => {
    starts.push(tape.events.length);
    step(model);
  });
  return { tape, starts };
}

const withoutZeros = (totals) => Object.fromEntries(Object.entries(totals).filter(([, bytes]) => bytes > 0));

/** A loss or an input may be counted either way. */
function expectClose(found, truth) {
  for (const part of new Set([...Object.keys(found), ...Object.keys(truth)])) {
    expect(Math.abs((found[part] ?? 0) - (truth[part] ?? 0)), part).toBeLessThanOrEqual(8 * LONG + 8);
  }
}

describe.each(RECORDINGS)("with %s", (_, recording) => {
  test.each(Object.keys(RUNS))("the peak of %s is sorted as it truly is", (name) => {
    const { tape } = taped(name);
    const { categoriesAtPeak, peakPhase, peak } = describeRun(tape.snapshot(recording));
    expect(peakPhase).toBe(RUNS[name][0]);
    expectClose(categoriesAtPeak, tape.categoriesAt(peak.event));
  });

  test.each(["large batches", "small batches", "gradient accumulation", "gradients that are zeroed"])(
    "a late trace of %s has only the workspace left unknown",
    (name) => {
      const { tape, starts } = taped(name);
      const { categoriesAtPeak, peakPhase, peak } = describeRun(tape.snapshot({ ...recording, from: starts[2] }));
      const { otherBytes, ...truth } = tape.categoriesAt(peak.event + starts[2]);
      expect(peakPhase).toBe(RUNS[name][0]);
      expectClose(categoriesAtPeak, { ...truth, unknownBytes: otherBytes });
    },
  );

  test("a trace that starts once the model is built has all its parts told", () => {
    const { tape, starts } = taped("large batches");
    const { categoriesAtPeak, peak } = describeRun(tape.snapshot({ ...recording, from: starts[0] }));
    expectClose(categoriesAtPeak, tape.categoriesAt(peak.event + starts[0]));
  });

  test("the weights of a late trace of inference are unknown, and not guessed", () => {
    const { tape, starts } = taped("inference");
    const { categoriesAtPeak } = describeRun(tape.snapshot({ ...recording, from: starts[2] }));
    expect(Object.keys(withoutZeros(categoriesAtPeak))).toEqual(["activationBytes", "unknownBytes"]);
  });

  test("data that is loaded beside the model is not taken for parameters", () => {
    const tape = new Tape();
    tape.alloc(5000 * KIB);
    const model = new Model(tape);
    tape.alloc(3000 * KIB);
    times(4, () => model.step(LONG));
    const { categoriesAtPeak, peak } = describeRun(tape.snapshot(recording));
    expectClose(categoriesAtPeak, tape.categoriesAt(peak.event));
  });

  test("a peak while the model is loaded falls in the setup", () => {
    const tape = new Tape();
    const loaded = tape.alloc(900 * KIB * KIB, "train.py:8 load", "temporary");
    const model = new Model(tape);
    tape.free(loaded);
    times(4, () => model.step(SHORT));
    const { categoriesAtPeak, peakPhase, peak } = describeRun(tape.snapshot(recording));
    expect(peakPhase).toBe("setup");
    expectClose(categoriesAtPeak, tape.categoriesAt(peak.event));
  });

  test("the parts add up to the peak, wherever the trace is cut", () => {
    const { tape } = taped("gradient accumulation");
    for (let cut = 1; cut < tape.events.length; cut += 97) {
      for (const range of [{ from: cut }, { to: cut }]) {
        const { categoriesAtPeak, peak } = describeRun(tape.snapshot({ ...recording, ...range }));
        expect(Object.values(categoriesAtPeak).reduce((total, bytes) => total + bytes)).toBe(peak.bytes);
      }
    }
  });
});
