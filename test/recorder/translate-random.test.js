import { expect, test } from "vitest";
import { runPlan } from "../../dist/index.js";
import { correctProgram, wildProgram } from "./translate/random-program.js";

const SEEDS = Number(process.env.MEMTWIN_LOG_SEEDS ?? 120);

function randomOf(seed) {
  let state = Math.imul(seed, 0x9e3779b1);
  return (below) => Math.floor(((state = Math.imul(state, 1664525) + 1013904223) >>> 0) * below * 2 ** -32);
}

/** Omits uninitialized reads: a recorded program stops reporting them after a possible unseen write, unlike a plan. */
const kindsIn = ({ findings, warnings }) =>
  [...findings, ...warnings]
    .flatMap(({ kind, line }) => (kind === "uninitialized-read" ? [] : `${line} ${kind}`))
    .sort();

function forEachSeed(check) {
  for (let seed = 1; seed <= SEEDS; seed++) {
    try {
      check(randomOf(seed));
    } catch (error) {
      error.message = `With the seed ${seed}: ${error.message}`;
      throw error;
    }
  }
}

test("any log gives a valid plan, which has the same findings when it is run", () => {
  const seen = new Set();
  forEachSeed((random) => {
    const report = wildProgram(random, 200).check({ leaks: true });
    expect(kindsIn(runPlan(report.plan, { leaks: true }))).toEqual(kindsIn(report));
    for (const { kind } of report.findings) seen.add(kind);
  });
  expect([...seen]).toEqual(expect.arrayContaining(["race", "stale-graph", "use-after-free", "not-mapped", "leak"]));
});

test("a correct program with one stream has no finding", () => {
  forEachSeed((random) => expect(correctProgram(random, 80).check().findings).toEqual([]));
});
