// Puts memtwin's stand-ins for CUDA's driver and runtime before the real ones.
import { mkdirSync, openSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { DRIVER_STAND_IN, RUNTIME_12_STAND_IN, RUNTIME_13_STAND_IN } from "./prebuilt.js";
import { findRuntimeLibrary } from "./toolkit.js";

/** The machine that the stand-ins present. What is left out has their default. */
export interface Machine {
  readonly devices?: number;
  /** Each GPU's bytes. */
  readonly capacity?: number;
  /** Which allocation of each process fails, counted from 1. */
  readonly failAllocation?: number;
}

const LINKS = {
  "libcuda.so": DRIVER_STAND_IN,
  "libcuda.so.1": DRIVER_STAND_IN,
  "libcudart.so.12": RUNTIME_12_STAND_IN,
  "libcudart.so.13": RUNTIME_13_STAND_IN,
};
/**
 * A program's RPATH wins over LD_LIBRARY_PATH, so the runtimes are preloaded: the loader never searches for a library
 * that it has already loaded.
 */
const PRELOADED = ["libcudart.so.13", "libcudart.so.12"];
/**
 * The loader splits LD_PRELOAD and LD_LIBRARY_PATH at these, and expands words such as $LIB. Neither can be escaped.
 */
const UNFIT_FOR_LOADER = /[\s:;$]/;

export interface StandInLinks {
  /** For LD_LIBRARY_PATH. */
  readonly folder: string;
  /** For LD_PRELOAD. */
  readonly preloads: readonly string[];
}

/** Makes links with the real libraries' names. They last as long as `parent` and this process do. */
export function linkStandIns(parent: string): StandInLinks {
  const path = join(parent, "lib");
  mkdirSync(path);
  for (const [name, library] of Object.entries(LINKS)) symlinkSync(library, join(path, name));
  // The two runtimes differ in a few calls, and a program that names no version was built for the machine's own.
  const major = /\.so\.12\b[\d.]*$/.test(findRuntimeLibrary() ?? "") ? 12 : 13;
  symlinkSync(`libcudart.so.${major}`, join(path, "libcudart.so"));
  const folder = UNFIT_FOR_LOADER.test(path) ? `/proc/${process.pid}/fd/${openSync(path, "r")}` : path;
  return { folder, preloads: PRELOADED.map((name) => join(folder, name)) };
}
