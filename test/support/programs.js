// The cases of test/programs: what each must give, and how to run it, alone or under `memtwin check`.
import { execFile, spawn, spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

const CLI_PATH = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
const CUDA_FOLDER = fileURLToPath(new URL("../programs/cuda", import.meta.url));
const PYTHON_FOLDER = fileURLToPath(new URL("../programs/python", import.meta.url));
export const PYTHON = process.env.PYTHON ?? "python3";

const CUDA_CASE = /^(?:CASE|ENDING)\((?<name>\w+), "(?<finding>[\w-]+)"(?:, (?<exitCode>\d+))?\) \{\n[^]*?^\}/gm;
const PYTHON_CASE = /^@(?:case\("(?<finding>[\w-]+)"\)|workload)\ndef (?<name>\w+)\(.*\n(?: .*\n|\n)*/gm;
const PYTHON_IMPORT = /^ *(?:from ([\w.]+) import|import ([\w.]+))/gm;
const MARK = /(?:\/\/|#) here$/;

/**
 * @typedef {object} Case
 * @property {string} name
 * @property {string} path Its source file.
 * @property {string} finding The kind that its faulty form gives, or "none" if it has no faulty form.
 * @property {string[]} sites The marked lines, as `file:line` with no folder.
 * @property {string[]} modules What Python must be able to import.
 * @property {boolean} isWorkload Whether it prints a checksum.
 * @property {boolean} endsNormally Whether it is in its program's list, and prints "done".
 * @property {number} fixedExitCode What `check` exits with for its fixed form.
 */

/** @returns {Case[]} */
function casesOf(path, pattern) {
  const source = readFileSync(path, "utf8");
  const modules = [...source.matchAll(PYTHON_IMPORT)].map(([, from, whole]) => from ?? whole);
  return [...source.matchAll(pattern)].map(({ 0: text, index, groups: { name, finding, exitCode } }) => {
    const firstLine = source.slice(0, index).split("\n").length;
    const marked = text.split("\n").flatMap((line, offset) => (MARK.test(line) ? [firstLine + offset] : []));
    return {
      name,
      path,
      finding: finding ?? "none",
      sites: marked.map((line) => `${basename(path)}:${line}`),
      modules,
      isWorkload: finding === undefined,
      endsNormally: exitCode === undefined,
      fixedExitCode: Number(exitCode ?? 0),
    };
  });
}

const casesIn = (folder, pattern) =>
  readdirSync(folder)
    .filter((file) => file.includes("-faults."))
    .flatMap((file) => casesOf(join(folder, file), pattern));

// They are read from the sources, so listing them needs no compiler and no Python.
export const CUDA_CASES = casesIn(CUDA_FOLDER, CUDA_CASE);
export const PYTHON_CASES = casesIn(PYTHON_FOLDER, PYTHON_CASE);

/** The values of `fixed` that a case is worth running with. */
export const formsOf = ({ finding }) => (finding === "none" ? [true] : [false, true]);

/** Those of these cases whose packages are installed. It imports none of them. */
export function runnablePythonCases(cases = PYTHON_CASES) {
  const packageOf = (module) => module.split(".")[0];
  const packages = new Set(cases.flatMap(({ modules }) => modules.map(packageOf)));
  const script = "import sys, importlib.util as util; print(*filter(util.find_spec, sys.argv[1:]))";
  const { stdout } = spawnSync(PYTHON, ["-c", script, ...packages], { cwd: PYTHON_FOLDER, encoding: "utf8" });
  const found = (stdout ?? "").trim().split(" ");
  return cases.filter(({ modules }) => modules.every((module) => found.includes(packageOf(module))));
}

/** Builds all CUDA cases into one program in `folder`, and gives its path. It needs nvcc 13. */
export async function buildCudaProgram(folder, { nvcc = "nvcc", flags = [] } = {}) {
  const program = join(folder, "all-faults");
  const source = join(CUDA_FOLDER, "all-faults.cu");
  await promisify(execFile)(nvcc, ["-arch=sm_90", "-lineinfo", "-g", ...flags, source, "-o", program]);
  return program;
}

/** The words that run one form of a case. */
export function commandOf({ name, path }, { fixed, cudaProgram }) {
  return [...(path.endsWith(".cu") ? [cudaProgram] : [PYTHON, "-B", path]), name, ...(fixed ? ["fixed"] : [])];
}

/** Runs a command to its end. At the timeout it kills the process group that it made for it, children and all. */
export function runCommand([program, ...args], { timeout = 60_000, env } = {}) {
  const child = spawn(program, args, {
    detached: true,
    stdio: ["ignore", "pipe", "pipe"],
    env: { ...process.env, ...env },
  });
  const result = { stdout: "", stderr: "", timedOut: false };
  for (const name of ["stdout", "stderr"]) child[name].setEncoding("utf8").on("data", (text) => (result[name] += text));
  const timer = setTimeout(() => {
    result.timedOut = true;
    process.kill(-child.pid, "SIGKILL");
  }, timeout);
  return new Promise((resolve, reject) => {
    child.on("error", reject);
    child.on("close", (status, signal) => resolve({ ...result, status, signal }));
  }).finally(() => clearTimeout(timer));
}

/** Runs a command under `memtwin check`, with more `flags` if given. `report` is undefined if none was written. */
export async function runChecked(command, { reportPath, flags = [], ...options }) {
  const check = [process.execPath, CLI_PATH, "check", "--json", "--report", reportPath, ...flags];
  const result = await runCommand([...check, "--", ...command], options);
  const text = existsSync(reportPath) ? readFileSync(reportPath, "utf8") : "";
  return { ...result, report: text === "" ? undefined : JSON.parse(text) };
}

/** A fault that can only be guessed at must give a warning, and no finding. */
const isGuess = (kind) => kind.startsWith("possible-");

/** How a report differs from what this form of the case must give, in sentences. Warnings are always allowed. */
export function problemsInReport({ finding, sites }, fixed, { findings, warnings }) {
  if (fixed) return findings.map(({ kind, message }) => `A false ${kind}: ${message}`);
  const others = findings.filter(({ kind }) => kind !== finding).map(({ kind, message }) => `Also ${kind}: ${message}`);
  if (isGuess(finding) && others.length > 0) return others;
  const named = [...findings, ...warnings]
    .filter(({ kind }) => kind === finding)
    .map((one) => one.sites.map((site) => basename(site)));
  if (named.length === 0) return [`The ${finding} was missed.`, ...others];
  if (named.some((seen) => sites.every((site) => seen.includes(site)))) return [];
  return [`No ${finding} names ${sites.join(" and ")}. They name: ${named.join("; ")}`];
}

/** The same for a result of `runChecked`, with how the program and the command ended. */
export function problemsInRun(one, fixed, { status, stdout, timedOut, report }) {
  if (timedOut) return ["It timed out."];
  if (!report) return [`It exited with ${status} and wrote no report.`];
  const exitCode = fixed || isGuess(one.finding) ? one.fixedExitCode : 1;
  return [
    ...(one.endsNormally && !/^done$/m.test(stdout) ? ["The program did not reach its end."] : []),
    ...problemsInReport(one, fixed, report),
    ...(status === exitCode ? [] : [`It exited with ${status}, and not ${exitCode}.`]),
  ];
}
