import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { seededRandom } from "../../bench/harness/random.js";
import { NO_CAPACITY, wasmBase64 } from "../../src/core/wasm/generated/packing.js";
import { instantiate } from "../../src/core/wasm/instantiate.js";
import { pack } from "../../src/index.js";

const ALIGNMENTS = [[1], [4], [2, 4], [1, 2, 4], [1, 1, 2], [1, 2, 3, 5]];
const seeds = fc.noBias(fc.integer({ min: 1, max: 2 ** 31 - 1 }));

/**
 * Any layout can be lowered until it is the result of dropping its buffers in order of their offsets. This tries every
 * such order. `tops` holds, for each moment, the top of what has been dropped.
 */
function lowestPeak(waiting, tops = new Array(10).fill(0), lastOffset = 0, best = Infinity) {
  const peak = Math.max(...tops);
  if (peak >= best || waiting.length === 0) return Math.min(peak, best);
  waiting.forEach(({ bytes, start, end, align }, index) => {
    const offset = Math.ceil(Math.max(...tops.slice(start, end)) / align) * align;
    if (offset < lastOffset) return;
    best = lowestPeak(waiting.toSpliced(index, 1), tops.slice().fill(offset + bytes, start, end), offset, best);
  });
  return best;
}

/** The history of a heap that is always full: neighbours are freed, and new buffers fill their hole. It fits `height`. */
function fullHeap(below, { count, depth, height, aligns = [1] }) {
  const buffers = [];
  function fill(bottom, top, start, pieces) {
    const inner = Array.from({ length: pieces - 1 }, () => bottom + below(top - bottom));
    const cuts = [...new Set([bottom, top, ...inner])].sort((one, other) => one - other);
    const added = cuts.slice(1).map((cut, at) => {
      const align = aligns[below(aligns.length)];
      return { bytes: cut - cuts[at], start, align: cuts[at] % align === 0 ? align : 1, bottom: cuts[at], top: cut };
    });
    buffers.push(...added);
    return added;
  }
  const live = fill(0, height, 0, depth);
  for (let time = 1; buffers.length < count; time++) {
    const at = below(live.length);
    const freed = live.splice(at, 1 + below(3));
    for (const buffer of freed) buffer.end = time;
    live.splice(at, 0, ...fill(freed[0].bottom, freed.at(-1).top, time, 1 + below(live.length < depth ? 4 : 2)));
  }
  return buffers;
}

describe("the exact search", () => {
  it("agrees with brute force on the lowest peak, and on capacities on both sides of it", () => {
    const shape = fc.tuple(fc.integer({ min: 1, max: 9 }), fc.nat(5), fc.integer({ min: 1, max: 4 }), fc.nat(11));
    const shapes = fc.array(shape, { minLength: 2, maxLength: 7 });
    let aboveBound = 0;
    const property = fc.property(
      shapes,
      fc.constantFrom(...ALIGNMENTS),
      fc.constantFrom(1, 2),
      (all, aligns, scale) => {
        const buffers = all.map(([size, start, length, pick]) => ({
          bytes: size * scale,
          start,
          end: start + length,
          align: aligns[pick % aligns.length],
        }));
        const peakBytes = lowestPeak(buffers);
        const lowest = pack(buffers);
        expect(lowest).toMatchObject({ fits: true, outcome: "optimal", peakBytes });
        expect(pack(buffers, { capacity: peakBytes })).toMatchObject({ fits: true, peakBytes });
        expect(pack(buffers, { capacity: peakBytes - 1 })).toMatchObject({ fits: false, outcome: "cannot-fit" });
        if (peakBytes > lowest.lowerBoundBytes) aboveBound++;
      },
    );
    fc.assert(property, { numRuns: 1000 });
    expect(aboveBound).toBeGreaterThan(100);
  });

  it("never denies a layout that is known to exist, and finds it, in problems too large for brute force", () => {
    let beyondGreedy = 0;
    let outOfTime = 0;
    const property = fc.property(seeds, fc.constantFrom(...ALIGNMENTS), fc.nat(2), (seed, aligns, holes) => {
      const below = seededRandom(seed);
      const buffers = fullHeap(below, { count: 30, depth: 4, height: 24, aligns }).filter(() => below(20) >= holes);
      if (!pack(buffers, { capacity: 24, timeMs: 0 }).fits) beyondGreedy++;
      const { outcome } = pack(buffers, { capacity: 24, timeMs: 500 });
      expect(outcome).not.toBe("cannot-fit");
      if (outcome === "not-found") outOfTime++;
    });
    fc.assert(property, { numRuns: 1000 });
    expect(beyondGreedy).toBeGreaterThan(150);
    // Search times have a long tail: a few cases in 100,000 run out of time.
    expect(outOfTime).toBeLessThan(4);
  });

  it.each([1, 2, 3, 4, 5, 6, 7, 8])(
    "fills a heap of 150 buffers with no gap, whatever their order (seed %i)",
    (seed) => {
      const buffers = fullHeap(seededRandom(seed), { count: 150, depth: 8, height: 1024 });
      const packing = pack(buffers, { timeMs: 60_000 });
      expect(pack(buffers, { timeMs: 0 }).peakBytes).toBeGreaterThan(1024);
      expect(packing).toMatchObject({ outcome: "optimal", peakBytes: 1024 });
      const places = (list, { offsets }) =>
        list.map(({ bytes, start, end }, at) => `${[bytes, start, end, offsets[at]]}`);
      const reversed = buffers.toReversed();
      expect(places(reversed, pack(reversed, { timeMs: 60_000 })).sort()).toEqual(places(buffers, packing).sort());
    },
  );
});

describe("the packing module", () => {
  const wasm = instantiate(wasmBase64);
  const buffers = fullHeap(seededRandom(), { count: 120, depth: 8, height: 1024 });

  function offsetsInSlicesOf(steps) {
    const packer = wasm.create(buffers.length, NO_CAPACITY);
    for (const { bytes, start, end = Infinity } of buffers) wasm.add(packer, bytes, start, end, 1);
    let slices = 1;
    while (wasm.run(packer, steps) === 0) slices++;
    const offsets = buffers.map((_, index) => wasm.offsetOf(packer, index));
    wasm.dispose(packer);
    return { slices, offsets };
  }

  it("ends with the same layout however its work is sliced", () => {
    const [fine, coarse] = [1, 2 ** 30].map(offsetsInSlicesOf);
    expect(fine.slices).toBeGreaterThan(coarse.slices);
    expect(fine.offsets).toEqual(coarse.offsets);
  });

  it("uses a disposed packer's memory again", () => {
    offsetsInSlicesOf(2 ** 30);
    const bytes = wasm.memory.buffer.byteLength;
    for (let round = 0; round < 8; round++) offsetsInSlicesOf(2 ** 30);
    expect(wasm.memory.buffer.byteLength).toBe(bytes);
  });
});
