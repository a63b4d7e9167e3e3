import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { readLifetimes, readSnapshot } from "../../src/formats/index.js";
import { bestFitAllocator, firstFitAllocator, InputError, pytorchAllocator, replaySnapshot } from "../../src/index.js";
import { checkAllocator, scoreAllocators, scoreAllocatorsAsync } from "../../src/testing/index.js";
import { TWINS } from "../planted/device-allocators.js";

const MIB = 2 ** 20;
const BUILT_IN = { best: bestFitAllocator, first: firstFitAllocator, pytorch: pytorchAllocator };

/** Frees leave holes of 30 and 20 bytes, then 20 and 30 are requested. First fit splits the larger hole. */
const TWO_HOLES = [
  { bytes: 30, start: 0, end: 1 },
  { bytes: 10, start: 0 },
  { bytes: 20, start: 0, end: 1 },
  { bytes: 10, start: 0 },
  { bytes: 20, start: 1 },
  { bytes: 30, start: 2 },
  { bytes: 0, start: 2 },
];
const figures = ({ allocators }) => allocators.map((row) => [row.name, row.peakBytes, row.smallestHeapBytes]);
const rowOf = (make, lifetimes = TWO_HOLES, options) => scoreAllocators(lifetimes, { make }, options).allocators[0];

describe("the built-in policies pass the test kit", () => {
  test.each([
    [bestFitAllocator, { policy: "best-fit", align: 8 }],
    [firstFitAllocator, { policy: "first-fit", align: 8, minBytes: 0 }],
    [pytorchAllocator, { align: 512, freeOnAnyStream: false }],
    [pytorchAllocator, { align: 4096, freeOnAnyStream: false }],
  ])("%o", (make, options) => {
    expect(checkAllocator(make, { ...options, runs: 50 }).runs).toBe(50);
  });
});

test("figures that can be worked out by hand", async () => {
  const score = scoreAllocators(TWO_HOLES, BUILT_IN);
  expect(figures(score)).toEqual([
    ["best", 70, 70],
    ["first", 100, 100],
    ["pytorch", 2 * MIB, 2 * MIB],
    ["packing", 70, 70],
  ]);
  expect([score.lowerBoundBytes, score.allocators[1].fragmentation]).toEqual([70, expect.closeTo(0.3)]);
  expect(
    await scoreAllocatorsAsync(TWO_HOLES, { ...BUILT_IN, best: async (...given) => bestFitAllocator(...given) }),
  ).toEqual(score);
});

test("a cache serves in less than its peak, and keeps streams apart", () => {
  const growing = [20, 40, 60].map((size, start) => ({ bytes: size * MIB, start, end: start + 1 }));
  const manyStreams = [...Array(40).keys()].map((stream) => ({
    bytes: 20 * MIB,
    start: stream,
    end: stream + 1,
    stream,
  }));
  for (const make of [pytorchAllocator, TWINS.caching.make]) {
    expect(rowOf(make, growing)).toMatchObject({ peakBytes: 120 * MIB, smallestHeapBytes: 60 * MIB });
    expect(rowOf(make, manyStreams)).toMatchObject({ peakBytes: 800 * MIB, smallestHeapBytes: 20 * MIB });
  }
});

test("PyTorch's row is the peak of the run that a snapshot recorded", async () => {
  const bytes = readFileSync("test/fixtures/pytorch/resnet-train.pickle.gz");
  const [{ lifetimes }, snapshot] = await Promise.all([readLifetimes(bytes), readSnapshot(bytes)]);
  expect(rowOf(pytorchAllocator, lifetimes, { timeMs: 0 }).peakBytes).toBe(
    replaySnapshot(snapshot).report.peakReservedBytes,
  );
});

test("a buffer's alignment costs padding, unless the allocator takes alignments", () => {
  const lifetimes = [{ bytes: 256, start: 0, align: 256 }];
  expect(rowOf(bestFitAllocator, lifetimes).peakBytes).toBe(511);
  expect(rowOf(bestFitAllocator, lifetimes, { align: 256 }).peakBytes).toBe(256);
  expect(rowOf(TWINS.ordered.make, lifetimes).peakBytes).toBe(256);
});

test("a pool that cannot start in a small heap gets a larger one", () => {
  const large = (capacity, align) => (capacity < 2 ** 20 ? expect.unreachable() : bestFitAllocator(capacity, align));
  expect(rowOf(large)).toMatchObject({ peakBytes: 70, smallestHeapBytes: 2 ** 20 });
});

test("an allocator may fill its heap from the end, or take only some capacities", () => {
  const mirrored = (capacity, align) => {
    if (!Number.isInteger(Math.log2(capacity))) throw new RangeError("Only a power of two.");
    const heap = firstFitAllocator(capacity, align);
    return {
      allocate(bytes) {
        const offset = heap.allocate(bytes);
        return offset === null ? null : capacity - offset - bytes;
      },
      free: (offset, bytes) => heap.free(capacity - offset - bytes, bytes),
    };
  };
  expect(rowOf(mirrored)).toMatchObject({ peakBytes: 100, smallestHeapBytes: 128 });
});

test.each([
  [() => 0, /fails the overlap check: buffer 1 \(0\.\.10\) overlaps buffer 0/],
  [() => null, /4,294,967,296 bytes it refuses buffer 0, of 30 bytes/],
])("an allocator that cheats or refuses has no figures: %s", (allocate, failure) => {
  expect(rowOf(() => ({ allocate, free() {} }))).toMatchObject({
    peakBytes: null,
    failure: expect.stringMatching(failure),
  });
});

test.each([
  [[[], BUILT_IN], /no buffer/],
  [[[{ bytes: -1, start: 0 }], BUILT_IN], /buffers\[0\]\.bytes/],
  [[[{ bytes: 1, start: 0, stream: -1 }], BUILT_IN], /stream must be/],
  [[TWO_HOLES, [bestFitAllocator]], /must be an object/],
  [[TWO_HOLES, { mine: 4 }], /"mine" must be a function/],
  [[TWO_HOLES, BUILT_IN, { align: 3 }], /power of two/],
  [[TWO_HOLES, BUILT_IN, { time: 3 }], /no option "time"/],
])("%j is refused", (given, message) => {
  expect(() => scoreAllocators(...given)).toThrow(InputError);
  expect(() => scoreAllocators(...given)).toThrow(message);
});
