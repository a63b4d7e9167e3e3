// Clients in three languages, none of which knows how the stand-ins work inside.
import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { temporaryFolder } from "../support/cli.js";
import { checkWithoutGpu, sitesOf } from "../support/no-gpu.js";
import { cargo, nvcc, nvcc12, pythonWithBindings, toolkitOf } from "./support/tools.js";

const CLIENTS = "test/no-gpu/clients";
const matching = (pattern) => expect.stringMatching(pattern);

function expectOneRace({ status, report }, sites) {
  expect([status, report.findings.map(({ kind }) => kind)]).toEqual([1, ["race"]]);
  expect(report.findings[0].sites.map((site) => basename(site))).toEqual(expect.arrayContaining(sites));
}

describe.skipIf(!pythonWithBindings())("cuda-bindings", () => {
  const script = `${CLIENTS}/bindings.py`;

  test("its driver API gets bytes and errors, and the fixed form is clean", () => {
    const stdout = "same bytes: True\nCUDA_ERROR_OUT_OF_MEMORY\n";
    const report = { findings: [], errors: [], processes: [{ launches: 1 }] };
    expect(checkWithoutGpu([pythonWithBindings(), script, "fixed"])).toMatchObject({ status: 0, stdout, report });
  });

  test("a kernel from PTX races with a fill, at Python's lines", () => {
    expectOneRace(checkWithoutGpu([pythonWithBindings(), script]), sitesOf(script, /# here$/));
  });

  test("its runtime API is told to use the driver's", () => {
    const result = checkWithoutGpu([
      pythonWithBindings(),
      "-c",
      "from cuda.bindings import runtime; runtime.cudaMalloc(4)",
    ]);
    expect(result).toMatchObject({ status: 3, stderr: matching(/only the driver API works/) });
  });
});

test("openGpu() gets its bytes back", () => {
  const result = checkWithoutGpu([process.execPath, `${CLIENTS}/open-gpu.js`], { flags: ["--devices", "2"] });
  const warnings = [{ message: matching(/memtwin\.node has no debug information/) }];
  expect(result, result.stderr).toMatchObject({ status: 0, report: { findings: [], warnings, errors: [] } });
  const filled = [1, -7, -7, 4];
  const replays = [1.5, -1.5, 2.5, -2.5];
  expect(JSON.parse(result.stdout)).toEqual({
    ordinal: 1,
    device: filled,
    managed: filled,
    async: filled,
    replays,
    leaks: [],
  });
});

describe.skipIf(!cargo())("the Rust example, under cargo test", () => {
  let cwd, env;
  const cargoTest = (args, more) =>
    checkWithoutGpu([cargo(), "test", "--offline", ...args], { cwd, env: { ...env, ...more } });

  beforeAll(() => {
    cwd = mkdtempSync(join(tmpdir(), "memtwin-"));
    env = { PATH: `${process.env.PATH}:${dirname(cargo())}`, CARGO_TARGET_DIR: join(cwd, "target") };
    cpSync("examples/no-gpu/rust", cwd, { recursive: true });
    cpSync(`${CLIENTS}/every_symbol.rs`, join(cwd, "tests/every_symbol.rs"));
  });
  afterAll(() => rmSync(cwd, { recursive: true }));

  test("is built, passes, and has no finding", () => {
    const result = cargoTest(["--test", "streams"]);
    expect(result).toMatchObject({ status: 0, stdout: matching(/3 passed/), report: { findings: [], errors: [] } });
  });

  test("its ignored test has a race at Rust's lines", () => {
    const sites = sitesOf(join(cwd, "src/lib.rs"), /cuMemsetD8Async|cuMemcpyDtoHAsync/);
    expectOneRace(cargoTest(["--test", "streams", "--", "--ignored"]), sites);
  });

  test.skipIf(!nvcc12())("each symbol of NVIDIA's stub library resolves", () => {
    const stub = join(toolkitOf(nvcc12()), "lib/stubs/libcuda.so");
    const symbols = execFileSync("nm", ["-D", "--defined-only", stub], { encoding: "utf8" }).match(/\bcu[A-Z]\w+/g);
    expect(symbols.length).toBeGreaterThan(500);
    expect(cargoTest(["--test", "every_symbol"], { SYMBOLS: symbols.join(" ") }).stdout).toMatch(/1 passed; 0 failed/);
  });

  test("the manual shows its CI job", () => {
    const job = readFileSync(join(cwd, ".github/workflows/memtwin.yml"), "utf8");
    expect(readFileSync("docs/no-gpu.md", "utf8")).toContain(job);
  });
});

describe.skipIf(!nvcc())("a program that nvcc built", () => {
  function built(...flags) {
    const program = join(temporaryFolder(), "one-kernel");
    execFileSync(nvcc(), ["-g", ...flags, `${CLIENTS}/one-kernel.cu`, "-o", program]);
    return program;
  }

  test("is told to leave the static runtime", () => {
    const stderr = matching(/one-kernel has CUDA's static runtime.*-cudart shared/);
    expect(checkWithoutGpu([built()])).toMatchObject({ status: 3, stderr });
  });

  test("runs with the shared one, though its RPATH leads to NVIDIA's", () => {
    const rpath = `--disable-new-dtags,-rpath,${join(toolkitOf(nvcc()), "lib")}`;
    expect(checkWithoutGpu([built("-cudart", "shared", "-Xlinker", rpath)])).toMatchObject({
      status: 0,
      report: { findings: [], warnings: [], errors: [] },
    });
  });
});
