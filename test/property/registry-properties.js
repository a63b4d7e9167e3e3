// The properties take the class to test, so that test/planted can show that each of them is able to fail.
import fc from "fast-check";
import { expect } from "vitest";
import { InputError } from "../../src/index.js";
import { BOUNDARY_SIZES } from "./boundaries.js";
import { NaiveRegistry } from "./models/naive-registry.js";

const TOP = 2n ** 64n;
const near = (span) => fc.nat(span).map(BigInt);

/** Each run crowds its addresses round one boundary, so that ranges touch, overlap and return. */
const workloads = fc
  .constantFrom(0n, 2n ** 31n - 32n, 2n ** 32n - 32n, 2n ** 53n - 32n, 2n ** 63n - 32n, TOP - 64n)
  .chain((origin) => {
    const context = fc.constantFrom(1n, 1n, 1n, 1n, 2n, 2n ** 32n + 1n, TOP - 1n, 0n);
    const address = near(66).map((offset) => origin + offset);
    const bytes = fc.oneof(
      { weight: 12, arbitrary: near(9) },
      { weight: 1, arbitrary: fc.constantFrom(...BOUNDARY_SIZES.map(BigInt), TOP - 1n) },
    );
    const nth = fc.nat(99);
    const step = fc.oneof(
      { weight: 4, arbitrary: fc.record({ call: fc.constant("register"), context, address, bytes }) },
      { weight: 2, arbitrary: fc.record({ call: fc.constant("release"), nth }) },
      { weight: 2, arbitrary: fc.record({ call: fc.constant("registerAgain"), nth }) },
      { weight: 1, arbitrary: fc.record({ call: fc.constant("releaseAgain"), nth }) },
      {
        weight: 2,
        arbitrary: fc.record({
          call: fc.constant("stamp"),
          context,
          ranges: fc.array(fc.tuple(address, bytes), { maxLength: 2 }),
        }),
      },
      {
        weight: 3,
        arbitrary: fc.record({ call: fc.constant("stampLive"), nths: fc.array(nth, { minLength: 1, maxLength: 3 }) }),
      },
    );
    return fc.array(step, { maxLength: 80, size: "max" });
  });

function refusedAsNull(call) {
  try {
    return call() ?? true;
  } catch (error) {
    if (error instanceof InputError) return null;
    throw error;
  }
}

/** Plays the steps on a registry and on the model. After each, it yields both answers and every stamp so far. */
function* play(Registry, steps) {
  const [registry, model] = [new Registry(), new NaiveRegistry()];
  const [live, released, stamps] = [[], [], []];
  const pick = (list, nth) => list[nth % list.length];

  function register({ context, address, bytes }) {
    const [actual, expected] = [
      refusedAsNull(() => registry.register(context, address, bytes)),
      model.register(context, address, bytes),
    ];
    if (actual !== null && expected !== null) live.push({ context, address, bytes, actual, expected });
    return [actual, expected];
  }
  function stamp({ context, ranges }) {
    const [actual, expected] = [registry.stamp(context, ranges), model.stamp(context, ranges)];
    if (actual !== null && expected !== null) stamps.push({ actual, expected });
    return [actual, expected];
  }
  const release = (entry) => [refusedAsNull(() => registry.release(entry.actual)), model.release(entry.expected)];
  const calls = {
    register,
    stamp,
    registerAgain: ({ nth }) => released.length > 0 && register(pick(released, nth)),
    releaseAgain: ({ nth }) => released.length > 0 && release(pick(released, nth)),
    release: ({ nth }) =>
      live.length > 0 && released.push(...live.splice(nth % live.length, 1)) && release(released.at(-1)),
    stampLive: ({ nths }) => {
      const entries = nths.map((nth) => pick(live, nth));
      return (
        live.length > 0 &&
        stamp({ context: entries[0].context, ranges: entries.map(({ address, bytes }) => [address, bytes]) })
      );
    },
  };
  for (const step of steps) {
    const answers = calls[step.call](step);
    if (answers) yield { accepted: answers[0] !== null, shouldAccept: answers[1] !== null, stamps };
  }
  registry.dispose();
}

export const registryProperties = {
  "accepts exactly the calls that the model accepts": (Registry) =>
    fc.property(workloads, (steps) => {
      for (const { accepted, shouldAccept } of play(Registry, steps)) expect(accepted).toBe(shouldAccept);
    }),

  "keeps a stamp current exactly until one of its entries is released": (Registry) =>
    fc.property(workloads, (steps) => {
      for (const { stamps } of play(Registry, steps)) {
        expect(stamps.findIndex(({ actual, expected }) => actual.isCurrent() !== expected.isCurrent())).toBe(-1);
      }
    }),

  "never turns a stale stamp current again": (Registry) =>
    fc.property(workloads, (steps) => {
      const stale = new Set();
      for (const { stamps } of play(Registry, steps)) {
        expect([...stale].some((stamp) => stamp.isCurrent())).toBe(false);
        for (const { actual } of stamps) if (!actual.isCurrent()) stale.add(actual);
      }
    }),
};
