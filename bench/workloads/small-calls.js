import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const SOURCE = fileURLToPath(new URL("small-calls.c", import.meta.url));
const STAND_INS = ["cudart-13", "cuda"].map((name) =>
  fileURLToPath(new URL(`../../prebuilds/linux-x64/libmemtwin-${name}.so`, import.meta.url)),
);

/** Gives the program's path. Like any CUDA program, it then asks for libcuda.so.1 and libcudart.so.13. */
export function buildSmallCalls(folder) {
  const program = join(folder, "small-calls");
  execFileSync("cc", ["-O2", "-g", "-o", program, SOURCE, ...STAND_INS]);
  return program;
}
