import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { runPlan } from "../../src/index.js";
import { OP_NAMES } from "../../src/core/plan/op-table.js";
import { FINDING_KINDS } from "../../src/core/simulator/report.js";
import { arbitraryFaultyPlan, arbitraryLayout, arbitraryPlan } from "../../src/testing/index.js";

const findingsOf = (ops) => runPlan(ops, { leaks: true }).findings.map(({ kind, line }) => ({ kind, line }));

describe("arbitraryPlan", () => {
  test("gives clean plans, over every op", () => {
    const seen = new Set();
    const isClean = fc.property(arbitraryPlan(), (ops) => {
      for (const { op } of ops) seen.add(op);
      expect(findingsOf(ops)).toEqual([]);
    });
    fc.assert(isClean, { seed: 1, numRuns: 400 });
    expect([...seen].sort()).toEqual([...OP_NAMES].sort());
  });

  test.each(["copy", "launch", "reserve"])("shrinks to a short plan with a %s, through clean plans only", (name) => {
    const findings = [];
    const lacksOp = fc.property(arbitraryPlan(), (ops) => {
      findings.push(...findingsOf(ops));
      return ops.every(({ op }) => op !== name);
    });
    const { counterexample } = fc.check(lacksOp, { seed: 2 });
    expect(counterexample[0].length).toBeLessThanOrEqual(15);
    expect(findings).toEqual([]);
  });

  test("maxMoves sets the length", () => {
    const longest = (maxMoves) =>
      Math.max(...fc.sample(arbitraryPlan({ maxMoves }), { seed: 3, numRuns: 15 }).map((ops) => ops.length));
    expect(longest(0)).toBe(0);
    expect(longest(3)).toBeLessThan(30);
    expect(longest(200)).toBeGreaterThan(200);
    expect(() => arbitraryPlan({ maxMoves: -1 })).toThrow("maxMoves must be a whole number");
  });
});

describe("arbitraryFaultyPlan", () => {
  test.each(FINDING_KINDS)("gives plans whose one finding is %s", (wanted) => {
    const hasItsFault = fc.property(arbitraryFaultyPlan(wanted), ({ ops, kind, line }) => {
      expect(kind).toBe(wanted);
      expect(findingsOf(ops)).toEqual([{ kind, line }]);
    });
    fc.assert(hasItsFault, { seed: 4, numRuns: 50 });
  });

  test("every way of making a race makes one", () => {
    const races = fc.property(arbitraryFaultyPlan("race", { maxMoves: 0 }), ({ ops, kind, line }) => {
      expect(findingsOf(ops)).toEqual([{ kind, line }]);
    });
    fc.assert(races, { seed: 4, numRuns: 1000 });
  });

  test("takes any kind by default, and no unknown one", () => {
    const plans = fc.sample(arbitraryFaultyPlan(undefined, { maxMoves: 1 }), { seed: 5, numRuns: 200 });
    expect(new Set(plans.map(({ kind }) => kind))).toEqual(new Set(FINDING_KINDS));
    expect(() => arbitraryFaultyPlan("data-race")).toThrow('"data-race" is no kind of finding');
  });
});

test("arbitraryLayout gives packed layouts, with the awkward tensors among them", () => {
  const layouts = fc.sample(arbitraryLayout(), { seed: 6, numRuns: 300 });
  for (const { tensors, align, totalBytes } of layouts) {
    let end = 0;
    for (const { offset, bytes } of tensors) {
      expect(offset).toBe(Math.ceil(end / align) * align);
      end = offset + bytes;
    }
    expect(totalBytes).toBe(end);
  }
  const tensors = layouts.flatMap((layout) => layout.tensors);
  expect(tensors.some(({ bytes }) => bytes === 0)).toBe(true);
  expect(tensors.some(({ bytes }) => bytes > 2 ** 32)).toBe(true);
  expect(tensors.some(({ shape }) => shape.length === 0)).toBe(true);
  expect(tensors.some(({ name }) => name === "layers.0.a_log")).toBe(true);
  expect(layouts.some(({ warnings }) => warnings.length > 0)).toBe(true);
});
