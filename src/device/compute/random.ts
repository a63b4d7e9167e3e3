import { byteLengthOf, dtypeInfo } from "../../core/dtypes/dtypes.js";
import { checkOptions, describeValue, InputError, requireFinite } from "../../core/support/index.js";
import type { Distribution, RandomDtype, RandomSource } from "../backend.js";
import { DeviceBuffer, type NameOption } from "../memory/buffer.js";
import { allocate, prepared } from "../memory/lifetime.js";
import type { Runtime } from "../session/runtime.js";
import { call } from "./call.js";

const DEFAULT_SEED = 299_792_458n;

export interface UniformOptions extends NameOption {
  /** Values lie above `low` and up to `high`, before rounding. The defaults are 0 and 1. */
  low?: number;
  high?: number;
}

export interface NormalOptions extends NameOption {
  /** By default `mean` is 0 and `deviation` is 1. */
  mean?: number;
  deviation?: number;
}

/** One sequence of random numbers from cuRAND's Philox generator, on the device's stream: `device.random`. */
export class Random {
  private currentSeed = DEFAULT_SEED;
  private source: RandomSource | undefined;

  /** @internal */
  constructor(private readonly runtime: Runtime) {}

  get seed(): bigint {
    return this.currentSeed;
  }

  /** Setting the seed restarts the sequence, even if the seed is the same. */
  set seed(seed: bigint | number) {
    if ((typeof seed !== "bigint" && !Number.isSafeInteger(seed)) || seed < 0 || seed >= 2n ** 64n) {
      throw new InputError(`A seed is a whole number from 0 to 2^64 - 1, not ${describeValue(seed)}.`);
    }
    this.runtime.session.requireOpen();
    this.source?.restart(BigInt(seed));
    this.currentSeed = BigInt(seed);
  }

  uniform<Type extends RandomDtype>(dtype: Type, length: number, options: UniformOptions = {}): DeviceBuffer<Type> {
    checkOptions("uniform", options, ["low", "high", "name"]);
    const { low = 0, high = 1, name } = options;
    for (const [what, value] of Object.entries({ low, high })) requireHeld(what, value, dtype);
    requireHeld("high - low", high - low, dtype);
    if (low > high) throw new InputError(`low (${low}) must not be above high (${high}).`);
    return this.generate(dtype, length, { kind: "uniform", low, high }, name);
  }

  normal<Type extends RandomDtype>(dtype: Type, length: number, options: NormalOptions = {}): DeviceBuffer<Type> {
    checkOptions("normal", options, ["mean", "deviation", "name"]);
    const { mean = 0, deviation = 1, name } = options;
    for (const [what, value] of Object.entries({ mean, deviation })) requireHeld(what, value, dtype);
    if (deviation < 0) throw new InputError(`A deviation cannot be negative, as ${deviation} is.`);
    return this.generate(dtype, length, { kind: "normal", mean, deviation }, name);
  }

  private generate<Type extends RandomDtype>(
    dtype: Type,
    length: number,
    distribution: Distribution,
    name?: string,
  ): DeviceBuffer<Type> {
    const { runtime } = this;
    const { backend, stream, defaultKind: kind } = runtime;
    const block = allocate(runtime, {
      label: name ?? distribution.kind,
      kind,
      bytes: byteLengthOf(dtype, length),
    });
    const buffer = new DeviceBuffer(runtime, block, dtype);
    if (length === 0 || block.freed) return buffer;
    prepared(runtime, block, () => {
      this.source ??= backend.openRandom(this.currentSeed);
      const work = { name: distribution.kind, reads: [], writes: [buffer], stream };
      call(runtime, work, this.source.generate(dtype, distribution));
    });
    return buffer;
  }
}

function requireHeld(what: string, value: unknown, dtype: RandomDtype): void {
  dtypeInfo(dtype);
  if (dtype !== "f32" && dtype !== "f64") {
    throw new InputError(`unsupported dtype ${describeValue(dtype)} for random values, which are f32 or f64.`);
  }
  requireFinite(what, value);
  if (dtype === "f32" && !Number.isFinite(Math.fround(value))) throw new InputError(`${what} is too large for f32.`);
}
