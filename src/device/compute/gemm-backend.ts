// What a back end needs to know of a matrix product.
import type { Payload } from "../../core/simulator/index.js";

export const GEMM_DTYPES = ["f32", "f16", "bf16"] as const;
export type GemmDtype = (typeof GEMM_DTYPES)[number];

/** A product of row-major matrices. Its `call` op reads a, b and (unless `beta` is 0) c, and writes c. */
export interface Gemm {
  /** The dtype of a and b. */
  readonly inputDtype: GemmDtype;
  /** The dtype of c: `inputDtype` or f32. */
  readonly outputDtype: GemmDtype;
  readonly m: number;
  readonly n: number;
  readonly k: number;
  readonly alpha: number;
  readonly beta: number;
  readonly transposeA: boolean;
  readonly transposeB: boolean;
}

export interface BlasLibrary {
  readonly handle: bigint;
  gemm(gemm: Gemm): Payload;
}
