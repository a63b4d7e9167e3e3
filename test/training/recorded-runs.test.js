import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { describe, expect, test } from "vitest";
import { trainingLines } from "../../src/cli/reports/training.js";
import { readSnapshot } from "../../src/formats/index.js";
import { replaySnapshot } from "../../src/index.js";
import { runCli } from "../support/cli.js";
import { MIB, sum } from "../support/snapshots.js";
import { readTrace, TRACE_NAMES } from "../support/traces.js";

const pathOf = (name) => fileURLToPath(new URL(`../fixtures/${name}`, import.meta.url));
const readRun = (name) => readSnapshot(readFileSync(pathOf(`pytorch-steps/${name}.pickle.gz`)));
const truthOf = (name) => JSON.parse(readFileSync(pathOf(`${name}.json`), "utf8"));
const reportOf = (snapshot, options) => replaySnapshot(snapshot, options).report;
const textOf = (report) => [...trainingLines({ devices: [], ...report })].join("\n");

/** As if it had been recorded with less, or had ended sooner. */
function reduced(snapshot, { stacks = true, annotations = true, events: eventCount } = {}) {
  const devices = snapshot.devices.map((trace) => {
    const events = Object.fromEntries(
      Object.entries(trace.events).map(([name, all]) => [name, all.slice(0, eventCount)]),
    );
    if (!stacks) events.stack.fill(-1);
    const segments = trace.segments.map((segment) => ({
      ...segment,
      blocks: eventCount ? [] : segment.blocks.map((block) => (stacks ? block : { ...block, stack: -1 })),
    }));
    return { ...trace, events, segments, annotations: annotations && !eventCount ? trace.annotations : [] };
  });
  return { ...snapshot, devices };
}

function expectWithin(share, found, truth) {
  expect(Math.abs(found - truth)).toBeLessThanOrEqual(share * truth);
}

/** Each with its leak, the phase of its peak, and whether all its gradients are live then. */
const RUNS = [
  ["gpt2.late3.steps6.leak-output", 3 * MIB, "backward", false],
  ["gpt2.steps8.leak-loss", 4, "backward", false],
  ["gpt2.zeros", 0, "backward", true],
  ["llama.batch4.amp.checkpoint", 0, "backward", false],
  ["llama.frozen.optimizer-fused", 0, "backward", false],
  ["llama.steps8.varying.optimizer-none.stacks-none", 0, "forward", true],
  ["mlp.stacks-all", 0, "optimizer", true],
  ["vit.steps8.optimizer-none.leak-output", 3 * MIB, "forward", true],
];

describe.each(RUNS)("%s", async (name, leakBytes, peakPhase, hasGradients) => {
  const [snapshot, truth] = [await readRun(name), truthOf(`pytorch-steps/${name}`)];

  test.each([
    ["as recorded", {}],
    ["with no stacks and no annotations", { stacks: false, annotations: false }],
  ])("agrees with the program's own figures, %s", (_, recording) => {
    const report = reportOf(reduced(snapshot, recording));
    expect(report).toMatchObject({ steps: truth.steps, peakPhase, growthVerdict: leakBytes ? "growing" : "steady" });
    expect(report.growth.map(({ bytesPerStep }) => bytesPerStep)).toEqual(leakBytes ? [leakBytes] : []);
    const parts = report.categoriesAtPeak;
    expect(sum(Object.values(parts))).toBe(truth.peakRequestedBytes);
    expectWithin(0.001, parts.parameterBytes, truth.parameterBytes);
    expectWithin(0.001, parts.optimizerBytes, truth.optimizerBytes);
    // The other peaks come as the backward pass starts.
    expect(parts.gradientBytes).toBe(hasGradients ? truth.gradientBytes : 0);
  });
});

