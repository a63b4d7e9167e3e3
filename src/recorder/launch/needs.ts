// What recording needs of this machine, beside a GPU, and how to get it.
import { GpuUnavailableError, InputError, quote } from "../../core/support/index.js";
import { DEVICE_PARTS, findDevicePart } from "./device-code.js";
import {
  DRIVER_STAND_IN,
  PRELOAD_LIBRARY,
  RECORDER_LIBRARY,
  RUNTIME_12_STAND_IN,
  RUNTIME_13_STAND_IN,
} from "./prebuilt.js";
import { findProgram, isFile } from "./programs.js";
import { findNvcc, findSanitizerLibrary, SANITIZER_LIBRARY } from "./toolkit.js";

export interface Need {
  readonly name: string;
  readonly isMet: boolean;
  /** Where it is, or what is wrong. */
  readonly detail: string;
  readonly remedies: readonly string[];
}

const met = (name: string, detail: string): Need => ({ name, isMet: true, detail, remedies: [] });
const unmet = (name: string, detail: string, ...remedies: string[]): Need => ({ name, isMet: false, detail, remedies });

function prebuiltNeed(name: string, libraries: readonly string[], otherSystemRemedy: string): Need {
  if (process.platform !== "linux") {
    return unmet(name, `it runs on Linux, and this is ${process.platform}`, otherSystemRemedy);
  }
  const missing = libraries.find((path) => !isFile(path));
  if (!missing) return met(name, libraries[0]);
  return unmet(
    name,
    `${missing} is missing`,
    "Build it, with CMake and a C++17 compiler. In a clone of memtwin: npm run build:native",
    "Where memtwin is installed: npm install --no-save cmake-js node-addon-api && npm explore memtwin -- npm run build:native",
  );
}

const recorderNeed = (): Need =>
  prebuiltNeed("recorder", [RECORDER_LIBRARY, PRELOAD_LIBRARY], "Use Linux, with an NVIDIA GPU.");

/** All that a check with no GPU needs. */
export const standInsNeed = (): Need =>
  prebuiltNeed(
    "stand-ins",
    [DRIVER_STAND_IN, RUNTIME_12_STAND_IN, RUNTIME_13_STAND_IN, RECORDER_LIBRARY, PRELOAD_LIBRARY],
    "Use Linux, as in a container.",
  );

function sanitizerNeed(): Need {
  const path = findSanitizerLibrary();
  if (path) return met("sanitizer", path);
  const chosen = process.env.MEMTWIN_SANITIZER_LIBRARY;
  return unmet(
    "sanitizer",
    chosen
      ? `MEMTWIN_SANITIZER_LIBRARY is ${quote(chosen)}, which is not a file`
      : `NVIDIA's ${SANITIZER_LIBRARY} was not found`,
    "Install the CUDA toolkit, or only this part of it: conda install -c conda-forge cuda-sanitizer-api",
    `If ${SANITIZER_LIBRARY} is in an unusual place, set MEMTWIN_SANITIZER_LIBRARY to its path.`,
  );
}

function deviceCodeNeed(): Need {
  const paths = DEVICE_PARTS.map(findDevicePart);
  if (paths.every((path) => path && isFile(path))) return met("GPU code", paths.join(", "));
  const nvcc = paths.includes(undefined) && findNvcc();
  if (nvcc) return met("GPU code", `the first check will compile it with ${nvcc}`);
  return unmet(
    "GPU code",
    "the recorder's device code is missing, so what kernels touch will not be measured",
    "Put nvcc on the PATH, and the next check compiles it. It is in the CUDA toolkit, and in conda-forge's cuda-nvcc.",
    ...DEVICE_PARTS.flatMap(({ variable }) => (process.env[variable] ? `See that ${variable} names a file.` : [])),
  );
}

function addr2lineNeed(): Need {
  const path = findProgram("addr2line");
  if (path) return met("addr2line", path);
  const detail = "it is not on the PATH, so findings in C++ and Rust will have no file and line";
  return unmet("addr2line", detail, "Install binutils, as with `apt install binutils`.");
}

export function needsOfRecording(): Need[] {
  return [recorderNeed(), sanitizerNeed(), deviceCodeNeed(), addr2lineNeed()];
}

/**
 * Throws if another tool is set to be injected, since the driver loads only one. It would be loaded into memtwin's own
 * process too, so call this before opening CUDA.
 */
export function refuseOtherTool(): void {
  const other = process.env.CUDA_INJECTION64_PATH;
  if (!other) return;
  throw new InputError(
    `CUDA_INJECTION64_PATH is already set, to ${quote(other)}. The driver loads only one tool into a program, ` +
      "so unset it, and run memtwin outside any profiler or sanitizer.",
  );
}

function requireMet({ isMet, detail, remedies }: Need, consequence: string): void {
  if (!isMet) throw new GpuUnavailableError([`${consequence}: ${detail}.`, ...remedies].join("\n  - "));
}

export const requireStandIns = (): void => requireMet(standInsNeed(), "The check with no GPU cannot start");

/** Throws if nothing could be recorded. Gives the path of NVIDIA's library. */
export function requireRecorder(): string {
  refuseOtherTool();
  const [recorder, sanitizer] = [recorderNeed(), sanitizerNeed()];
  for (const need of [recorder, sanitizer]) requireMet(need, "The recorder cannot start");
  return sanitizer.detail;
}
