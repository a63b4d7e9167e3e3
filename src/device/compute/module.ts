import { sha256 } from "@noble/hashes/sha2";
import { toHex } from "../../core/support/hex.js";
import {
  checkOptions,
  describeValue,
  entryOf,
  InputError,
  quote,
  requireFlag,
  requireFunction,
  requireList,
} from "../../core/support/index.js";
import type { KernelFinder, Launcher, ModuleImage } from "../backend.js";
import { bytesIn } from "../memory/host-arrays.js";
import type { Runtime } from "../session/runtime.js";
import { Kernel, type LaunchOptionsFor } from "./kernel.js";
import { wordsOfParameters } from "./kernel-parameters.js";
import type { KernelTwin, Signature, TwinFor } from "./kernel-types.js";
import type { Habit } from "./twin/sweeps.js";

export type ModuleSource =
  | { ptx: string }
  | { cubin: ArrayBufferLike | ArrayBufferView }
  | {
      /** CUDA C++, for NVRTC. Declare its kernels `extern "C"`. */
      source: string;
      fastMath?: boolean;
      /** NVRTC's own options, such as `-DTILE=32`. */
      flags?: readonly string[];
    };

export interface KernelOptions<List extends Signature = undefined> {
  /** What each launch must pass, such as `["f32", { read: "f32" }]`. It types the twin and the launch's `args`. */
  parameters?: List;
  /**
   * A function that the simulator runs in place of the kernel. Without one, the outputs count as written, but their
   * values are unknown.
   */
  twin?: TwinFor<List>;
}

/** Loaded GPU code, from `device.loadModule`. It lasts as long as its device. */
export class KernelModule {
  private readonly launchers = new Map<string, Launcher>();
  private readonly habits = new Map<string, Habit>();

  /** @internal */
  constructor(
    private readonly runtime: Runtime,
    private readonly find: KernelFinder,
  ) {}

  kernel<const List extends Signature = undefined>(
    name: string,
    options: KernelOptions<List> = {},
  ): Kernel<LaunchOptionsFor<List>> {
    checkOptions("kernel", options, ["parameters", "twin"]);
    requireText("A kernel's name", name);
    if (options.twin !== undefined) requireFunction("A twin", options.twin);
    const parameters = options.parameters === undefined ? undefined : wordsOfParameters(options.parameters);
    this.runtime.session.requireOpen();
    const launcher = this.launchers.get(name) ?? this.find(name);
    if (!launcher) {
      throw new InputError(`The module has no kernel ${quote(name)}. In CUDA C++, declare it extern "C" __global__.`);
    }
    this.launchers.set(name, launcher);
    const habit = entryOf(this.habits, name, () => ({ sweeps: undefined }));
    return new Kernel(this.runtime, name, launcher, habit, options.twin as KernelTwin | undefined, parameters);
  }
}

function requireText(what: string, value: unknown): asserts value is string {
  if (typeof value === "string" && value !== "" && !value.includes("\0")) return;
  throw new InputError(`${what} must be text that is not empty and has no NUL, not ${describeValue(value)}.`);
}

function imageOf(given: ModuleSource): ModuleImage {
  const key = ["ptx", "cubin", "source"].find((each) => Object(given) === given && each in given);
  if (!key) throw new InputError(`loadModule takes { ptx }, { cubin } or { source }, not ${describeValue(given)}.`);
  checkOptions(`loadModule with ${key}`, given, key === "source" ? [key, "fastMath", "flags"] : [key]);
  if ("cubin" in given) return { cubin: bytesIn(given.cubin) };
  if ("ptx" in given) {
    // nvcc and NVRTC may end their PTX with a NUL.
    const ptx: unknown = typeof given.ptx === "string" ? given.ptx.replace(/\0$/, "") : given.ptx;
    requireText("ptx", ptx);
    return { ptx };
  }
  const { source, fastMath = false, flags = [] } = given;
  requireText("source", source);
  requireFlag("fastMath", fastMath);
  requireList("flags", flags);
  for (const flag of flags) requireText("A flag", flag);
  return { source, flags: fastMath ? [...flags, "--use_fast_math"] : [...flags] };
}

/** Each image is compiled and loaded once. */
export class ModuleCache {
  private readonly modules = new Map<string, KernelModule>();

  constructor(private readonly runtime: Runtime) {}

  load(given: ModuleSource): KernelModule {
    const { runtime } = this;
    runtime.session.requireOpen();
    const image = imageOf(given);
    const key = "cubin" in image ? toHex(sha256(image.cubin)) : JSON.stringify(image);
    const module = this.modules.get(key) ?? new KernelModule(runtime, runtime.backend.loadModule(image));
    this.modules.set(key, module);
    return module;
  }
}
