// The pattern and the kernel are part of the plan format, so this spells them out again as docs/plans.md does.
import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { runPlan } from "../../src/index.js";
import { alloc, copy, fill, kernel, read, stream, write } from "../support/plans.js";

const G = 0x9e3779b97f4a7c15n;
const wrap = (value) => BigInt.asUintN(64, value);

function mix(value) {
  let z = wrap(value);
  z = wrap((z ^ (z >> 30n)) * 0xbf58476d1ce4e5b9n);
  z = wrap((z ^ (z >> 27n)) * 0x94d049bb133111ebn);
  return z ^ (z >> 31n);
}

function pattern(seed, bytes) {
  const words = BigUint64Array.from({ length: Math.ceil(bytes / 8) }, (_, j) => mix(seed + BigInt(j + 1) * G));
  return Buffer.from(words.buffer, 0, bytes);
}

function kernelOutput(inputs, m, bytes) {
  let digest = 0n;
  inputs.forEach((input, k) => {
    const key = mix(BigInt(k + 1) * G + BigInt(input.length));
    const padded = Buffer.concat([input], Math.ceil(input.length / 8) * 8);
    digest += key;
    for (let j = 0; j < padded.length / 8; j++) digest += mix(padded.readBigUInt64LE(8 * j) + key + BigInt(j + 1) * G);
  });
  return pattern(mix(digest + BigInt(m + 1) * G), bytes);
}

const valueOf = (bytes) =>
  bytes.length <= 256 ? { hex: bytes.toString("hex") } : { digest: createHash("sha256").update(bytes).digest("hex") };
const seeded = (to, seed, more) => ({ op: "write", to, seed, ...more });

test("seed 0 gives SplitMix64's published first output", () => {
  const { results } = runPlan([alloc("a", 8), seeded("a", 0), read("a")]);
  expect(Buffer.from(results[0].hex, "hex").readBigUInt64LE()).toBe(0xe220a8397b1dcdafn);
});

test.for([0, 1, 7, 8, 256, 257, 4097, 300_001])("pattern and kernel on %i bytes", (bytes) => {
  const { results } = runPlan([
    alloc("a", bytes),
    alloc("b", 3),
    alloc("out", 21),
    seeded("a", 2 ** 53 - 1),
    write("b", "010203"),
    read("a"),
    kernel(["a", "b"], ["out", "a"]),
    read("out"),
    read("a"),
  ]);
  const inputs = [pattern(2n ** 53n - 1n, bytes), Buffer.from([1, 2, 3])];
  expect(results).toMatchObject([inputs[0], kernelOutput(inputs, 0, 21), kernelOutput(inputs, 1, bytes)].map(valueOf));
});

test("a wide fill is little-endian, and keeps its phase when part of it is copied", () => {
  const ops = [alloc("a", 8), alloc("b", 5), fill("a", 0x01020304, { width: 4 }), copy("a", "b", { fromOffset: 3 })];
  expect(runPlan([...ops, read("b")]).results[0].hex).toBe("0104030201");
});

test("no value is given from the first race on", () => {
  const before = [stream("side"), alloc("a", 1), alloc("b", 1), write("b", "07"), read("b"), fill("a", 1)];
  const { results } = runPlan([...before, fill("a", 2, { stream: "side" }), read("b")]);
  expect(results).toEqual([{ line: 6, hex: "07" }, { line: 9 }]);
});

test("a chain of 20,000 kernels is resolved without recursion", () => {
  const bytes = 4104;
  const chain = Array.from({ length: 20_000 }, () => kernel(["a"], ["a"]));
  const [lazy, eager] = [chain, chain.flatMap((op) => [op, read("a", { bytes: 1 })])].map((ops) =>
    runPlan([alloc("a", bytes), seeded("a", 1), ...ops, read("a")]).results.at(-1),
  );
  expect(lazy.digest).toMatch(/^[0-9a-f]{64}$/);
  expect(lazy.digest).toBe(eager.digest);
});

test("bytes that nobody reads cost nothing", () => {
  const bytes = 2 ** 50;
  const ops = [alloc("a", bytes), alloc("b", bytes), seeded("a", 5), copy("a", "b"), kernel(["b"], ["a"])];
  const { results } = runPlan([...ops, read("b", { offset: 2 ** 49 + 3, bytes: 5 })], { capacity: 2 ** 51 });
  const word = Buffer.alloc(8);
  word.writeBigUInt64LE(mix(5n + (2n ** 46n + 1n) * G));
  expect(results[0].hex).toBe(word.subarray(3).toString("hex"));
});
