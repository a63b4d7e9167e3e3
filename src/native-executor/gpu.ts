import { count, UnsupportedError } from "../core/support/index.js";
import { DriverError } from "./addon/driver-error.js";
import { GpuLoadError, loadAddon } from "./addon/load.js";
import type { Addon, Handle, NativeContext } from "./addon/types.js";
import { Kernels } from "./executor/kernels.js";
import { describeGpu, type GpuInfo } from "./gpu-info.js";

export interface GpuContext {
  readonly native: NativeContext;
  readonly kernels: Kernels;
}

/** Runs one step of a clean-up that must go on whatever the driver says, and tells whether it succeeded. */
export function ignoringDriverErrors(step: () => void): boolean {
  try {
    step();
    return true;
  } catch (error) {
    if (!(error instanceof DriverError)) throw error;
    return false;
  }
}

/** Releases a handle where a failure cannot be reported. It tries twice, since the alternative is a leak. */
export function releaseForGood(addon: Addon, handle: Handle<string>): void {
  const release = (): boolean => ignoringDriverErrors(() => addon.release(handle));
  if (!release()) release();
}

/** One open GPU. A context takes a good part of a second to make, so those of one plan are kept for the next. */
export class Gpu {
  readonly addon: Addon = loadAddon();
  readonly info: GpuInfo;
  private readonly contexts: GpuContext[] = [];
  private readonly others: Gpu[] = [];

  /** Throws a `GpuUnavailableError` that lists the remedies. */
  constructor(ordinal = 0) {
    try {
      const { devices } = this.addon.describeDriver();
      if (!Number.isInteger(ordinal) || ordinal < 0 || ordinal >= devices) {
        const problem = `GPU ${ordinal} was asked for, and the driver sees ${count(devices, "GPU")}`;
        throw new GpuLoadError("device", problem, ["GPUs count from 0. `memtwin doctor` lists them."]);
      }
      this.info = describeGpu(this.addon, ordinal);
      this.context(0);
    } catch (error) {
      if (!(error instanceof DriverError)) throw error;
      throw new GpuLoadError("device", `GPU ${ordinal} does not open (${error.message})`, [
        "See in `nvidia-smi` whether other programs have filled it, or hold it in exclusive mode.",
      ]);
    }
  }

  /** Context 0 is the primary one, which the process's other CUDA libraries share. */
  context(index: number): GpuContext {
    return (this.contexts[index] ??= this.openContext(index === 0 ? "primary" : "new"));
  }

  /** The plan's GPU number `index`, counted from this GPU. The others open on first use, and close with this one. */
  sibling(index: number): Gpu {
    if (index === 0) return this;
    const devices = this.addon.describeDriver().devices - this.info.ordinal;
    if (index < devices) return (this.others[index - 1] ??= new Gpu(this.info.ordinal + index));
    throw new UnsupportedError(`This asks for ${count(index + 1, "GPU")}, and the driver sees ${devices}.`);
  }

  require(feature: keyof GpuInfo["features"], need: string): void {
    const { name, features } = this.info;
    if (!features[feature]) throw new UnsupportedError(`This asks for ${need}, which ${name} does not support.`);
  }

  /** After some errors, such as an illegal address, the driver fails every call until the process ends. */
  isBroken(): boolean {
    if (this.others.some((other) => other.isBroken())) return true;
    return !ignoringDriverErrors(() => this.contexts.forEach(({ native }) => this.addon.syncContext(native)));
  }

  /** Waits for all work, and releases all that was made in its contexts. */
  close(): void {
    for (const other of this.others.splice(0)) other.close();
    const contexts = this.contexts.splice(0);
    if (contexts.length > 0) ignoringDriverErrors(() => this.addon.trimGraphMemory(contexts[0].native));
    for (const { native } of contexts.reverse()) releaseForGood(this.addon, native);
  }

  private openContext(which: "primary" | "new"): GpuContext {
    const native = this.addon.openContext(this.info.ordinal, which);
    try {
      // Load the kernels now: loading can wait for the whole context, which later would hide a race or break a capture.
      return { native, kernels: new Kernels(this.addon, native) };
    } catch (error) {
      releaseForGood(this.addon, native);
      throw error;
    }
  }
}
