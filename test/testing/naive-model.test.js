import { describe, expect, test } from "vitest";
import { parsePlan, runPlan } from "../../src/index.js";
import { checkAgainstModel, modelOf } from "../../src/testing/fuzz/against-model.js";
import { planOf } from "../../src/testing/plans/numbering.js";
import { CASES, expectReportToMatch } from "../support/cases.js";
import { FUZZ_CORPUS } from "../support/fuzz-corpus.js";
import { capture, endCapture, launch, record, wait } from "../support/plans.js";

test.each(FUZZ_CORPUS)("$name", ({ text, plan, findings }) => {
  expect(runPlan(text, { leaks: true }).findings).toMatchObject(findings);
  expect(checkAgainstModel(plan).mismatch).toBeUndefined();
});

describe("the model by itself", () => {
  const isSmall = ({ steps }) =>
    steps.length < 2000 && steps.every(({ op }) => [op.bytes ?? 0].flat().every((bytes) => bytes <= 2 ** 20));

  test("gives the known answers", () => {
    const small = CASES.filter(({ name }) => /^(hazards|mixed)/.test(name)).filter((each) =>
      isSmall(parsePlan(each.text())),
    );
    expect(small.length).toBeGreaterThan(30);
    for (const each of small) {
      const model = modelOf(parsePlan(each.text()));
      const findings = model.finish().filter(({ kind }) => kind !== "leak");
      expectReportToMatch({ findings, results: model.results }, each.expected());
    }
  });

  test("refuses what is too large for it, and calls that no mismatch", () => {
    for (const op of [
      { op: "fill", to: "a", value: 1 },
      { op: "write", to: "a", seed: 1 },
      { op: "kernel", writes: ["a"] },
    ]) {
      const large = planOf([{ op: "alloc", id: "a", bytes: 2 ** 36 }, op]);
      expect(checkAgainstModel(large)).toEqual({ refusal: expect.stringContaining("no buffer over 16") });
    }
    const long = Array(20_001).fill({ op: "sync" });
    expect(checkAgainstModel(planOf(long))).toEqual({ refusal: expect.stringContaining("20,000 ops") });
  });
});

// This plan is not in the corpus, whose plans must also run on a single real GPU.
test("a graph's memory takes room on the GPU of the stream that allocates it", () => {
  const ops = [
    { op: "gpu", id: "small", capacity: 4 },
    { op: "stream", id: "side", context: "small" },
    ...[capture(), record("fork"), wait("fork", "side")],
    { op: "alloc", id: "a", bytes: 56, kind: "async", stream: "side" },
    ...[record("join", "side"), wait("join"), endCapture("g"), launch("g")],
  ];
  expect(runPlan(ops).findings).toMatchObject([{ kind: "out-of-memory", line: 11 }]);
  expect(checkAgainstModel(planOf(ops)).mismatch).toBeUndefined();
});
