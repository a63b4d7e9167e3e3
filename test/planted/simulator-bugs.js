// Patches a bug into the simulator for one test, in which the fuzzer has to find it.
import { expect, onTestFinished, test } from "vitest";
import { checkAgainst, checkAgainstModel, modelOf } from "../../src/testing/fuzz/against-model.js";
import { fuzzCase } from "../../src/testing/fuzz/cases.js";
import { orRefusal } from "../../src/testing/plans/bad-input.js";
import { shrinkMismatch } from "../../src/testing/shrink/shrink-mismatch.js";

/** Replaces a method of a class or a rule. `bug` gets the real method (bound), then the object, then the arguments. */
export function patch(owner, method, bug) {
  const target = owner.prototype ?? owner;
  const real = target[method];
  // Not a spy, which would keep the arguments of every call.
  const plant = () =>
    (target[method] = function (...args) {
      return bug(real.bind(this), this, ...args);
    });
  return { plant, remove: () => (target[method] = real) };
}

/** Neither the generator nor the model uses the simulator, so all bugs can share their work. */
const cases = [];

function caseAt(index) {
  if (cases[index]) return cases[index];
  const plan = fuzzCase("model", 2, index);
  const ops = new Set(plan.steps.map(({ op }) => op.op));
  return (cases[index] = { plan, ops, model: orRefusal(() => modelOf(plan)) });
}

function firstFailure({ needs }, mostCases) {
  for (let index = 0; index < mostCases; index++) {
    const { plan, ops, model } = caseAt(index);
    const mismatch = (needs === undefined || ops.has(needs)) && checkAgainst(model, plan).mismatch;
    if (mismatch) return { plan, mismatch };
  }
}

/** A bug may name an op that it `needs`, which saves running the plans that have none. */
export function testSimulatorBugs(bugs, { mostCases, mostOps }) {
  test.each(Object.keys(bugs))("caught and shrunk: %s", async (name) => {
    const bug = bugs[name];
    bug.plant();
    onTestFinished(bug.remove);
    const failure = firstFailure(bug, mostCases) ?? expect.fail("It was not caught.");
    const { plan, mismatch } = await shrinkMismatch(failure.plan, failure.mismatch, checkAgainstModel);
    expect(mismatch.kind, mismatch.message).not.toBe("crash");
    expect(plan.steps.length).toBeLessThanOrEqual(mostOps);

    bug.remove();
    expect(checkAgainstModel(plan).mismatch).toBeUndefined();
  });
}
