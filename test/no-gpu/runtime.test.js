// The stand-ins for libcudart, under programs that nvcc 12 and nvcc 13 built.
import { execFile, execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { checkWithoutGpu } from "../support/no-gpu.js";
import { buildRawCalls, RUNTIME_FILES, transcriptOf } from "../support/raw-calls.js";
import { nvcc, nvcc12, toolkitOf } from "./support/tools.js";

const PROGRAMS = "test/no-gpu/runtime";
const CLEAN = { status: 0, report: { findings: [], errors: [] } };

const outputOf = (program, ...args) => execFileSync(program, args, { encoding: "utf8" });
const exportsOf = (library) => outputOf("nm", "-D", "--defined-only", library).match(/(?<= [^A] )\S+/g);

let folder;
beforeAll(() => {
  folder = mkdtempSync(join(tmpdir(), "memtwin-"));
  execFileSync("cc", [`${PROGRAMS}/by-name.c`, "-ldl", "-o", join(folder, "by-name")]);
});
afterAll(() => rmSync(folder, { recursive: true }));

describe.each([
  [12, nvcc12()],
  [13, nvcc()],
])("CUDA %i", (major, compiler) => {
  const library = `prebuilds/linux-x64/libmemtwin-cudart-${major}.so`;
  const soname = `libcudart.so.${major}`;

  test("brings no library but the C one into a process, and no names but the runtime's", () => {
    const needed = outputOf("readelf", "-d", library).match(/(?<=Shared library: \[)\w+/g);
    expect(needed.filter((name) => !["libc", "libdl", "libpthread"].includes(name))).toEqual([]);
    expect(exportsOf(library).filter((name) => !/^(__)?cuda/.test(name))).toEqual([]);
  });

  test("is found by its name, and finds the driver, though LD_LIBRARY_PATH was overwritten", () => {
    const result = checkWithoutGpu(["env", "LD_LIBRARY_PATH=", join(folder, "by-name"), soname]);
    expect(result).toMatchObject({ ...CLEAN, stdout: `${major} 0\n` });
  });

  describe.skipIf(!compiler)("with its toolkit", () => {
    const built = (name) => join(folder, `${name}-${major}`);

    beforeAll(async () => {
      const common = ["-std=c++17", "-w", "-cudart", "shared"];
      const build = (name, ...args) => promisify(execFile)(compiler, [...common, ...args, "-o", built(name)]);
      const program = ["-arch=sm_80", "-rdc=true", `${PROGRAMS}/program.cu`, `${PROGRAMS}/variable.cu`];
      await Promise.all([
        buildRawCalls(compiler, RUNTIME_FILES, built("raw-calls")),
        build("legacy", ...program),
        build("per-thread", "--default-stream", "per-thread", ...program),
      ]);
    });

    test("has every symbol of NVIDIA's, at the same version", () => {
      const [own, theirs] = [library, join(toolkitOf(compiler), "lib", soname)].map(exportsOf);
      expect(theirs).toContain(`cudaMalloc@@${soname}`);
      expect(theirs.filter((name) => !own.includes(name))).toEqual([]);
    });

    test.each(RUNTIME_FILES)("%s prints what it printed on a GPU", (name) => {
      expect(checkWithoutGpu([built("raw-calls"), name]).stdout).toBe(transcriptOf(name));
    });

    test.each(["legacy", "per-thread"])("a static constructor and linked device code work (%s)", (name) => {
      const result = checkWithoutGpu([built(name), "linked"]);
      expect(result).toMatchObject({ ...CLEAN, stdout: "0 42 0\n" });
      expect(result.report.processes).toMatchObject([{ launches: 1 }]);
    });

    test("stream 0 is the thread's own only where the program was built so", () => {
      expect(checkWithoutGpu([built("legacy"), "default-stream"])).toMatchObject(CLEAN);
      const { report } = checkWithoutGpu([built("per-thread"), "default-stream"]);
      expect(report.findings).toMatchObject([{ kind: "race" }]);
    });

    test("each thread has its device, and each device its variables", () => {
      const result = checkWithoutGpu([built("legacy"), "two-devices"], { flags: ["--devices", "2"] });
      expect(result).toMatchObject({ ...CLEAN, stdout: "1 0 7 42 0\n" });
    });

    test("eight threads launch a kernel whose module is not loaded yet", () => {
      expect(checkWithoutGpu([built("legacy"), "threads"])).toMatchObject({ ...CLEAN, stdout: "00000000" });
    });

    test("a kernel knows the architecture that it was built for", () => {
      expect(checkWithoutGpu([built("legacy"), "architecture"]).stdout).toBe("80\n");
    });

    test("a call that is not supported fails, and the report names it", () => {
      const { stdout, report } = checkWithoutGpu([built("legacy"), "array"]);
      expect(stdout).toBe("32 801 cudaErrorNotSupported\n");
      expect(JSON.stringify(report.warnings)).toContain("cudaMallocArray");
    });
  });
});
