import { describe, expect, test } from "vitest";
import { layoutMamba, mambaTensors, mambaWeights } from "../../../src/index.js";
import { expectBadInput, kindOf, opNamesOf, ramp, valuesOf } from "./support.js";

const TENSORS = [
  { name: "a", values: [1, 2, 3] },
  { name: "__proto__", shape: [0, 4], values: [] },
  { name: "b", shape: [2, 2], values: Float32Array.of(4, 5, 6, 7) },
];
const MAMBA = { dModel: 4, layers: 2, dState: 2 };

const contentsOf = (tensors) => Array.from(tensors, ([name, buffer]) => [name, valuesOf(buffer)]);
const EXPECTED = TENSORS.map(({ name, values }) => [name, [...values]]);

export function mambaValues(inputDim) {
  const lengthOf = (shape) => shape.reduce((product, side) => product * side);
  const specs = mambaTensors({ ...MAMBA, inputDim });
  return Object.fromEntries(specs.map(({ name, shape }, index) => [name, ramp(lengthOf(shape), index)]));
}

export function modelMemory({ open }) {
  describe.each([
    ["f32", 4],
    ["bf16", 2],
    ["f16", 2],
  ])("%s", (dtype, bytes) => {
    test("flat weights are one allocation, one upload and a view for each tensor", () => {
      const device = open({ record: true });
      let weights;
      expect(opNamesOf(device, () => (weights = device.flatWeights(TENSORS, { dtype })))).toEqual([
        "alloc",
        "write",
        "view",
        "view",
        "view",
      ]);
      expect(contentsOf(weights)).toEqual(EXPECTED);
      expect(valuesOf(weights.buffer)).toEqual(ramp(7, 1));
      expect(weights.get("b").address - weights.buffer.address).toBe(BigInt(3 * bytes));
      weights.free();
      expect(kindOf(() => weights.get("a").download())).toBe("use-after-free");
    });

    test("training weights are one allocation each", () => {
      const device = open();
      const weights = device.trainingWeights(TENSORS, { dtype });
      expect(contentsOf(weights)).toEqual(EXPECTED);
      expect(device.leaks()).toHaveLength(3);
      weights.get("a").free();
      expect(weights.get("b")).toMatchObject({ dtype, length: 4 });
      weights[Symbol.dispose]();
      expect(device.leaks()).toEqual([]);
    });

    test("flat gradients have the same layout, and one memset zeroes them", () => {
      const device = open({ record: true });
      const weights = device.flatWeights(TENSORS, { dtype, align: 16 });
      expect(valuesOf(weights.buffer)).toEqual([1, 2, 3, ...Array(16 / bytes - 3).fill(0), 4, 5, 6, 7]);
      const gradients = device.flatGradients(weights);
      expect(gradients.layout).toEqual(weights.layout);
      expect(device.flatGradients(weights, { dtype: "f32" }).get("b").byteLength).toBe(16);
      expect(valuesOf(gradients.get("b"))).toEqual([0, 0, 0, 0]);
      gradients.buffer.copyFrom(weights.buffer);
      expect(opNamesOf(device, () => gradients.zero())).toEqual(["fill"]);
      expect(new Set(gradients.buffer.download())).toEqual(new Set([0]));
    });
  });

  test("the Mamba preset takes the width of its input from input_proj_w", () => {
    const device = open();
    const values = mambaValues(7);
    const weights = device.flatWeights(mambaWeights(MAMBA, values));
    expect(weights.layout).toEqual(layoutMamba({ ...MAMBA, inputDim: 7 }));
    expect(Object.fromEntries(contentsOf(weights))).toEqual(values);
    expect(device.flatGradients(mambaTensors({ ...MAMBA, inputDim: 7 })).layout).toEqual(weights.layout);
  });

  test("what is wrong with a tensor names it", () => {
    const device = open();
    const { norm_f_weight: last, ...rest } = mambaValues(4);
    expectBadInput(() => mambaWeights(MAMBA, rest), /"norm_f_weight" is missing/);
    expectBadInput(
      () => mambaWeights(MAMBA, { ...rest, norm_f_weight: last, norm_f_weights: last }),
      /"norm_f_weights"/,
    );
    expectBadInput(() => mambaWeights(MAMBA, { ...rest, input_proj_w: ramp(5) }), /"input_proj_w" has 5 values/);
    expectBadInput(() => device.flatWeights([{ name: "w", values: ["x"] }]), /"w".*Element 0/);
    expectBadInput(() => device.flatWeights([{ name: "w" }]), /"w"/);
    expectBadInput(() => device.flatWeights([TENSORS[0], TENSORS[0]]), /Two tensors are named "a"/);
    expectBadInput(() => device.flatWeights(TENSORS, { dtype: "u8" }), /bf16/);
    expectBadInput(() => device.flatGradients([{ name: "weight", shape: [1] }]).get("wieght"), /Did you mean "weight"/);
  });
}
