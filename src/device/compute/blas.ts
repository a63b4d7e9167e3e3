import { DTYPES } from "../../core/dtypes/dtypes.js";
import { checkOptions, InputError, quote, requireFinite, requireFlag, requireWhole } from "../../core/support/index.js";
import { type BlasLibrary, GEMM_DTYPES, type GemmDtype } from "./gemm-backend.js";
import { streamOf, type StreamOption } from "../execution/stream.js";
import { isOutsideCapture } from "../execution/waits.js";
import { DeviceBuffer } from "../memory/buffer.js";
import type { Runtime } from "../session/runtime.js";
import { call } from "./call.js";

const MAX_SIDE = 2 ** 31 - 1;

/** c = alpha·a·b + beta·c on row-major matrices, where a is m × k and b is k × n after any transposition. */
export interface GemmOptions<Type extends GemmDtype = "f32"> extends StreamOption {
  a: DeviceBuffer<Type>;
  b: DeviceBuffer<Type>;
  /** The result. Whatever the dtypes, sums are accumulated in f32. */
  c: DeviceBuffer<Type> | DeviceBuffer<"f32">;
  m: number;
  n: number;
  k: number;
  /** By default `alpha` is 1 and `beta` is 0. With a `beta` of 0, c is not read. */
  alpha?: number;
  beta?: number;
  transposeA?: boolean;
  transposeB?: boolean;
}

const KEYS = ["a", "b", "c", "m", "n", "k", "alpha", "beta", "transposeA", "transposeB", "stream"];

function requireDtype({ dtype, name }: DeviceBuffer, allowed: readonly string[], rule: string): void {
  if (!allowed.includes(dtype)) throw new InputError(`unsupported dtype "${dtype}" of ${quote(name)}: ${rule}.`);
}

/** Matrix products by cuBLAS, available as `device.blas`. */
export class Blas {
  private library: BlasLibrary | undefined;

  /** @internal */
  constructor(private readonly runtime: Runtime) {}

  /** The `cublasHandle_t`, for other native code. It stays on the device's stream. On the simulator it is 0. */
  get handle(): bigint {
    return this.open()?.handle ?? 0n;
  }

  gemm<Type extends GemmDtype>(options: GemmOptions<Type>): void {
    checkOptions("gemm", options ?? null, KEYS);
    const { runtime } = this;
    const { a, b, c, m, n, k, alpha = 1, beta = 0, transposeA = false, transposeB = false } = options;
    for (const matrix of [a, b, c]) runtime.own<DeviceBuffer>("a buffer", matrix, DeviceBuffer);
    requireDtype(a, GEMM_DTYPES, "gemm takes f32, f16 or bf16");
    requireDtype(b, [a.dtype], `b must be ${a.dtype}, as a is`);
    requireDtype(c, [a.dtype, "f32"], `c must be ${a.dtype}, as a is${a.dtype === "f32" ? "" : ", or f32"}`);
    for (const [what, side] of Object.entries({ m, n, k })) {
      requireWhole(what, side);
      if (side > MAX_SIDE) throw new InputError(`${what} is ${side}, and cuBLAS takes at most 2^31 - 1.`);
    }
    for (const [what, factor] of Object.entries({ alpha, beta })) requireFinite(what, factor);
    for (const [what, flag] of Object.entries({ transposeA, transposeB })) requireFlag(what, flag);
    const stream = streamOf(runtime, options.stream);

    const dtypes = { inputDtype: a.dtype, outputDtype: c.dtype };
    const gemm = { ...dtypes, m, n, k, alpha: Math.fround(alpha), beta: Math.fround(beta), transposeA, transposeB };
    const payload = this.open()?.gemm(gemm);
    const reads = gemm.beta === 0 ? [a, b] : [a, b, c];
    const elementBytes = a.dtype === "f32" ? undefined : [a, b, c].map(({ dtype }) => DTYPES[dtype].bytes);
    const facts = { gemm: [m, n, k], elementBytes };
    if (payload) call(runtime, { name: "gemm", reads, writes: [c], stream, facts }, payload);
  }

  private open(): BlasLibrary | undefined {
    const { session, backend, stream } = this.runtime;
    session.requireOpen();
    if (!this.library && isOutsideCapture(session, "starting cuBLAS", "Use it once before the capture.")) {
      this.library = backend.openBlas(session.state.stream(stream));
    }
    return this.library;
  }
}