test.each(["mlp", "profiled"])("a profiler's trace (%s) has its parameters and state told", async (name) => {
  const snapshot = await readSnapshot(readFileSync(pathOf(`pytorch-profiler/${name}.trace.json.gz`)));
  const { categoriesAtPeak, peakRequestedBytes } = reportOf(snapshot);
  // The second is the model of text-leak, whose snapshot has each parameter's stack.
  const { parameterBytes } =
    name === "mlp" ? truthOf("pytorch-profiler/mlp") : reportOf(await readRun("text-leak")).categoriesAtPeak;
  expectWithin(0.01, categoriesAtPeak.parameterBytes, parameterBytes);
  expectWithin(0.01, categoriesAtPeak.optimizerBytes, 2 * parameterBytes);
  expect(sum(Object.values(categoriesAtPeak))).toBe(peakRequestedBytes);
});

const STEPS = { encoder: 4, "gpt2-train": 5, "late-start": 3, "llama-train": 10, "resnet-train": 6, streams: 60 };

test.each(TRACE_NAMES.filter((name) => !name.includes(".")))(
  "%s has its steps, or none, and no growth",
  async (name) => {
    const steps = STEPS[name] ?? 0;
    expect(reportOf(await readTrace(name))).toMatchObject({
      steps,
      growth: [],
      growthVerdict: steps ? "steady" : "unknown",
    });
  },
);

test("with no stacks, a run that ends in its first forward pass has no steps", async () => {
  const snapshot = await readRun("gpt2.zeros");
  for (const events of [250, 300, 340]) {
    expect(reportOf(reduced(snapshot, { stacks: false, events }))).toMatchObject({ steps: 0, growth: [] });
  }
});

test("the parts add up where a what-if runs out of memory, and the step is the one that did", async () => {
  const snapshot = await readRun("text-leak");
  const report = reportOf(snapshot, { capacity: 1200 * MIB });
  expect(report.ooms).toBeGreaterThan(0);
  expect(sum(Object.values(report.categoriesAtPeak))).toBe(report.peakRequestedBytes);
  expect(report.runsOutAtStep).toBeLessThanOrEqual(2);
  expect(textOf(report)).toContain(`Memory runs out in step ${report.runsOutAtStep}.`);
});

describe("the report", () => {
  test("names a leak's site, its rate and the step that fills the capacity", () => {
    const replay = (...flags) => runCli(["replay", pathOf("pytorch-steps/text-leak.pickle.gz"), ...flags]).stdout;
    const { peakAllocatedBytes, leakBytesPerStep, steps } = truthOf("pytorch-steps/text-leak");
    expect(JSON.parse(replay("--json"))).toMatchObject({
      steps,
      growth: [{ site: expect.stringContaining("remember"), bytesPerStep: leakBytesPerStep }],
    });
    const text = replay("--capacity", "24GiB");
    const step = steps + Math.ceil((24 * 1024 * MIB - peakAllocatedBytes) / leakBytesPerStep);
    expect(text).toMatch(/Growth over 8 steps, marked by "Optimizer.step#AdamW.step"\n +4 MiB a step +\S+ remember\n/);
    expect(text).toContain(`fill the capacity in step ${step.toLocaleString("en-US")}.`);
    expect(text).toMatch(
      /\(inferred .*\n.* parameters and buffers\n.* optimizer state\n(?:.*\n)+ {2}It falls in a backward pass/,
    );
  });

  test("says that nothing grows only where it can tell", async () => {
    const snapshot = await readRun("gpt2.zeros");
    expect(textOf(reportOf(snapshot))).toContain("Nothing grows");
    const short = textOf(reportOf(reduced(snapshot, { events: 2500 })));
    expect(short).toMatch(/2 steps, found by repetition\n {2}Too few steps to tell/);
    expect(textOf(reportOf(await readTrace("churn")))).toMatch(/^\nGrowth: not known\. No steps were found/);
  });

  test("keeps a name from the file from acting on the terminal", async () => {
    const report = reportOf(await readRun("text-leak"));
    const growth = [{ ...report.growth[0], site: "a\u001b[2J" }];
    expect(textOf({ ...report, growth, stepAnnotation: "b\u001b[2J" })).not.toContain("\u001b[2J");
  });
});
