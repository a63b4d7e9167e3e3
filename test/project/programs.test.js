// The GPU tests of `check` depend on parsing test/programs correctly, which can be tested with no GPU.
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { expect, test } from "vitest";
import { CUDA_CASES, problemsInRun, PYTHON_CASES, runCommand, runnablePythonCases } from "../support/programs.js";

const CASES = [...CUDA_CASES, ...PYTHON_CASES];
const SOURCES = [...new Set(CASES.map(({ path }) => path))].map((path) => readFileSync(path, "utf8")).join("");

test("every case and every mark is read, and names are unique", () => {
  expect(new Set(CASES.map(({ name }) => name)).size).toBe(SOURCES.match(/^(CASE|ENDING|@case|@workload)\b/gm).length);
  expect(CASES.flatMap(({ sites }) => sites)).toHaveLength(SOURCES.match(/(\/\/|#) here$/gm).length);
});

test("a case marks lines if and only if it has a fault", () => {
  expect(CASES.filter(({ finding, sites }) => (finding === "none") !== (sites.length === 0))).toEqual([]);
});

test("the one CUDA program has every file", () => {
  const main = readFileSync("test/programs/cuda/all-faults.cu", "utf8");
  expect(CUDA_CASES.filter(({ path }) => !main.includes(`"${basename(path)}"`))).toEqual([]);
});

test("a case whose package is missing is left out", () => {
  const cases = [{ modules: ["os.path", "harness"] }, { modules: ["os", "no_such_package"] }];
  expect(runnablePythonCases(cases)).toEqual([cases[0]]);
});

test("a run is judged by its kinds, its sites, its end and its exit code", () => {
  const one = CUDA_CASES.find(({ name }) => name === "missing_wait");
  const race = { kind: "race", message: "m", sites: one.sites.map((site) => `/some/folder/${site}`) };
  const judge = (fixed, findings, rest) =>
    problemsInRun(one, fixed, {
      status: fixed ? 0 : 1,
      stdout: "done\n",
      report: { findings, warnings: [] },
      ...rest,
    }).join();
  expect([judge(false, [race]), judge(true, [])]).toEqual(["", ""]);
  expect(judge(false, [])).toMatch(/missed/);
  expect(judge(false, [{ ...race, sites: race.sites.slice(1) }])).toMatch(/No race names/);
  expect(judge(true, [race])).toMatch(/false race/);
  expect(judge(false, [race], { stdout: "" })).toMatch(/did not reach its end/);
  expect(judge(true, [], { status: 4 })).toMatch(/exited with 4/);
});

test("a command that hangs is ended with its children", async () => {
  expect(await runCommand(["sh", "-c", "sleep 100 & wait"], { timeout: 100 })).toMatchObject({ timedOut: true });
});
