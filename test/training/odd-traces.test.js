import { expect, test } from "vitest";
import { seededRandom } from "../../bench/harness/random.js";
import { sum } from "../support/snapshots.js";
import { describeRun, KIB, Model, RECORDINGS, Tape, times } from "../support/training-runs.js";

const NAMES = ["ProfilerStep#1", "Optimizer.step#Adam.step", "Optimizer.zero_grad#Adam.zero_grad", "backward", "step"];

test("any mixture of work and annotations gives a report that holds together", () => {
  const below = seededRandom();
  times(400, (round) => {
    const tape = new Tape();
    const [model, live] = [new Model(tape, { layers: 1 + below(3) }), []];
    const moves = [
      () => model.step(8 + below(2)),
      () => model.learn(8),
      () => model.infer(8),
      () => model.update(),
      () => live.push(tape.alloc(4 << below(3), below(2) ? null : "train.py:7 keep")),
      () => tape.free(...live.splice(below(3), below(4))),
      () => tape.runOut(),
      () => tape.annotate(NAMES[below(NAMES.length)], () => times(below(3), () => moves[below(moves.length)]())),
    ];
    const turn = Array.from({ length: 1 + below(4) }, () => moves[below(moves.length)]);
    times(below(9), () => turn.forEach((move) => move()));
    const from = below(2) * below(tape.events.length);
    const to = tape.events.length - below(2) * below(tape.events.length - from);
    const report = describeRun(tape.snapshot({ ...RECORDINGS[round % 4][1], from, to }), 2 ** 30);
    const { categoriesAtPeak, growth, possibleGrowth, runsOutAtStep, peak } = report;
    const rates = [...growth, ...possibleGrowth].map(({ bytesPerStep }) => bytesPerStep);
    expect(sum(Object.values(categoriesAtPeak)), `round ${round}`).toBe(peak.bytes);
    expect(
      rates.filter((rate) => !(Number.isInteger(rate) && rate > 0)),
      `round ${round}`,
    ).toEqual([]);
    expect(runsOutAtStep ?? Infinity, `round ${round}`).toBeGreaterThan(report.steps);
  });
});

test("past the limit on sites, the rest are judged as one, and no byte is lost", () => {
  const tape = new Tape();
  times(6, () => tape.annotate("step", () => times(2100, (site) => tape.alloc(KIB, `train.py:${site} keep`))));
  const { growth } = describeRun(tape.snapshot());
  expect(growth[0]).toMatchObject({ site: "(52 other sites)", bytesPerStep: 52 * KIB });
  expect(sum(growth.map(({ bytesPerStep }) => bytesPerStep))).toBe(2100 * KIB);
});
