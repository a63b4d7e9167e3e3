import { decode, encode } from "../../core/dtypes/convert.js";
import type { Payload } from "../../core/simulator/index.js";
import type { Gemm } from "../compute/gemm-backend.js";

/** Sums in f64 and then rounds, so the result is nearer the true product than that of cuBLAS, and may differ. */
export function gemmTwin(gemm: Gemm): Payload {
  const { inputDtype, outputDtype, m, n, k, alpha, beta, transposeA, transposeB } = gemm;
  const [aRowStep, aInnerStep] = transposeA ? [1, m] : [k, 1];
  const [bInnerStep, bColumnStep] = transposeB ? [1, k] : [n, 1];
  return {
    twin(reads, [output]) {
      const [a, b, before] = reads.map((bytes, index) => decode(bytes, index < 2 ? inputDtype : outputDtype));
      const c = new Float32Array(m * n);
      const sums = new Float64Array(n);
      for (let row = 0; row < m; row++) {
        sums.fill(0);
        // As in BLAS, a and b do not count if alpha is 0, not even their NaNs.
        for (let inner = 0; alpha !== 0 && inner < k; inner++) {
          const factor = a[row * aRowStep + inner * aInnerStep];
          for (let column = 0; column < n; column++)
            sums[column] += factor * b[inner * bInnerStep + column * bColumnStep];
        }
        for (let column = 0; column < n; column++) {
          c[row * n + column] = alpha * sums[column] + (beta === 0 ? 0 : beta * before[row * n + column]);
        }
      }
      encode(c, outputDtype, output);
    },
  };
}
