// Reads what nvcc makes of kernels whose accesses are known, optimised and not.
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { describe, expect, test } from "vitest";
import { readPtx } from "../../src/recorder/modules/ptx/index.js";
import { usesOf } from "../recorder/ptx/uses.js";
import { nvcc, nvcc12 } from "./support/tools.js";

const pathOf = (name) => fileURLToPath(new URL(`ptx/${name}`, import.meta.url));

async function kernelsOf(compiler, name, level) {
  const flags = ["-std=c++17", "-arch=sm_90", "-ptx", level, "-o", "-"];
  const { stdout } = await promisify(execFile)(compiler, [...flags, pathOf(name)], { maxBuffer: 2 ** 28 });
  return readPtx([stdout]).kernels;
}

describe.each(["-O3", "-G"])("with %s", (level) => {
  const marks = readFileSync(pathOf("plain.cu"), "utf8").matchAll(/expect (.*)\nKERNEL (\w+)/g);
  const expected = Object.fromEntries([...marks].map(([, uses, name]) => [name, uses]));

  test.for([
    [13, nvcc()],
    [12, nvcc12()],
  ])("CUDA %i's kernels use what their source does", async ([, compiler], { skip }) => {
    skip(!compiler);
    const kernels = await kernelsOf(compiler, "plain.cu", level);
    expect(Object.fromEntries(kernels.map((kernel) => [kernel.name, usesOf(kernel)]))).toEqual(expected);
  });

  test.skipIf(!nvcc())("Thrust's and CUB's kernels read their input and write their output", async () => {
    const kernels = await kernelsOf(nvcc(), "library.cu", level);
    const usesIn = (part) => usesOf(kernels.find(({ name }) => name.includes(part))).replace(/\+\S+/g, "");
    expect(usesIn("Copy")).toBe("16:r 24:w");
    expect(usesIn("DeviceScanKernel")).toBe("0:r 8:w 16:rws 40:r");
  });
});
