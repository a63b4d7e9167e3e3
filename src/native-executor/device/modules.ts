import { count, InputError, printable, quote } from "../../core/support/index.js";
import type { KernelFinder, Launcher, ModuleImage } from "../../device/backend.js";
import { DriverError } from "../addon/driver-error.js";
import type { NativeKernel, NativeModule } from "../addon/types.js";
import type { Gpu } from "../gpu.js";
import { PLAIN_SHARED_BYTES } from "../gpu-info.js";
import { compileCuda } from "../libraries/nvrtc.js";
import { blamingCaller, type NativeCall } from "./device-executor.js";

const FAULTS_OF_THE_IMAGE = /INVALID_PTX|INVALID_IMAGE|NO_BINARY_FOR_GPU|UNSUPPORTED_PTX_VERSION|INVALID_SOURCE/;

function bytesOfImage({ info }: Gpu, image: ModuleImage): Uint8Array {
  if ("ptx" in image) return new TextEncoder().encode(image.ptx);
  if ("cubin" in image) return image.cubin;
  const architecture = Number(info.computeCapability.replace(".", ""));
  const compile = (...more: string[]): Uint8Array =>
    compileCuda(image.source, { architecture, options: [...image.flags, ...more] }).image;
  try {
    // With its cache on, NVRTC 13.0 answers a request for fast math with a cubin that it compiled without fast math.
    return compile("--no-cache");
  } catch (error) {
    // Before 12.9 there is no cache, and no such option.
    if (error instanceof InputError && /INVALID_OPTION[^]*no-cache/.test(error.message)) return compile();
    throw error;
  }
}

function load(gpu: Gpu, image: ModuleImage): NativeModule {
  const bytes = bytesOfImage(gpu, image);
  const subject = `This ${"ptx" in image ? "PTX" : "cubin"} does not load`;
  try {
    return blamingCaller(subject, () => gpu.addon.loadModule(gpu.context(0).native, bytes));
  } catch (error) {
    if (!(error instanceof DriverError && FAULTS_OF_THE_IMAGE.test(error.code))) throw error;
    const log = error.message.split("\n").map(printable).join("\n");
    throw new InputError(`${subject}: ${log}`, { cause: error });
  }
}

function launcherOf({ addon, info }: Gpu, kernel: NativeKernel, name: string): Launcher {
  const staticBytes = addon.staticSharedBytesOf(kernel);
  const mostBytes = info.maxSharedBytes - staticBytes;
  let allowedBytes = PLAIN_SHARED_BYTES - staticBytes;
  return ({ grid, block, sharedBytes, parameters }) => {
    if (sharedBytes > mostBytes) {
      throw new InputError(
        `sharedBytes is ${sharedBytes}, and can be at most ${mostBytes}: this GPU gives a block ` +
          `${count(info.maxSharedBytes, "byte")} of shared memory, and ${quote(name)} declares ${count(staticBytes, "byte")} itself.`,
      );
    }
    const attachment: NativeCall = (stream, buffers) => {
      // The allowance only grows, since a graph may hold an earlier launch.
      if (sharedBytes > allowedBytes) {
        addon.allowSharedBytes(kernel, sharedBytes);
        allowedBytes = sharedBytes;
      }
      const resolved = parameters.map((each) => ("list" in each ? buffers[each.list][each.index].at : each));
      blamingCaller(`${quote(name)} takes other parameters`, () =>
        addon.launchKernel(stream, kernel, [...grid, ...block, sharedBytes], resolved),
      );
    };
    return { attachment };
  };
}

export function loadModule(gpu: Gpu, image: ModuleImage): KernelFinder {
  const module = load(gpu, image);
  return (name) => {
    try {
      return launcherOf(gpu, gpu.addon.findKernel(module, name), name);
    } catch (error) {
      if (error instanceof DriverError && error.code === "CUDA_ERROR_NOT_FOUND") return undefined;
      throw error;
    }
  };
}
