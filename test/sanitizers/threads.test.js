// Eight threads call the stand-ins at once, under `check --no-gpu`, in a program that is built with a sanitizer.
import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { DRIVER_STAND_IN, PREBUILT_FOLDER } from "../../dist/recorder/launch/prebuilt.js";
import { compileAddon, packageRoot } from "../../scripts/build/compile-addon.js";
import { nvcc } from "../no-gpu/support/tools.js";
import { programPath } from "./run-program.js";

const SANITIZED = ["recorder", "cuda", "cudart-13"].map((name) => `libmemtwin-${name}.so`);

// The test set-up sets these for Node. They would break the compilers and ThreadSanitizer.
delete process.env.LD_PRELOAD;
delete process.env.ASAN_OPTIONS;

describe.skipIf(!nvcc()).each([
  { sanitize: "address,undefined", build: "sanitized", mistake: "overrun", complaint: /heap-buffer-overflow/ },
  { sanitize: "thread", build: "thread-sanitized", mistake: "race", complaint: /ThreadSanitizer: data race/ },
])("with -fsanitize=$sanitize", ({ sanitize, build, mistake, complaint }) => {
  let copy, program;

  function check(root, ...args) {
    const command = [join(root, "dist/cli/main.js"), "check", "--no-gpu", "--devices", "2", "--json", "--report", "-"];
    return spawnSync(process.execPath, [...command, program, ...args], { encoding: "utf8", timeout: 120_000 });
  }

  function expectClean({ status, stdout, stderr }) {
    expect(stderr.replace(/^memtwin: checking .*\n/gm, "")).toBe("");
    expect(stdout).toMatch(/^done\n/);
    const report = JSON.parse(stdout.slice("done\n".length));
    expect({ status, ...report }).toMatchObject({ status: 0, findings: [], errors: [] });
    // With so many threads at work, the recorder stops watching some of the host's accesses, says so, and guesses.
    expect(report.warnings.filter(({ kind }) => !["recorder-trouble", "possible-race"].includes(kind))).toEqual([]);
    expect(report.processes[0].calls).toBeGreaterThan(3000);
  }

  // A copy of the package, with the sanitized libraries in place of its own.
  beforeAll(() => {
    const built = dirname(compileAddon({ out: `${packageRoot}build/${build}`, sanitize }));
    const prebuilds = relative(packageRoot, PREBUILT_FOLDER);
    copy = mkdtempSync(`${packageRoot}build/package-`);
    for (const path of ["package.json", "dist", prebuilds])
      cpSync(packageRoot + path, join(copy, path), { recursive: true });
    for (const name of SANITIZED) cpSync(join(built, name), join(copy, prebuilds, name));
    program = join(copy, "threads");
    const flags = sanitize.split(",").flatMap((each) => ["-Xcompiler", `-fsanitize=${each}`]);
    const link = ["-cudart", "shared", DRIVER_STAND_IN, "-o", program];
    execFileSync(nvcc(), ["-std=c++17", "-g", ...flags, programPath("threads/main.cu"), ...link]);
  }, 600_000);
  afterAll(() => copy && rmSync(copy, { recursive: true }));

  test("the sanitized driver, runtime and recorder are clean", () => expectClean(check(copy)));

  test("the sanitizer does watch them", () => expect(check(copy, mistake).stderr).toMatch(complaint));

  test("the shipped libraries work in such a program", () => expectClean(check(packageRoot)));
});
