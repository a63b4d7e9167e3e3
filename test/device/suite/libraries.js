import { describe, expect, test } from "vitest";
import { encode, simulate } from "../../../src/index.js";
import { expectBadInput, kindOf, ramp, valuesOf } from "./support.js";

/** In standard deviations. docs/device.md states these tolerances. */
const NORMAL_TOLERANCE = { f32: 1e-6, f64: 1e-13 };

const sumOf = (values) => values.reduce((sum, value) => sum + value, 0);

function random({ open, computes }) {
  test("the seed is 299792458 until it is set", () => {
    const { random: source } = open();
    expect(source.seed).toBe(299792458n);
    source.seed = 2n ** 64n - 1n;
    expect(source.seed).toBe(2n ** 64n - 1n);
    for (const seed of [-1, 0.5, 2n ** 64n, "1"]) expectBadInput(() => (source.seed = seed), /seed/);
  });

  test("only f32 and f64 are random, of any length", () => {
    const device = open();
    for (const kind of ["uniform", "normal"]) {
      for (const dtype of ["f16", "bf16", "u32", "f4"])
        expectBadInput(() => device.random[kind](dtype, 2), /unsupported dtype/);
      for (const length of [0, 1, 3]) expect(device.random[kind]("f64", length).download()).toHaveLength(length);
    }
    expectBadInput(() => device.random.uniform("f32", 1, { low: 1, high: 0 }), /above high/);
    expectBadInput(() => device.random.uniform("f32", 1, { high: 1e39 }), /too large for f32/);
    expectBadInput(() => device.random.normal("f32", 1, { deviation: -1 }), /negative/);
  });

  test.runIf(computes)("the numbers are cuRAND's, and setting the seed restarts them", () => {
    const { random: source } = open();
    source.uniform("f32", 5);
    // The values are those of cuRAND's own host generator, for this seed and these places in its stream.
    for (let round = 0; round < 2; round++) {
      source.seed = 7;
      expect([...valuesOf(source.uniform("f32", 3)), ...valuesOf(source.uniform("f32", 1))]).toEqual([
        0.9545971155166626, 0.7501522302627563, 0.11417736113071442, 0.08565786480903625,
      ]);
      expect(valuesOf(source.uniform("f64", 2))).toEqual([0.17173542707262085, 0.2252949516713207]);
      const normals = source.normal("f32", 3).download();
      [-0.27856412529945374, 0.20494282245635986, 1.346595287322998].forEach((value, index) =>
        expect(normals[index]).toBeCloseTo(value, 5),
      );
      source.uniform("f32", 2 ** 18);
      expect(valuesOf(source.uniform("f32", 2))).toEqual([0.587394654750824, 0.4598724842071533]);
    }
  });

  test.runIf(computes).each(["f32", "f64"])("%s values follow their distributions", (dtype) => {
    const { random: source } = open();
    const length = 100_001;
    const uniform = valuesOf(source.uniform(dtype, length, { low: -2, high: 6 }));
    const normal = valuesOf(source.normal(dtype, length, { mean: 3, deviation: 2 }));
    const momentsOf = (values, mean) => [sumOf(values) / length, sumOf(values.map((x) => (x - mean) ** 2)) / length];
    const near = (...values) => values.map((value) => expect.closeTo(value, 1));
    expect(uniform.every((value) => value >= -2 && value <= 6)).toBe(true);
    expect([momentsOf(uniform, 2), momentsOf(normal, 3)]).toEqual([near(2, 64 / 12), near(3, 4)]);
  });

  test.runIf(computes)("a mixed run of draws matches the simulator: uniforms to the bit, normals closely", () => {
    const sources = [open(), simulate()].map((device) => device.random);
    for (const source of sources) source.seed = 0x123456789abcdef0n;
    for (const length of [1, 7, 300_001, 2]) {
      for (const dtype of ["f32", "f64"]) {
        const uniforms = sources.map((source) => source.uniform(dtype, length, { low: -0.1, high: 0.7 }).download());
        expect(Buffer.compare(...uniforms.map((values) => encode(values, dtype)))).toBe(0);
        const [seen, expected] = sources.map((source) => source.normal(dtype, length, { deviation: 3 }).download());
        const worst = seen.reduce((most, value, index) => Math.max(most, Math.abs(value - expected[index])), 0);
        expect(worst).toBeLessThanOrEqual(3 * NORMAL_TOLERANCE[dtype]);
      }
    }
  });
}

function blas({ open }) {
  test("there is one cuBLAS handle, which is null on the simulator", () => {
    const device = open();
    expect(device.blas.handle).toBe(device.blas.handle);
    expect(device.blas.handle === 0n).toBe(device.backend === "simulator");
  });

  test.each([
    [false, false],
    [true, false],
    [false, true],
    [true, true],
  ])("gemm is within its tolerance (transposed: %s, %s)", (transposeA, transposeB) => {
    const device = open();
    const [m, n, k, alpha, beta] = [33, 17, 129, 0.75, -2];
    const [a, b, c] = [m * k, k * n, m * n].map((length) =>
      Float32Array.from(ramp(length), (x) => Math.sin(x * x + length)),
    );
    const buffers = { a: device.from("f32", a), b: device.from("f32", b), c: device.from("f32", c) };
    device.blas.gemm({ ...buffers, m, n, k, alpha, beta, transposeA, transposeB });
    buffers.c.download().forEach((seen, cell) => {
      const [row, column] = [Math.floor(cell / n), cell % n];
      const products = ramp(k).map(
        (at) => alpha * a[transposeA ? at * m + row : row * k + at] * b[transposeB ? column * k + at : at * n + column],
      );
      const terms = [...products, beta * c[cell]];
      expect(Math.abs(seen - sumOf(terms))).toBeLessThanOrEqual((k + 2) * 2 ** -24 * sumOf(terms.map(Math.abs)));
    });
  });

  test("gemm does not read c when beta is 0, and can be captured", () => {
    const device = open();
    const [a, b, c] = [device.from("f32", [1, 2, 3, 4]), device.from("f32", [5, 6]), device.empty("f32", 2)];
    const multiply = () => device.blas.gemm({ a, b, c, m: 2, n: 1, k: 2 });
    multiply();
    expect(valuesOf(c)).toEqual([17, 39]);
    const graph = device.capture(multiply);
    b.upload([1, 0]);
    graph.launch();
    expect(valuesOf(c)).toEqual([1, 3]);
    const none = device.zeros("f32", 0);
    device.blas.gemm({ a: none, b: none, c, m: 2, n: 1, k: 0, beta: 2 });
    expect(valuesOf(c)).toEqual([2, 6]);
  });

  test("gemm checks its matrices", () => {
    const device = open();
    const [a, c] = [device.zeros("f32", 4), device.empty("f32", 4)];
    const gemm = (options) => () => device.blas.gemm({ a, b: a, c, m: 2, n: 2, k: 2, ...options });
    expect([{ beta: 1 }, { k: 3 }, { c: a }].map((options) => kindOf(gemm(options)))).toEqual([
      "uninitialized-read",
      "size-mismatch",
      "overlapping-copy",
    ]);
    expectBadInput(gemm({ b: device.zeros("f16", 4) }), /unsupported dtype "f16"/);
  });
}

export function libraries(backend) {
  describe("cuRAND", () => random(backend));
  describe("cuBLAS", () => blas(backend));
}
