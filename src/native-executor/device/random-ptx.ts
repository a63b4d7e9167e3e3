// Kernels that turn cuRAND's raw words into values, in place. cuRAND has no range for its uniforms, and its own f64
// calls take their words in an order that it does not document, which the simulator could not promise to match.
import type { RandomDtype } from "../../device/backend.js";

const LOG_TERMS = 12;
const SINE_TERMS = 16;

/** A constant with all its bits. */
function f64(value: number): string {
  return `0d${new BigUint64Array(Float64Array.of(value).buffer)[0].toString(16).padStart(16, "0")}`;
}

const factorial = (n: number): number => (n < 2 ? 1 : n * factorial(n - 1));

/** target = Σ coefficient(k) · x^k */
function polynomial(target: string, x: string, terms: number, coefficient: (k: number) => number): string {
  const steps = Array.from({ length: terms }, (_, index) => f64(coefficient(terms - 1 - index)));
  return `mov.f64 ${target}, ${f64(0)};${steps.map((each) => `\n  fma.rn.f64 ${target}, ${target}, ${x}, ${each};`).join("")}`;
}

/** Sets %value, above 0 and up to 1, from the words of this thread's element number `index`. */
const loadUniform = {
  f32: (index: number): string => `
  ld.global.u32 %word, [%from+${4 * index}];
  cvt.rn.f32.u32 %value, %word;
  fma.rn.f32 %value, %value, 0f2F800000, 0f2F000000;`,
  f64: (index: number): string => `
  ld.global.u32 %bits, [%from+${8 * index}];
  ld.global.u32 %t, [%from+${8 * index + 4}];
  shl.b64 %t, %t, 21;
  xor.b64 %bits, %bits, %t;
  cvt.rn.f64.u64 %value, %bits;
  fma.rn.f64 %value, %value, ${f64(2 ** -53)}, ${f64(2 ** -54)};`,
};

/** Each thread takes `each` elements from number %index on, and returns at once if there are none. */
function entry(name: string, dtype: RandomDtype, each: number, parameters: readonly string[], body: string): string {
  return `
.visible .entry ${name}_${dtype}(
  .param .u64 from, .param .u64 to, .param .u64 count, ${parameters.map((what) => `.param .${dtype} ${what}`).join(", ")}
) {
  .reg .pred %is;
  .reg .b32 %word, %block, %threads;
  .reg .b64 %from, %to, %count, %index, %bits, %t;
  .reg .${dtype} %value, %given;
  .reg .f64 %x, %y, %square, %sum, %exponent, %radius, %mean;
  mov.u32 %word, %tid.x;
  mov.u32 %block, %ctaid.x;
  mov.u32 %threads, %ntid.x;
  cvt.u64.u32 %index, %word;
  mad.wide.u32 %index, %block, %threads, %index;
  mul.lo.u64 %index, %index, ${each};
  ld.param.u64 %count, [count];
  setp.ge.u64 %is, %index, %count;
  @%is ret;
  ld.param.u64 %from, [from];
  ld.param.u64 %to, [to];
  mad.lo.u64 %from, %index, ${dtype === "f32" ? 4 : 8}, %from;
  mad.lo.u64 %to, %index, ${dtype === "f32" ? 4 : 8}, %to;${body}
  ret;
}
`;
}

/** The explicit rounding keeps the compiler from fusing the two steps, which would change the last bit. */
const uniform = (dtype: RandomDtype): string => `${loadUniform[dtype](0)}
  ld.param.${dtype} %given, [scale];
  mul.rn.${dtype} %value, %value, %given;
  ld.param.${dtype} %given, [low];
  add.rn.${dtype} %value, %value, %given;
  ld.param.${dtype} %given, [high];
  min.${dtype} %value, %value, %given;
  st.global.${dtype} [%to], %value;`;

/** %radius = √(-2 ln %x). With x = m · 2^e and m near 1, ln x = e ln 2 + 2 atanh((m - 1) / (m + 1)). */
const radius = `
  mul.f64 %y, %x, ${f64(Math.SQRT2)};
  mov.b64 %bits, %y;
  shr.u64 %bits, %bits, 52;
  sub.s64 %bits, %bits, 1023;
  cvt.rn.f64.s64 %exponent, %bits;
  shl.b64 %bits, %bits, 52;
  mov.b64 %t, %x;
  sub.s64 %t, %t, %bits;
  mov.b64 %x, %t;
  add.f64 %y, %x, ${f64(1)};
  sub.f64 %x, %x, ${f64(1)};
  div.rn.f64 %x, %x, %y;
  mul.f64 %square, %x, %x;
  ${polynomial("%sum", "%square", LOG_TERMS, (k) => -4 / (2 * k + 1))}
  mul.f64 %sum, %sum, %x;
  fma.rn.f64 %sum, %exponent, ${f64(-2 * Math.LN2)}, %sum;
  sqrt.rn.f64 %radius, %sum;`;

/** Box and Muller's pair, worked out in f64 for both dtypes. */
function normal(dtype: RandomDtype): string {
  const widen = (to: string, from: string): string => `${dtype === "f32" ? "cvt.f64.f32" : "mov.f64"} ${to}, ${from};`;
  const store = (index: number): string => `
  fma.rn.f64 %sum, %sum, %radius, %mean;
  ${dtype === "f32" ? "cvt.rn.f32.f64" : "mov.f64"} %value, %sum;
  st.global.${dtype} [%to+${index * (dtype === "f32" ? 4 : 8)}], %value;`;
  return `${loadUniform[dtype](0)}
  ${widen("%x", "%value")}${radius}
  ld.param.${dtype} %given, [deviation];
  ${widen("%y", "%given")}
  mul.f64 %radius, %radius, %y;
  ld.param.${dtype} %given, [mean];
  ${widen("%mean", "%given")}${loadUniform[dtype](1)}
  ${widen("%x", "%value")}
  cvt.rni.f64.f64 %y, %x;
  sub.f64 %x, %x, %y;
  mul.f64 %x, %x, ${f64(2 * Math.PI)};
  mul.f64 %square, %x, %x;
  ${polynomial("%sum", "%square", SINE_TERMS, (k) => (-1) ** k / factorial(2 * k + 1))}
  mul.f64 %sum, %sum, %x;${store(0)}
  add.u64 %index, %index, 1;
  setp.ge.u64 %is, %index, %count;
  @%is ret;
  ${polynomial("%sum", "%square", SINE_TERMS, (k) => (-1) ** k / factorial(2 * k))}${store(1)}`;
}

/** `uniform_f32`, `uniform_f64`, `normal_f32` and `normal_f64`. */
export function randomPtx(): string {
  const entries = (["f32", "f64"] as const).flatMap((dtype) => [
    entry("uniform", dtype, 1, ["scale", "low", "high"], uniform(dtype)),
    entry("normal", dtype, 2, ["mean", "deviation"], normal(dtype)),
  ]);
  return `.version 6.0\n.target sm_50\n.address_size 64\n${entries.join("")}`;
}
