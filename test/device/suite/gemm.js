import { describe, expect, test } from "vitest";
import { decode, encode, runPlan } from "../../../src/index.js";
import { delay, expectBadInput, kindOf, kindsOf, ramp, valuesOf } from "./support.js";

const DTYPE_PAIRS = [
  ["f16", "f16"],
  ["f16", "f32"],
  ["bf16", "bf16"],
  ["bf16", "f32"],
];

const roundedTo = (dtype, values) => decode(encode(values, dtype), dtype);
const sumOf = (values) => values.reduce((sum, value) => sum + value, 0);

function scattered(dtype, length) {
  const values = ramp(length).map((index) => Math.sin(index * index + length));
  return roundedTo(dtype, values);
}

/** A view that starts one element into its allocation, which is the least alignment that a matrix can have. */
const offBoundary = (device, dtype, values) => device.from(dtype, [0, ...values]).view(1, values.length);

function halves({ open }, input, output) {
  test.each([
    [16, 24, 64, false, false, (device, ...rest) => device.from(...rest)],
    [16, 8, 256, false, true, (device, ...rest) => device.from(...rest)],
    [9, 5, 129, true, false, offBoundary],
    [5, 9, 1, true, true, offBoundary],
  ])("%i × %i × %i is within its bound (transposed: %s, %s)", (m, n, k, transposeA, transposeB, place) => {
    const device = open();
    const [alpha, beta] = [0.75, -2];
    const [a, b, c] = [scattered(input, m * k), scattered(input, k * n), scattered(output, m * n)];
    const buffers = { a: place(device, input, a), b: place(device, input, b), c: place(device, output, c) };
    device.blas.gemm({ ...buffers, m, n, k, alpha, beta, transposeA, transposeB });
    const outside = valuesOf(buffers.c).flatMap((seen, cell) => {
      const [row, column] = [Math.floor(cell / n), cell % n];
      const products = ramp(k).map(
        (at) => alpha * a[transposeA ? at * m + row : row * k + at] * b[transposeB ? column * k + at : at * n + column],
      );
      const terms = [...products, beta * c[cell]];
      const [exact, bound] = [sumOf(terms), (k + 2) * 2 ** -22 * sumOf(terms.map(Math.abs))];
      const [least, most] = roundedTo(output, [exact - bound, exact + bound]);
      return seen >= least && seen <= most ? [] : [{ cell, seen, least, most }];
    });
    expect(outside).toEqual([]);
  });

  test("a long sum stays in f32, however it is split", () => {
    const device = open();
    const [side, k] = [8, 2 ** 13];
    // Every partial sum is exact in f32. But the first half of the terms add up to more than f16 holds, and need more
    // bits than bf16 has.
    const row = ramp(k).map((at) => (at === 0 ? 33 : at < k / 2 ? 32 : -32));
    const [a, b, c] = [device.empty(input, side * k), device.empty(input, k * side), device.empty(output, side * side)];
    for (const index of ramp(side)) a.upload(row, { offset: index * k });
    b.fill(1);
    device.blas.gemm({ a, b, c, m: side, n: side, k });
    expect(valuesOf(c)).toEqual(Array(side * side).fill(1));
  });

  test("with no terms, c is only scaled", () => {
    const device = open();
    const [none, c] = [device.zeros(input, 0), device.from(output, [1, 3])];
    device.blas.gemm({ a: none, b: none, c, m: 2, n: 1, k: 0, beta: 2 });
    expect(valuesOf(c)).toEqual([2, 6]);
  });

  test("sizes count elements, in the saved plan too", () => {
    const device = open({ record: true, findings: "collect" });
    const [a, c] = [device.zeros(input, 4), device.zeros(output, 8)];
    for (const to of [c.view(0, 4), c]) device.blas.gemm({ a, b: a, c: to, m: 2, n: 2, k: 2 });
    for (const { findings } of [device, runPlan(device.toPlan())]) {
      expect(kindsOf(findings)).toEqual(["size-mismatch"]);
      expect(findings[0].message).toContain("has 8 elements, and is used as 2 × 2");
    }
  });
}

function onStreams({ open }, dtype) {
  function operands(device) {
    const [a, b] = [device.from(dtype, [1, 2, 3, 4]), device.from(dtype, [5, 6])];
    return { a, b, c: device.empty(dtype, 2), m: 2, n: 1, k: 2 };
  }

  test("it follows its stream's work, and the next one is on the device's stream again", () => {
    const device = open();
    const [stream, product] = [device.newStream(), operands(device)];
    device.blas.gemm(product);
    device.synchronize();
    delay(device, stream);
    product.b.fill(1, { stream });
    device.blas.gemm({ ...product, stream });
    expect(valuesOf(product.c, { stream })).toEqual([3, 7]);
    delay(device, device.stream);
    product.b.fill(2);
    device.blas.gemm(product);
    expect(valuesOf(product.c)).toEqual([6, 14]);
  });

  test("it races with another stream", () => {
    const device = open();
    const product = operands(device);
    device.blas.gemm({ ...product, stream: device.newStream() });
    expect(kindOf(() => product.b.zero())).toBe("race");
  });

  test("it is captured with its stream", () => {
    const device = open();
    const [stream, product] = [device.newStream(), operands(device)];
    device.blas.gemm(product);
    device.synchronize();
    const graph = device.capture(() => device.blas.gemm({ ...product, stream }), { stream });
    product.b.upload([1, 0]);
    graph.launch({ stream });
    expect(valuesOf(product.c, { stream })).toEqual([1, 3]);
  });
}

export function gemm(backend) {
  describe.each(DTYPE_PAIRS)("%s into %s", (input, output) => halves(backend, input, output));
  describe.each(["f32", "bf16"])("%s on a stream", (dtype) => onStreams(backend, dtype));

  test.each([
    [["f64", "f64", "f64"], /"f64" of "a#\d": gemm takes f32, f16 or bf16/],
    [["f16", "bf16", "f16"], /"bf16" of "b#\d": b must be f16, as a is/],
    [["f16", "f16", "bf16"], /"bf16" of "c#\d": c must be f16, as a is, or f32\./],
    [["f32", "f32", "f16"], /"f16" of "c#\d": c must be f32, as a is\./],
  ])("%j is refused", (dtypes, message) => {
    const device = backend.open();
    const [a, b, c] = dtypes.map((dtype, index) => device.zeros(dtype, 1, { name: "abc"[index] }));
    expectBadInput(() => device.blas.gemm({ a, b, c, m: 1, n: 1, k: 1 }), message);
  });
}
