import type { Payload } from "../../core/simulator/index.js";
import type { Distribution, RandomDtype, RandomSource } from "../../device/backend.js";
import { DTYPES } from "../../core/dtypes/dtypes.js";
import type { Addon, NativeContext, NativeKernel, NativeMemory, NativeModule, NativeStream } from "../addon/types.js";
import { RandomGenerator } from "../libraries/curand.js";
import type { Location, NativeCall } from "./device-executor.js";
import { randomPtx } from "./random-ptx.js";

const THREADS = 256;
const WORD_BYTES = 4;
const PAIR_OF_F64_BYTES = 16;

/** cuRAND's words, and a kernel that makes values of them. All that it holds goes with the context. */
export class GpuRandom implements RandomSource {
  private readonly generator: RandomGenerator;
  private readonly kernels = new Map<string, NativeKernel>();
  private module: NativeModule | undefined;
  /** Scratch for the last of an odd number of normals, since the words of its pair do not fit in the buffer. */
  private spare: NativeMemory | undefined;

  constructor(
    private readonly addon: Addon,
    private readonly context: NativeContext,
    seed: bigint,
  ) {
    this.generator = new RandomGenerator(context, seed);
  }

  restart(seed: bigint): void {
    this.generator.restart(seed);
  }

  generate(dtype: RandomDtype, distribution: Distribution): Payload {
    const { addon } = this;
    const { bytes: elementBytes, HostArray } = DTYPES[dtype];
    const isUniform = distribution.kind === "uniform";
    const perThread = isUniform ? 1 : 2;
    const kernel = this.kernel(`${distribution.kind}_${dtype}`);
    const settings = (
      isUniform
        ? [distribution.high - distribution.low, distribution.low, distribution.high]
        : [distribution.mean, distribution.deviation]
    ).map((value) => new HostArray(1).fill(value));

    const draw = (stream: NativeStream, [memory, offset]: Location, to: Location, length: number): void => {
      const threads = Math.ceil(length / perThread);
      const count = (threads * perThread * elementBytes) / WORD_BYTES;
      this.generator.words(stream, memory, offset, count);
      const parameters = [[memory, offset] as const, to, BigUint64Array.of(BigInt(length)), ...settings];
      addon.launchKernel(stream, kernel, [Math.ceil(threads / THREADS), 1, 1, THREADS, 1, 1, 0], parameters);
    };
    const attachment: NativeCall = (stream, { writes: [{ at, bytes }] }) => {
      const length = bytes / elementBytes;
      const paired = length - (length % perThread);
      if (paired > 0) draw(stream, at, at, paired);
      if (paired === length) return;
      this.spare ??= addon.allocate(stream, "device", PAIR_OF_F64_BYTES);
      draw(stream, [this.spare, 0], [at[0], at[1] + paired * elementBytes], 1);
    };
    return { attachment };
  }

  private kernel(name: string): NativeKernel {
    this.module ??= this.addon.loadModule(this.context, new TextEncoder().encode(randomPtx()));
    if (!this.kernels.has(name)) this.kernels.set(name, this.addon.findKernel(this.module, name));
    return this.kernels.get(name)!;
  }
}
