// The recorder's code for the GPU, which measures what kernels touch. The build compiles it, or else the first check.
import { spawnSync } from "node:child_process";
import { accessSync, constants, renameSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { messageOf, orElse } from "../../core/support/index.js";
import { PACKAGE_ROOT, PREBUILT_FOLDER } from "./prebuilt.js";
import { isFile } from "./programs.js";
import { findNvcc } from "./toolkit.js";

const OLDEST_ARCHITECTURE = 75;

export interface DevicePart {
  readonly name: string;
  /** The environment variable that gives the recorder the compiled file's path. */
  readonly variable: string;
  readonly flags: readonly string[];
}

export const DEVICE_PARTS: readonly DevicePart[] = [
  // The driver cannot compile a sanitizer patch from PTX, so this part has machine code only.
  { name: "patches", variable: "MEMTWIN_PATCHES", flags: ["--compile-as-tools-patch", "--keep-device-functions"] },
  {
    name: "sweeper",
    variable: "MEMTWIN_SWEEPER",
    flags: ["-gencode", `arch=compute_${OLDEST_ARCHITECTURE},code=compute_${OLDEST_ARCHITECTURE}`],
  },
];

export const sourcePath = ({ name }: DevicePart): string => join(PACKAGE_ROOT, `native/recorder/gpu/${name}.cu`);
export const compiledPath = ({ name }: DevicePart, folder = PREBUILT_FOLDER): string => join(folder, `${name}.fatbin`);

function runNvcc(nvcc: string, args: readonly string[]): string {
  const { status, error, stdout, stderr } = spawnSync(nvcc, args, { encoding: "utf8" });
  if (status === 0) return stdout;
  throw new Error(`${nvcc} failed: ${error?.message ?? `${stdout}${stderr}`.trim()}`);
}

/** Machine code also runs on the later GPUs of its major architecture, so the first of each is enough. */
function machineCodeFlags(nvcc: string): string[] {
  const known = Array.from(runNvcc(nvcc, ["--list-gpu-code"]).matchAll(/^sm_(\d+)$/gm), ([, digits]) => Number(digits));
  const wanted = known.filter((each) => each >= OLDEST_ARCHITECTURE).sort((one, other) => one - other);
  const majorOf = (architecture: number): number => Math.floor(architecture / 10);
  return wanted
    .filter((each, index) => majorOf(each) !== majorOf(wanted[index - 1]))
    .flatMap((each) => ["-gencode", `arch=compute_${each},code=sm_${each}`]);
}

/** Gives the compiled file's path. The file is renamed into place, so a concurrent check never sees half of it. */
export function compileDevicePart(nvcc: string, part: DevicePart, folder = PREBUILT_FOLDER): string {
  const target = compiledPath(part, folder);
  const temporary = `${target}.${process.pid}.tmp`;
  const source = sourcePath(part);
  try {
    runNvcc(nvcc, ["--fatbin", "-std=c++17", ...part.flags, ...machineCodeFlags(nvcc), source, "-o", temporary]);
    renameSync(temporary, target);
  } finally {
    rmSync(temporary, { force: true });
  }
  return target;
}

/** The file that the part's environment variable names, or else the one in the package. */
export function findDevicePart(part: DevicePart): string | undefined {
  const chosen = process.env[part.variable];
  return chosen ? resolve(chosen) : [compiledPath(part)].find(isFile);
}

/**
 * The variables that lead the recorder to its device code: both or neither. What is missing is compiled first, into
 * `spareFolder` if the package's own is read-only.
 */
export function deviceCodeVariables(spareFolder: string, notify: (text: string) => void): Record<string, string> {
  const paths = DEVICE_PARTS.map(findDevicePart);
  if (paths.includes(undefined)) {
    const nvcc = findNvcc();
    if (!nvcc) return {};
    const folder = orElse(() => (accessSync(PREBUILT_FOLDER, constants.W_OK), PREBUILT_FOLDER), spareFolder);
    notify(`compiling the recorder's device code with ${nvcc}.`);
    try {
      DEVICE_PARTS.forEach((part, index) => (paths[index] ??= compileDevicePart(nvcc, part, folder)));
    } catch (error) {
      notify(`kernels will not be measured, since ${messageOf(error)}`);
      return {};
    }
  }
  return Object.fromEntries(DEVICE_PARTS.map(({ variable }, index) => [variable, paths[index]!]));
}
