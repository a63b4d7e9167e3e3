// Images as today's compilers make them. test/recorder/modules-images.test.js has stored ones.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, expect, test, vi } from "vitest";
import { readWithCuobjdump } from "../../dist/recorder/modules/cuobjdump.js";
import { readFatbin } from "../../dist/recorder/modules/fatbin.js";
import { temporaryFolder } from "../support/cli.js";
import { checkWithoutGpu, kindsOf } from "../support/no-gpu.js";
import { cuobjdump, nvcc, nvcc12 } from "./support/tools.js";

const fixture = (name) => fileURLToPath(new URL(`../fixtures/modules/${name}`, import.meta.url));

describe.each([
  ["13", nvcc()],
  ["12", nvcc12()],
])("nvcc %s", (_, compiler) => {
  test.skipIf(!compiler)("packs the same code in each mode of compression", () => {
    const path = join(temporaryFolder(), "kernels.fatbin");
    const [plain, ...packed] = ["none", "speed", "size"].map((mode) => {
      const packing = [`--compress-mode=${mode}`, ...(mode === "none" ? [] : ["-Xfatbin", "-compress-all"])];
      execFileSync(compiler, ["-arch=sm_90", "-fatbin", ...packing, fixture("kernels.cu"), "-o", path]);
      return readFatbin(readFileSync(path));
    });
    expect(plain.ptx).toContain(".entry plain");
    for (const { ptx, cubin } of packed) expect([ptx, cubin.equals(plain.cubin)]).toEqual([plain.ptx, true]);
  });

  test.skipIf(!compiler).each([
    ["from its PTX", ["-arch=sm_90"], []],
    ["from its names, with no PTX", ["-gencode", "arch=compute_90,code=sm_90"], ["unmeasured-kernel"]],
  ])("a program of two linked files has its race found %s", (_, flags, warned) => {
    const program = join(temporaryFolder(), "linked");
    const sources = ["main", "helper"].map((name) => `test/no-gpu/linked/${name}.cu`);
    execFileSync(compiler, ["-g", "-rdc=true", "-cudart", "shared", ...flags, ...sources, "-o", program]);
    const { stdout, report } = checkWithoutGpu([program]);
    expect(stdout).toBe("base 41, error 0\n");
    expect([kindsOf(report.findings), kindsOf(report.warnings)]).toEqual([["race"], warned]);
  });
});

test.skipIf(!cuobjdump()).each(["zstd.fatbin", "lz4.fatbin", "no-ptx.fatbin"])(
  "cuobjdump finds the same code in %s",
  async (name) => {
    vi.stubEnv("PATH", `${dirname(cuobjdump())}:${process.env.PATH}`);
    const image = readFileSync(fixture(name));
    const [own, theirs] = [readFatbin(image), await readWithCuobjdump(image)];
    expect([theirs.ptx?.trim(), theirs.cubin.equals(own.cubin)]).toEqual([own.ptx?.trim(), true]);
  },
);
