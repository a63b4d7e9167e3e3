import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { DRIVER_STAND_IN } from "../../dist/recorder/launch/prebuilt.js";
import { reasonsToNeedGpu } from "../../src/cli/check/needs-gpu.js";
import { runCli, temporaryFolder } from "../support/cli.js";
import { checkWithoutGpu, sitesOf } from "../support/no-gpu.js";
import { sarifRun } from "../support/reports.js";
import { standInEnv } from "../support/stand-in/index.js";

const EXAMPLE = "examples/no-gpu/upload.c";
const NO_KERNELS = /Kernels did not run.* their outputs hold old bytes\./;
const folder = mkdtempSync(join(tmpdir(), "memtwin-"));
const [client, upload] = ["client", "upload"].map((name) => join(folder, name));
const matching = (pattern) => expect.stringMatching(pattern);
const check = (...args) => runCli(["check", "--no-gpu", ...args]);

beforeAll(() => {
  execFileSync("cc", ["-g", "test/recorder/command/driver-client.c", DRIVER_STAND_IN, "-o", client]);
  execFileSync("cc", ["-g", "-Wall", "-Wextra", "-Werror", EXAMPLE, "-o", upload, "-ldl"]);
});
afterAll(() => rmSync(folder, { recursive: true }));

describe("the flags", () => {
  test.each([
    ["--no-gpu --devices 0", /--devices takes a whole number from 1 to 64, not "0"/],
    ["--no-gpu --devices 65", /from 1 to 64/],
    ["--no-gpu --capacity lots", /--capacity: .*"lots"/],
    ["--no-gpu --capacity 0", /--capacity: .*at least 1 byte/],
    ["--no-gpu --fail-allocation 0", /--fail-allocation takes a whole number from 1/],
    ["--no-gpu --measure-all", /--measure-all needs a GPU/],
    ["--capacity 1GiB", /--capacity needs --no-gpu/],
    ["--fail-allocation 1", /--fail-allocation needs --no-gpu/],
  ])("%s is refused before the program runs", (flags, message) => {
    const result = runCli(["check", ...flags.split(" "), "echo", "ran"]);
    expect(result).toMatchObject({ status: 2, stdout: "", stderr: matching(message) });
  });

  test.each([
    ["no driver", [], () => ({ MEMTWIN_CUDA_LIBRARY: join(folder, "absent.so") }), /no usable GPU[^]*add --no-gpu/],
    ["too few GPUs", ["--devices", "64"], standInEnv, /--devices asks for 64 GPUs[^]*add --no-gpu/],
  ])("with %s, a plain check suggests --no-gpu", (_, flags, envOf, message) => {
    const result = runCli(["check", ...flags, "echo", "ran"], { env: envOf() });
    expect(result).toMatchObject({ status: 3, stdout: "", stderr: matching(message) });
  });

  test("--devices and --capacity make the machine, whose memory runs out", () => {
    const { stdout } = check("--devices", "3", "--capacity", "6MiB", client, "describe", "allocate");
    expect(stdout).toBe(`3 of ${6 * 2 ** 20}\nstatus 2\n`);
  });

  test("doctor says that it is ready", () => {
    expect(runCli(["doctor"]).stdout).toMatch(/`memtwin check --no-gpu` is ready:\nok +stand-ins/);
  });
});

describe("the environment", () => {
  test("settings left from another run change nothing, and no other library is needed", () => {
    const paths = ["CUDA_INJECTION64_PATH", "MEMTWIN_ADDON", "MEMTWIN_SANITIZER_LIBRARY", "MEMTWIN_PATCHES"];
    const numbers = ["MEMTWIN_DEVICES", "MEMTWIN_CAPACITY", "MEMTWIN_FAIL_ALLOCATION", "CUDA_VISIBLE_DEVICES"];
    const env = Object.fromEntries([...paths.map((name) => [name, client]), ...numbers.map((name) => [name, "2"])]);
    const result = checkWithoutGpu([client, "describe", "allocate"], { env });
    expect(result).toMatchObject({ status: 0, stdout: `1 of ${80 * 2 ** 30}\nstatus 0\n`, stderr: "" });
  });

  test.each(["a b", "a:b", "a;b", "$LIB"])("a TMPDIR named %s works, also for the program's children", (name) => {
    const TMPDIR = join(temporaryFolder(), name);
    mkdirSync(TMPDIR);
    const script = `cd / && "$0" launch && grep -o 'cudart-1.' /proc/self/maps | sort -u; echo "\${LD_LIBRARY_PATH#*:}"`;
    const result = checkWithoutGpu(["sh", "-c", script, client], { env: { TMPDIR, LD_LIBRARY_PATH: "/mine" } });
    expect(result).toMatchObject({ status: 0, stdout: "status 0\ncudart-12\ncudart-13\n/mine\n", stderr: "" });
  });

  test.each([12, 13])("libcudart.so stands for the version that it has on the machine, %i", (major) => {
    const LD_LIBRARY_PATH = temporaryFolder();
    writeFileSync(join(LD_LIBRARY_PATH, `libcudart.so.${major}.1.2`), "");
    symlinkSync(`libcudart.so.${major}.1.2`, join(LD_LIBRARY_PATH, "libcudart.so"));
    const script = 'readlink -f "${LD_LIBRARY_PATH%%:*}/libcudart.so"';
    expect(checkWithoutGpu(["sh", "-c", script], { env: { LD_LIBRARY_PATH } }).stdout).toContain(`cudart-${major}.so`);
  });
});

