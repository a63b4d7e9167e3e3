import { readdirSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { GpuUnavailableError, messageOf, orElse, printable } from "../../core/support/index.js";
import { loadAddon } from "../addon/load.js";
import { libraryCandidates } from "./search.js";

export type LibraryName = "NVRTC" | "cuRAND" | "cuBLAS";

interface LibraryInfo {
  open: "openNvrtc" | "openCurand" | "openCublas";
  /** Newest first, each with the oldest major version of CUDA whose driver runs it. */
  files: Record<string, number>;
  /** The libraries that this one needs. They are opened first, since it may not search its own folder for them. */
  companion?: RegExp;
  pipFolder: string;
}

const LIBRARIES: Record<LibraryName, LibraryInfo> = {
  NVRTC: {
    open: "openNvrtc",
    files: { "libnvrtc.so.13": 13, "libnvrtc.so.12": 12, "libnvrtc.so.11.2": 11 },
    companion: /^libnvrtc-builtins\.so\.\d+\.\d+$/,
    pipFolder: "cuda_nvrtc",
  },
  cuRAND: { open: "openCurand", files: { "libcurand.so.10": 11 }, pipFolder: "curand" },
  cuBLAS: {
    open: "openCublas",
    files: { "libcublas.so.13": 13, "libcublas.so.12": 12, "libcublas.so.11": 11 },
    companion: /^libcublasLt\.so\.\d+$/,
    pipFolder: "cublas",
  },
};

/** NVRTC, cuRAND or cuBLAS is needed and does not load. */
export class MissingLibraryError extends GpuUnavailableError {
  override name = "MissingLibraryError";
  readonly library: LibraryName;

  /** @internal */
  constructor(library: LibraryName, message: string) {
    super(message);
    this.library = library;
  }
}

function companionsOf(path: string, pattern: RegExp | undefined): string[] {
  if (!pattern || !isAbsolute(path)) return [];
  const folder = dirname(path);
  // If the folder cannot be read, loading the library itself gives the better message.
  return orElse(() => readdirSync(folder), []).flatMap((name) => (pattern.test(name) ? [join(folder, name)] : []));
}

const openPaths = new Map<LibraryName, string>();

/** Loads the library, unless it is loaded, and gives its path. */
export function openLibrary(library: LibraryName): string {
  const known = openPaths.get(library);
  if (known !== undefined) return known;

  const addon = loadAddon();
  const info = LIBRARIES[library];
  const cudaMajor = Math.floor(addon.describeDriver().version / 1000);
  const fileNames = Object.keys(info.files).filter((name) => info.files[name] <= cudaMajor);
  const variable = `MEMTWIN_${library.toUpperCase()}_LIBRARY`;
  const chosen = process.env[variable];
  const failures: string[] = [];
  for (const candidate of chosen ? [chosen] : libraryCandidates(fileNames, info.pipFolder)) {
    try {
      const path = addon[info.open](candidate, companionsOf(candidate, info.companion));
      openPaths.set(library, path);
      return path;
    } catch (error) {
      failures.push(printable(messageOf(error)));
    }
  }
  const pipPackage = `nvidia-${info.pipFolder.replace("_", "-")}${cudaMajor < 13 ? `-cu${cudaMajor}` : ""}`;
  const remedies = chosen
    ? [`Correct ${variable}, or unset it.`]
    : [
        `Install it: pip install ${pipPackage}`,
        `Or set CUDA_HOME to a CUDA toolkit, or ${variable} to the library's path.`,
      ];
  const lines = [`${library} is needed, and does not load (${failures.join("; ")}).`, ...remedies];
  throw new MissingLibraryError(library, lines.join("\n  - "));
}
