import { expect, test } from "vitest";
import { growthPerCycle, MAX_BYTES_PER_CYCLE, settledMemory } from "../support/process-memory.js";

const MiB = 2 ** 20;
const ROUNDS = 20;
const CYCLES = 5000;

const jitter = (round) => (((round * 7) % 5) * MiB) / 4;
const step = (at, bytes) => (round) => (round >= at ? bytes : 0);
const leak = (bytesPerCycle) => (round) => round * CYCLES * bytesPerCycle;

function trendOf(parts) {
  const sampleAt = (round) => parts.reduce((sum, part) => sum + part(round), 300 * MiB);
  const samples = Array.from({ length: ROUNDS + 1 }, (_, round) => sampleAt(round));
  return growthPerCycle(samples, CYCLES);
}

test("a steady leak is given in bytes per cycle", () => {
  expect(trendOf([leak(200)])).toBe(200);
});

test("a step passes, in whichever round it comes", () => {
  for (let at = 1; at <= ROUNDS; at++) expect(trendOf([jitter, step(at, 64 * MiB)])).toBeLessThan(MAX_BYTES_PER_CYCLE);
});

test("two steps pass", () => {
  expect(trendOf([jitter, step(1, 40 * MiB), step(11, 40 * MiB)])).toBeLessThan(MAX_BYTES_PER_CYCLE);
});

test.each([
  ["of 16 MiB in 100,000 cycles", [leak((16 * MiB + 1) / 100_000)]],
  ["under jitter", [leak(200), jitter]],
  ["that a drop hides from first and last sample", [leak(200), step(10, -64 * MiB)]],
  ["that comes in a lump every fourth round", [(round) => leak(300)(round - (round % 4))]],
])("a leak %s fails", (_, parts) => {
  expect(trendOf(parts)).toBeGreaterThan(MAX_BYTES_PER_CYCLE);
});

test("too few samples are refused", () => {
  expect(() => growthPerCycle([1, 2, 3, 4, 5, 6], CYCLES)).toThrow("too few");
});

test.each([0, 300])("%i bytes kept in each cycle are seen for what they are, among freed pages", async (keptBytes) => {
  const kept = [];
  const samples = [];
  for (let round = 0; round <= 10; round++) {
    // The small blocks that stay keep the C library from shrinking its heap over the freed ones.
    const blocks = Array.from({ length: 40 * round }, () => Buffer.alloc(64 * 1024, 1));
    kept.push(Buffer.alloc(1024, 1));
    for (let part = 0; part < 50; part++) kept.push(Buffer.alloc((keptBytes * CYCLES) / 50, 1));
    blocks.length = 0;
    samples.push((await settledMemory()).residentBytes);
  }
  expect(Math.abs(growthPerCycle(samples, CYCLES) - keptBytes)).toBeLessThan(100);
});
