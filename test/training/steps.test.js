import { describe, expect, test } from "vitest";
import { seededRandom } from "../../bench/harness/random.js";
import { describeRun, KIB, Model, RECORDINGS, Tape, times, varyingTokens } from "../support/training-runs.js";

function taped(program) {
  const tape = new Tape();
  program(tape);
  return tape;
}

const withModel = (program, options) => taped((tape) => program(new Model(tape, options), tape));

const LOOPS_OF_SIX = {
  training: withModel((model) => times(6, () => model.step(256))),
  "training on changing shapes": withModel((model) => times(6, (step) => model.step(varyingTokens(step)))),
  "gradient accumulation": withModel((model) =>
    times(6, () => {
      times(3, () => model.learn(256));
      model.step(256);
    }),
  ),
  "two optimizers for one loss": withModel((model, tape) =>
    times(6, () => {
      model.learn(256);
      model.update();
      tape.free(tape.alloc(4, "train.py:9 clip"));
      model.update();
      model.clear();
    }),
  ),
  "an optimizer inside a wrapper": withModel((model, tape) =>
    times(6, () => {
      model.learn(256);
      tape.annotate("Optimizer.step#Wrapper.step", () => model.update());
      model.clear();
    }),
  ),
  "an optimizer that runs the passes itself": withModel((model, tape) =>
    times(6, () => tape.annotate("Optimizer.step#Adam.step", () => model.step(256))),
  ),
  "two models that take turns": withModel((model, tape) => {
    const critic = new Model(tape, { width: 64 });
    times(6, () => [critic, model].forEach((each) => each.step(256)));
  }),
  inference: withModel((model) => times(6, () => model.infer(256))),
  "inference on changing shapes": withModel((model) => times(6, (step) => model.infer(varyingTokens(step)))),
  "inference with many layers": withModel((model) => times(6, () => model.infer(256)), { layers: 40 }),
  "a loop of two allocations": taped((tape) => {
    tape.alloc(900 * KIB);
    times(6, () => tape.free(tape.alloc(64 * KIB), tape.alloc(16 * KIB)));
  }),
  "a loop whose variables last into the next turn": taped((tape) => {
    const held = [];
    times(18, (at) => {
      const block = tape.alloc((1 + (at % 3)) * KIB, `train.py:${at % 3} step`);
      tape.free(held[at % 3]);
      held[at % 3] = block;
    });
  }),
};

describe.each(RECORDINGS)("with %s", (_, recording) => {
  const stepsIn = (tape, cut) => describeRun(tape.snapshot({ ...recording, ...cut })).steps;

  test.each(Object.keys(LOOPS_OF_SIX))("%s has its steps counted", (name) => {
    expect(describeRun(LOOPS_OF_SIX[name].snapshot(recording))).toMatchObject({ steps: 6, growthVerdict: "steady" });
  });

  test.each(["training", "inference on changing shapes"])(
    "%s that is cut anywhere has about its whole steps",
    (name) => {
      const tape = LOOPS_OF_SIX[name];
      const stepEvents = tape.events.length / 6;
      for (let cut = 30; cut < stepEvents; cut += 17) {
        const report = describeRun(tape.snapshot({ ...recording, from: cut, to: tape.events.length - cut }));
        expect(report.steps, `cut by ${cut}`).toBeGreaterThanOrEqual(4);
        expect(report.steps, `cut by ${cut}`).toBeLessThanOrEqual(6);
        expect(report.growth, `cut by ${cut}`).toEqual([]);
      }
    },
  );

  test("a step that the scaler skips still counts", () => {
    const tape = withModel((model) =>
      times(9, (step) => {
        model.learn(256);
        if (![0, 1, 5].includes(step)) model.update();
        model.clear();
      }),
    );
    expect(describeRun(tape.snapshot(recording))).toMatchObject({ steps: 9, growth: [] });
  });

  test("a step that runs out of memory does not count", () => {
    const tape = withModel((model, tape) => {
      times(5, () => model.step(256));
      model.forward(256);
      tape.runOut();
    });
    expect(stepsIn(tape)).toBe(5);
  });

  test("the layers of one backward pass are not steps", () => {
    expect(stepsIn(withModel((model) => model.learn(256), { layers: 24 }))).toBe(1);
  });

  test("loading a model has no steps", () => {
    expect(stepsIn(withModel(() => {}, { layers: 24 }))).toBe(0);
  });

  test("random churn has no steps", () => {
    for (let seed = 1; seed <= 60; seed++) {
      const below = seededRandom(seed * 7919);
      const [mostLive, sizes] = [[2, 5, 60][seed % 3], [3, 24][seed % 2]];
      const tape = taped((tape) => {
        const live = [];
        times([40, 400][(seed >> 1) % 2], () => {
          live.push(tape.alloc(4 * 2 ** below(sizes)));
          while (live.length > below(2 * mostLive)) tape.free(...live.splice(below(live.length), 1));
        });
      });
      expect(describeRun(tape.snapshot(recording)), `seed ${seed}`).toMatchObject({
        steps: 0,
        stepsFrom: null,
        growthVerdict: "unknown",
      });
    }
  });
});

test.each([true, false])("stacks show that the layers of one forward pass are not steps (saving: %s)", (saves) => {
  const tape = withModel((model) => model.forward(256, { saves }), { layers: 24 });
  expect(describeRun(tape.snapshot()).steps).toBe(0);
});

describe("the report says where its steps come from", () => {
  const sourceOf = (tape, recording) => {
    const { steps, stepsFrom, stepAnnotation } = describeRun(tape.snapshot(recording));
    return [steps, stepsFrom, stepAnnotation];
  };

  test("the optimizer, or repetition", () => {
    expect(sourceOf(LOOPS_OF_SIX.training)).toEqual([6, "annotations", "Optimizer.step#Adam.step"]);
    expect(sourceOf(LOOPS_OF_SIX.training, { annotations: false })).toEqual([6, "repetition", null]);
  });

  test("the profiler, whose last step is empty", () => {
    const tape = withModel((model, tape) =>
      times(6, (step) => tape.annotate(`ProfilerStep#${step}`, () => step < 5 && model.step(256))),
    );
    expect(sourceOf(tape)).toEqual([5, "annotations", "ProfilerStep"]);
  });

  test("the optimizer, where the profiler saw only a few steps", () => {
    const tape = withModel((model, tape) =>
      times(9, (step) => (step < 2 ? tape.annotate(`ProfilerStep#${step}`, () => model.step(256)) : model.step(256))),
    );
    expect(sourceOf(tape)).toEqual([9, "annotations", "Optimizer.step#Adam.step"]);
  });

  test("the user's own name, and not that of an epoch or a part", () => {
    const tape = withModel((model, tape) =>
      times(3, (epoch) =>
        tape.annotate(`epoch ${epoch}`, () =>
          times(4, (at) =>
            tape.annotate(`request_${at}`, () => {
              model.infer(256);
              times(3, () => tape.annotate("decode", () => tape.free(tape.alloc(KIB))));
            }),
          ),
        ),
      ),
    );
    expect(sourceOf(tape)).toEqual([12, "annotations", "request"]);
  });
});
