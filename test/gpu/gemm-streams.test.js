import { expect, test } from "vitest";
import { openGpu } from "../../src/native-executor/index.js";
import { closingAfterTest, delay, ramp } from "../device/suite/support.js";

const open = closingAfterTest(openGpu);
// With such a long inner dimension and small result, cuBLAS splits the sum and keeps partial sums in a workspace.
const [SIDE, K] = [64, 2 ** 16];

/** Twelve products, each on its own stream and with its own result, which is exact. */
function productsOn(device, dtype) {
  const b = device.empty(dtype, K * SIDE);
  b.fill(2 ** -8);
  const products = ramp(12, 1).map((value) => {
    const a = device.empty(dtype, SIDE * K);
    a.fill(value * 2 ** -8);
    return { a, b, c: device.zeros(dtype, SIDE * SIDE), m: SIDE, n: SIDE, k: K, beta: 1, stream: device.newStream() };
  });
  device.synchronize();
  return products;
}

function expectRounds(device, products, rounds) {
  device.synchronize();
  expect(products.map(({ c }) => [...new Set(c.download())])).toEqual(ramp(12, 1).map((value) => [rounds * value]));
}

test.each(["f32", "f16", "bf16"])("%s products on many streams at once keep out of each other's workspace", (dtype) => {
  const device = open();
  const products = productsOn(device, dtype);
  for (const product of products) device.blas.gemm(product);
  // So that they all start together.
  delay(device, device.stream, 100);
  for (const { stream } of products) stream.wait(device.stream);
  for (let round = 1; round < 20; round++) for (const product of products) device.blas.gemm(product);
  expectRounds(device, products, 20);
});

test.each(["f32", "f16", "bf16"])("so do %s products in the branches of a graph", (dtype) => {
  const device = open();
  const products = productsOn(device, dtype);
  expect(device.blas.handle).not.toBe(0n);
  const graph = device.capture(() => {
    for (const { stream } of products) stream.wait(device.stream);
    for (const product of products) device.blas.gemm(product);
    for (const { stream } of products) device.stream.wait(stream);
  });
  for (let round = 0; round < 20; round++) graph.launch();
  expectRounds(device, products, 20);
});
