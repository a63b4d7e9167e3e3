import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { GpuUnavailableError, messageOf } from "../../core/support/index.js";
import { DriverError } from "./driver-error.js";
import type { Addon } from "./types.js";

const WITHOUT_GPU = "Or go without: `memtwin run`, `memtwin diff --against` and simulate() need no GPU.";
const INSTALL_DRIVER = "Install NVIDIA's driver, version 470 or later. The CUDA toolkit is not needed.";
const IN_CONTAINER = "In a container, pass the GPU in, as with `docker run --gpus all`.";

/** The single error for every reason that no GPU is available. It lists the remedies. */
export class GpuLoadError extends GpuUnavailableError {
  readonly remedies: readonly string[];

  constructor(
    /** Which step of loading failed. */
    readonly stage: "addon" | "driver" | "device",
    readonly problem: string,
    remedies: readonly string[],
  ) {
    const all = [...remedies, WITHOUT_GPU];
    super([`There is no usable GPU: ${problem}.`, ...all.map((remedy) => `  - ${remedy}`)].join("\n"));
    this.remedies = all;
  }
}

export function addonPath(): string {
  const prebuilt = new URL(`../../../prebuilds/${process.platform}-${process.arch}/memtwin.node`, import.meta.url);
  return resolve(process.env.MEMTWIN_ADDON || fileURLToPath(prebuilt));
}

export function driverLibrary(): string {
  return process.env.MEMTWIN_CUDA_LIBRARY || "libcuda.so.1";
}

/** The addon, with no driver opened. */
export function requireAddon(): Addon {
  if (process.platform !== "linux") {
    throw new GpuLoadError("addon", `memtwin's GPU addon runs on Linux, and this is ${process.platform}`, [
      "Use a Linux machine with an NVIDIA GPU, or WSL 2 on Windows.",
    ]);
  }
  const path = addonPath();
  try {
    return createRequire(import.meta.url)(path) as Addon;
  } catch (error) {
    const problem = existsSync(path) ? `does not load (${messageOf(error)})` : `is missing (${path})`;
    throw new GpuLoadError("addon", `memtwin's addon ${problem}`, [
      "Build it, with CMake and a C++17 compiler. In a clone of memtwin: npm run build:native",
      "Where memtwin is installed: npm install --no-save cmake-js node-addon-api && npm explore memtwin -- npm run build:native",
    ]);
  }
}

function noDevice(problem: string): GpuLoadError {
  const visible = process.env.CUDA_VISIBLE_DEVICES;
  return new GpuLoadError("device", problem, [
    ...(visible === undefined ? [] : [`CUDA_VISIBLE_DEVICES is ${JSON.stringify(visible)}, which may hide the GPU.`]),
    "See whether `nvidia-smi` lists a GPU. After a driver update, restart the machine.",
    IN_CONTAINER,
  ]);
}

let opened: Addon | undefined;

/** The addon, with the driver open and at least one GPU present. Otherwise it throws a GpuUnavailableError. */
export function loadAddon(): Addon {
  if (opened) return opened;
  const addon = requireAddon();
  let devices: number;
  try {
    addon.open(driverLibrary(), DriverError);
    devices = addon.describeDriver().devices;
  } catch (error) {
    if (error instanceof DriverError && error.code !== "CUDA_ERROR_STUB_LIBRARY") throw noDevice(error.message);
    throw new GpuLoadError("driver", `the CUDA driver does not load (${messageOf(error)})`, [
      INSTALL_DRIVER,
      IN_CONTAINER,
      "If libcuda.so.1 is in an unusual place, set MEMTWIN_CUDA_LIBRARY to its path.",
    ]);
  }
  if (devices === 0) throw noDevice("the CUDA driver sees no device");
  return (opened = addon);
}
