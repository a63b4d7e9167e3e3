// Finds the parts of NVIDIA's toolkit that a check uses.
import { readdirSync, realpathSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { orElse } from "../../core/support/index.js";
import { findProgram, isFile, mayRun } from "./programs.js";

export const SANITIZER_LIBRARY = "libsanitizer-public.so";
const DEBIAN_FOLDERS = ["/usr/lib/nvidia-cuda-toolkit/compute-sanitizer", "/usr/lib/x86_64-linux-gnu"];

/** The folders that may hold a toolkit: the user's choices, the system's choice, and then the newest first. */
function toolkitRoots(): string[] {
  const { CUDA_HOME, CUDA_PATH, CONDA_PREFIX } = process.env;
  const versioned = orElse(() => readdirSync("/usr/local"), [])
    .filter((name) => name.startsWith("cuda-"))
    .sort((one, other) => other.localeCompare(one, "en", { numeric: true }));
  const system = ["cuda", ...versioned].map((name) => join("/usr/local", name));
  return [CUDA_HOME, CUDA_PATH, CONDA_PREFIX, ...system].flatMap((root) => (root ? resolve(root) : []));
}

/** The `compute-sanitizer` on the PATH is the tool itself, a link to it, or a script in a toolkit's bin. */
function foldersNearTool(): string[] {
  const tool = findProgram("compute-sanitizer");
  if (!tool) return [];
  const folder = dirname(realpathSync(tool));
  return [folder, join(folder, "../compute-sanitizer")];
}

/**
 * An absolute path, since the program may change its folder. If MEMTWIN_SANITIZER_LIBRARY is set, only that is tried.
 */
export function findSanitizerLibrary(): string | undefined {
  const chosen = process.env.MEMTWIN_SANITIZER_LIBRARY;
  if (chosen) return [resolve(chosen)].find(isFile);
  const inToolkits = toolkitRoots().map((root) => join(root, "compute-sanitizer"));
  const folders = [...foldersNearTool(), ...inToolkits, ...DEBIAN_FOLDERS];
  return folders.map((folder) => join(folder, SANITIZER_LIBRARY)).find(isFile);
}

export function findInToolkit(program: string): string | undefined {
  const inToolkits = toolkitRoots().map((root) => join(root, "bin", program));
  return findProgram(program) ?? inToolkits.find(mayRun);
}

export const findNvcc = (): string | undefined => findInToolkit("nvcc");

/** The file that the name libcudart.so, which has no version, stands for on this machine. */
export function findRuntimeLibrary(): string | undefined {
  const listed = process.env.LD_LIBRARY_PATH?.split(/[:;]/) ?? [];
  const inToolkits = toolkitRoots().flatMap((root) => [join(root, "lib64"), join(root, "lib")]);
  const link = [...listed, ...inToolkits].map((folder) => join(folder, "libcudart.so")).find(isFile);
  return link && realpathSync(link);
}
