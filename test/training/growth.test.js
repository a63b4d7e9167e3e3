import { describe, expect, test } from "vitest";
import { describeRun, KIB, Model, RECORDINGS, Tape, times, varyingTokens } from "../support/training-runs.js";

const SITE = "train.py:7 remember";
const BYTES = 70 * KIB;

const LOOPS = {
  training: (model) => model.step(256),
  "training on changing shapes": (model, step) => model.step(varyingTokens(step)),
  inference: (model) => model.infer(256),
  "inference on changing shapes": (model, step) => model.infer(varyingTokens(step)),
};

/** `after` is given the step, a list that lasts, a function that allocates at the site, and the tape. */
function run(loop, steps, after) {
  const tape = new Tape();
  const [model, kept] = [new Model(tape), []];
  times(steps, (step) => {
    loop(model, step);
    after(step, kept, (bytes = BYTES) => tape.alloc(bytes, SITE), tape);
  });
  return tape;
}

const LEAKS = {
  "a block": [BYTES, (_, kept, make) => make()],
  "a scalar": [4, (_, kept, make) => make(4)],
  "a block among temporaries of its site": [BYTES, (_, kept, make, tape) => tape.free(make(), make() && make())],
  "a block that is replaced by a larger one": [
    BYTES,
    (step, kept, make, tape) => tape.free(kept.splice(0, 1, make((step + 1) * BYTES))[0]),
  ],
  "a block beside a full queue": [
    4,
    (_, kept, make, tape) => {
      make(4);
      if (kept.push(make()) > 2) tape.free(kept.shift());
    },
  ],
  "a block from the fifth step on": [BYTES, (step, kept, make) => step >= 4 && make()],
};

const NO_LEAKS = {
  "a cache that fills": (step, kept, make) => step < 4 && make(),
  "a bounded queue": (_, kept, make, tape) => kept.push(make()) > 5 && tape.free(kept.shift()),
  "a bounded queue of changing sizes": (step, kept, make, tape) =>
    kept.push(make(varyingTokens(step))) > 3 && tape.free(kept.shift()),
  "the last output": (step, kept, make, tape) => tape.free(kept.splice(0, 1, make(varyingTokens(step)))[0]),
  "a list that is cleared every few steps": (_, kept, make, tape) =>
    kept.push(make()) === 4 && tape.free(...kept.splice(0)),
};

