import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { InputError, printable, quote } from "../../core/support/index.js";
import { loadAddon } from "../addon/load.js";
import { openLibrary } from "./open.js";

export interface CompileOptions {
  /** The compute capability: 90 for 9.0. */
  architecture: number;
  /** The file name in messages. */
  name?: string;
  /** NVRTC's own, such as "--use_fast_math". */
  options?: readonly string[];
  /** A cubin by default, since a driver refuses PTX from an NVRTC newer than itself. PTX ends in a NUL. */
  output?: "cubin" | "ptx";
}

/** NVRTC has no headers of its own, not even cuda_fp16.h. Toolkits and pip's packages keep them near the library. */
function headerOptions(libraryPath: string): string[] {
  return ["../include", "../targets/x86_64-linux/include", "../../cuda_runtime/include"]
    .map((folder) => join(dirname(libraryPath), folder))
    .filter((folder) => existsSync(join(folder, "cuda_fp16.h")))
    .map((folder) => `--include-path=${folder}`);
}

/** Gives what `loadModule` takes, and the warnings. Source that does not compile is an InputError with the log. */
export function compileCuda(source: string, settings: CompileOptions): { image: Uint8Array; log: string } {
  const { architecture, name = "kernel.cu", options = [], output = "cubin" } = settings;
  const headers = headerOptions(openLibrary("NVRTC"));
  const namesTarget = options.some((option) => /^(?:-arch|--gpu-architecture)\b/.test(option));
  const target = namesTarget ? [] : [`--gpu-architecture=${output === "ptx" ? "compute" : "sm"}_${architecture}`];
  const result = loadAddon().compileCuda(source, name, [...target, ...options, ...headers], output);
  if ("failure" in result) {
    const log = result.log.trimEnd().split("\n").map(printable).join("\n");
    throw new InputError(`NVRTC cannot compile ${quote(name)} (${result.failure}):\n${log}`);
  }
  // For a virtual architecture, such as compute_90, there is only PTX.
  if (result.image.length === 0 && output === "cubin") return compileCuda(source, { ...settings, output: "ptx" });
  return result;
}