describe("the report", () => {
  test("the example has a race at its lines, and its fixed form has none", () => {
    const { status, report } = checkWithoutGpu([upload]);
    expect([status, report.findings.map(({ kind }) => kind)]).toEqual([1, ["race"]]);
    for (const site of sitesOf(EXAMPLE, /memset\(|cuMemcpyHtoDAsync/))
      expect(report.findings[0].sites).toContainEqual(matching(`${site}$`));
    expect(checkWithoutGpu([upload, "fixed"])).toMatchObject({
      status: 0,
      stdout: "The batches hold a and b.\n",
      report: { noGpu: true, notes: [matching(NO_KERNELS)], warnings: [] },
    });
  });

  test.each(["text", "json", "sarif", "junit"])(
    "%s says once that kernels did not run, which passes --strict",
    (format) => {
      const { status, stderr } = check("--strict", "--format", format, "sh", "-c", '"$0" launch; "$0" launch', client);
      expect([status, stderr.match(new RegExp(NO_KERNELS.source.replace(".*", ".*?"), "g")).length]).toEqual([0, 1]);
      if (format !== "sarif") return;
      const [invocation] = sarifRun({ stdout: stderr }).invocations;
      expect(invocation).toMatchObject({ executionSuccessful: true, toolExecutionNotifications: [{ level: "note" }] });
    },
  );

  test.each([
    ["launch", true],
    ["allocate", false],
  ])("a program that fails after %s is told of kernels' results: %s", (step, isTold) => {
    const { status, stderr } = check(client, step, "fail");
    expect([status, stderr.includes("A test of a kernel's result cannot pass here")]).toEqual([4, isTold]);
  });

  test("a refused call after a kernel is told of kernels' sizes", () => {
    const isTold = (...steps) => check(client, ...steps).stderr.includes("a size that a kernel computes");
    expect([isTold("launch", "allocate-none"), isTold("allocate-none"), isTold("launch")]).toEqual([
      true,
      false,
      false,
    ]);
  });

  test("a program that makes no call is no success", () => {
    expect(check("true")).toMatchObject({ status: 2, stderr: matching(/Nothing was checked.*the stand-ins did not/) });
  });
});

test.each([
  [1, 0, "status 2\n", { failedOnPurpose: 1, allocations: 1, findings: [] }, /^Allocation 1 was failed on purpose/],
  [2, 1, "status 2\n", { failedOnPurpose: 1, findings: [{ kind: "leak" }] }, /^Allocation 2 was failed on purpose/],
  [3, 0, "status 0\n", { failedOnPurpose: 0, allocations: 2 }, /no process made 3 allocations. The most was 2/],
])("--fail-allocation %i", (nth, status, stdout, fields, note) => {
  const result = checkWithoutGpu([client, "allocate"], { flags: ["--leaks", "--fail-allocation", `${nth}`] });
  expect(result).toMatchObject({
    status,
    stdout,
    report: { ...fields, notes: [matching(NO_KERNELS), matching(note)] },
  });
});

describe("a program that needs a GPU", () => {
  test.each([
    ["table fail", 3],
    ["allocate table", 3],
    ["free-twice table", 1],
  ])("%s exits with %i", (steps, status) => {
    const stderr = matching(/client has CUDA's static runtime.*-cudart shared.*CUDA_RUNTIME_LIBRARY to Shared/);
    expect(check(client, ...steps.split(" "))).toMatchObject({ status, stderr });
  });

  test.each([
    [["/env/libcudart.so.12", "/env/torch/lib/libc10_cuda.so"], /uses PyTorch, which needs a GPU/],
    [["/lib/libcublasLt.so.13"], /uses cuBLAS, which needs a GPU/],
    [["/env/cuda/bindings/_bindings/cyruntime.so"], /only the driver API works/],
    [["/lib/libcudart-d0da41ae.so.12"], /loaded NVIDIA's own runtime, \/lib\/libcudart-/],
    [["/torch/libcublas/libengine.so"], /libengine\.so has CUDA's static runtime/],
  ])("the reason for %j", (paths, reason) => expect(reasonsToNeedGpu(paths)).toEqual([matching(reason)]));

  test("NVIDIA's compilers need none", () =>
    expect(reasonsToNeedGpu(["/lib/libnvrtc.so.13", "/lib/libnvrtc-b51b459d.so.12", "libnvJitLink.so"])).toEqual([]));
});