describe.each(RECORDINGS)("with %s", (_, recording) => {
  const site = recording.stacks === false ? null : SITE;

  describe.each(Object.keys(LOOPS))("in %s", (name) => {
    const loop = LOOPS[name];
    // With no stacks, the varying sizes of a batch's own blocks hide the growth of another block.
    const isHidden = (leak) => site === null && name === "inference on changing shapes" && leak.includes("larger");

    test.each(Object.keys(LEAKS).filter((leak) => !isHidden(leak)))("%s is found, at its rate", (leak) => {
      const [bytesPerStep, after] = LEAKS[leak];
      expect(describeRun(run(loop, 12, after).snapshot(recording))).toMatchObject({
        steps: 12,
        growthVerdict: "growing",
        growth: [{ site, bytesPerStep }],
      });
    });

    test("a block in every second step is found", () => {
      const { steps, growth } = describeRun(run(loop, 12, (step, _, make) => step % 2 && make()).snapshot(recording));
      expect({ steps, growth }).toMatchObject({ steps: 12, growth: [{ site, bytesPerStep: BYTES / 2 }] });
    });

    test.each(Object.keys(NO_LEAKS))("%s is not growth", (kind) => {
      const report = describeRun(run(loop, 14, NO_LEAKS[kind]).snapshot(recording));
      expect(report).toMatchObject({ growthVerdict: "steady", growth: [], possibleGrowth: [] });
    });
  });

  test("a kept graph is found", () => {
    const tape = run(
      (model) => model.forward(256),
      6,
      () => {},
    );
    const { growth } = describeRun(tape.snapshot(recording));
    const stepBytes = tape.blocks.slice(-19).reduce((total, { bytes, end }) => total + (end ? 0 : bytes), 0);
    expect(growth.reduce((total, { bytesPerStep }) => total + bytesPerStep, 0)).toBe(stepBytes);
  });

  test("a queue that was full before the trace is not growth, however long it is", () => {
    const tape = run(LOOPS.training, 30, (_, kept, make, tape) => kept.push(make()) > 20 && tape.free(kept.shift()));
    const report = describeRun(tape.snapshot({ ...recording, from: Math.floor(0.75 * tape.events.length) }));
    expect(report).toMatchObject({ growthVerdict: "steady" });
  });

  test("a leak is found although the program drops it at the end", () => {
    const tape = run(LOOPS.training, 6, (step, kept, make, tape) => kept.push(make()) === 6 && tape.free(...kept));
    expect(describeRun(tape.snapshot(recording)).growth).toMatchObject([{ site, bytesPerStep: BYTES }]);
  });

  test.each([0, 2])("many blocks from step %i that are dropped later do not hide a small leak", (madeAt) => {
    const tape = run(LOOPS.training, 12, (step, kept, make, tape) => {
      make(4);
      if (step === madeAt) times(50, () => kept.push(make()));
      if (step === 5) tape.free(...kept);
    });
    const { growthVerdict, growth, possibleGrowth } = describeRun(tape.snapshot(recording));
    expect(growthVerdict).not.toBe("steady");
    expect([...growth, ...possibleGrowth]).toMatchObject([{ site, bytesPerStep: 4 }]);
  });

  test("a leak in an evaluation after the last step is found", () => {
    const tape = new Tape();
    const model = new Model(tape);
    times(8, () => model.step(256));
    times(8, () => {
      model.infer(256);
      tape.alloc(BYTES, SITE);
    });
    expect(describeRun(tape.snapshot(recording))).toMatchObject({
      steps: 8,
      growth: [{ site, bytesPerStep: BYTES, afterSteps: true }],
    });
  });

  test("two steps are too few to tell", () => {
    for (const after of [LEAKS["a block"][1], () => {}]) {
      expect(describeRun(run(LOOPS.training, 2, after).snapshot(recording))).toMatchObject({
        steps: 2,
        growthVerdict: "unknown",
        growth: [],
      });
    }
  });

  test("a leak that has shown only once or twice is possible, and not denied", () => {
    const tape = run(LOOPS.training, 10, (step, _, make) => step % 5 === 4 && make());
    expect(describeRun(tape.snapshot(recording))).toMatchObject({
      growthVerdict: "unknown",
      possibleGrowth: [{ site }],
    });
  });
});

describe("a long run", () => {
  function loop(steps, after) {
    const [tape, kept] = [new Tape(), []];
    times(steps, (step) => {
      tape.annotate("step", () => tape.free(tape.alloc(KIB), tape.alloc(2 * KIB)));
      after(step, kept, tape);
    });
    return tape;
  }

  test.each(RECORDINGS)("has its leak found, with %s", (_, recording) => {
    const tape = loop(9000, (step, kept, tape) => step % 3 === 0 && tape.alloc(3000, SITE));
    const { steps, growth } = describeRun(tape.snapshot(recording));
    expect(steps).toBe(9000);
    expect(growth).toHaveLength(1);
    expect(growth[0].bytesPerStep / 1000).toBeCloseTo(1, 1);
  });

  test("is not fooled by a list that is cleared about as often as it is looked at", () => {
    const tape = loop(
      128 * 70,
      (_, kept, tape) => kept.push(tape.alloc(KIB, SITE)) === 69 && tape.free(...kept.splice(0)),
    );
    expect(describeRun(tape.snapshot()).growth).toEqual([]);
  });
});

test("a capacity gives the step at which it is passed", () => {
  const stepsOf = (steps) => run(LOOPS.training, steps, LEAKS["a block"][1]).snapshot();
  const capacity = describeRun(stepsOf(20)).peak.bytes - 1;
  expect(describeRun(stepsOf(8), capacity).runsOutAtStep).toBe(20);
  expect(describeRun(stepsOf(8)).runsOutAtStep).toBeNull();
});

test("a scalar takes a whole block of the capacity", () => {
  const snapshot = run(LOOPS.training, 8, LEAKS["a scalar"][1]).snapshot();
  const { runsOutAtStep } = describeRun(snapshot, describeRun(snapshot).peak.bytes + 100 * 512);
  expect(runsOutAtStep).toBe(8 + 101);
});

test("a leak that began in the last steps of a long run is found, at its own rate", () => {
  const tape = run(LOOPS.training, 400, (step, _kept, make) => step >= 392 && make());
  expect(describeRun(tape.snapshot({}))).toMatchObject({
    growth: [{ site: SITE, bytesPerStep: BYTES }],
    possibleGrowth: [],
  });
});
