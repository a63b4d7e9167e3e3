// `memtwin check` on the programs of test/programs. PYTHON names the interpreter, if that is not python3.
import { mkdtempSync, rmSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, test, vi } from "vitest";
import {
  buildCudaProgram,
  commandOf,
  CUDA_CASES,
  formsOf,
  problemsInRun,
  PYTHON,
  PYTHON_CASES,
  runChecked,
  runCommand,
  runnablePythonCases,
} from "../support/programs.js";

const CUDA_TIMEOUT = 30_000;
const PYTHON_TIMEOUT = 150_000;

vi.setConfig({ maxConcurrency: Math.min(12, availableParallelism()), testTimeout: 2 * PYTHON_TIMEOUT + 10_000 });

const folder = mkdtempSync(join(tmpdir(), "memtwin-programs-"));
afterAll(() => rmSync(folder, { recursive: true, force: true }));

const runnable = runnablePythonCases();
const titleOf = ({ name, finding }, fixed) => `${name}: ${fixed ? "no finding" : finding}`;
const checksumIn = ({ stdout }) => Number(/^checksum (\S+)$/m.exec(stdout)?.[1]);

async function expectVerdict(expect, one, { fixed, cudaProgram, timeout }) {
  const reportPath = join(folder, `${one.name}.${fixed}.json`);
  const result = await runChecked(commandOf(one, { fixed, cudaProgram }), { reportPath, timeout });
  const warnings = (result.report?.warnings ?? []).map(({ kind, message }) => `${kind}: ${message}`);
  expect(problemsInRun(one, fixed, result), [result.stderr.slice(-2000), ...warnings].join("\n")).toEqual([]);
  return result;
}

describe("CUDA", () => {
  let cudaProgram;
  beforeAll(async () => void (cudaProgram = await buildCudaProgram(folder)));

  test("the program lists the cases that were read from its sources", async ({ expect }) => {
    const { stdout } = await runCommand([cudaProgram]);
    const listed = CUDA_CASES.filter((one) => one.endsNormally).map(({ name, finding }) => `${name} ${finding}`);
    expect(stdout.trim().split("\n").sort()).toEqual(listed.sort());
  });

  for (const one of CUDA_CASES)
    for (const fixed of formsOf(one))
      test.concurrent(titleOf(one, fixed), ({ expect }) =>
        expectVerdict(expect, one, { fixed, cudaProgram, timeout: CUDA_TIMEOUT }),
      );
});

describe("Python", () => {
  for (const one of PYTHON_CASES.filter(({ isWorkload }) => !isWorkload))
    for (const fixed of formsOf(one))
      test
        .runIf(runnable.includes(one))
        .concurrent(titleOf(one, fixed), ({ expect }) =>
          expectVerdict(expect, one, { fixed, timeout: PYTHON_TIMEOUT }),
        );

  const hasTorch = runnable.some(({ modules }) => modules.includes("torch"));
  test.runIf(hasTorch).concurrent("the example's prefetcher needs record_stream", async ({ expect }) => {
    const options = { reportPath: join(folder, "example.json"), timeout: PYTHON_TIMEOUT };
    const { status, stderr, report } = await runChecked([PYTHON, "examples/check/prefetch.py"], options);
    expect(status, stderr).toBe(1);
    expect(report.findings).toContainEqual(
      expect.objectContaining({ kind: "race", fix: expect.stringContaining("record_stream") }),
    );
  });
});

describe("workloads", () => {
  for (const one of PYTHON_CASES.filter(({ isWorkload }) => isWorkload))
    test.runIf(runnable.includes(one)).concurrent(`${titleOf(one, true)}, and the same result`, async ({ expect }) => {
      const options = { fixed: true, timeout: PYTHON_TIMEOUT };
      const alone = await runCommand(commandOf(one, options), options);
      expect(alone.status, `It fails with no memtwin too:\n${alone.stderr}`).toBe(0);
      const checked = await expectVerdict(expect, one, options);
      // Atomic sums, and kernels chosen by benchmarking, make any two runs differ a little.
      expect(Math.abs(checksumIn(checked) / checksumIn(alone) - 1)).toBeLessThan(0.01);
    });
});
