import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { Extents, InputError } from "../../src/index.js";
import { boundarySize, seeded } from "./boundaries.js";
import { NaiveHeap } from "./models/naive-heap.js";

/** Each family stresses another part of the search: equal sizes, near sizes, and sizes of every magnitude. */
const FAMILIES = [
  { capacities: [64, 1000, 4096], size: fc.nat(48) },
  { capacities: [2 ** 14, 2 ** 20], size: fc.constantFrom(16, 16, 16, 32, 256) },
  { capacities: [2 ** 22, 2 ** 26], size: fc.integer({ min: 2 ** 16, max: 2 ** 16 + 1100 }) },
  { capacities: [2 ** 46], size: fc.nat(40).map((step) => 2 ** 40 + step * 4) },
  { capacities: [2 ** 20, 2 ** 33], size: fc.tuple(fc.nat(24), fc.nat(300)).map(([power, more]) => 2 ** power + more) },
  { capacities: [2 ** 31, 2 ** 32, 2 ** 34, 2 ** 53 - 1], size: fc.oneof(boundarySize, fc.nat(9)) },
];

const workloads = fc.constantFrom(...FAMILIES).chain(({ capacities, size }) =>
  fc.record({
    roughCapacity: fc.constantFrom(...capacities),
    align: fc.constantFrom(1, 4, 4, 64),
    mayGrow: fc.boolean(),
    // Filling first leaves many separate holes once the frees begin.
    first: fc.array(size, { maxLength: 80, size: "max" }),
    steps: fc.array(
      fc.oneof(
        { weight: 4, arbitrary: fc.record({ allocate: size }) },
        { weight: 6, arbitrary: fc.record({ free: fc.nat(999) }) },
        { weight: 1, arbitrary: fc.record({ reserve: fc.array(size, { maxLength: 6 }) }) },
        { weight: 1, arbitrary: fc.record({ grow: size, times: fc.constantFrom(1, 1, 1, 2, 100) }) },
      ),
      { maxLength: 120, size: "max" },
    ),
  }),
);

/** Plays a workload on a heap and on the model, and calls `check` after each step. */
function forEachStep(check, runs = 120) {
  fc.assert(
    fc.property(workloads, ({ roughCapacity, align, mayGrow, first, steps }) => {
      const roundDown = (bytes) => bytes - (bytes % align);
      let capacity = roundDown(roughCapacity);
      const heap = new Extents(capacity, { align });
      const model = new NaiveHeap(capacity, align);
      const live = [];
      const freed = [];
      for (const step of [...first.map((allocate) => ({ allocate })), ...steps]) {
        // Read the gaps from the model: listing the heap's free extents would make it do the work that it has deferred.
        const before = model.gaps();
        let handles = [];
        let expected = [];
        if ("free" in step) {
          for (const { handle, block } of live.splice(step.free % (live.length || 1), 1)) {
            heap.free(handle);
            model.free(block);
            freed.push(handle);
          }
        } else if ("grow" in step) {
          if (mayGrow) capacity = roundDown(Math.min(capacity * step.times + step.grow, Number.MAX_SAFE_INTEGER));
          heap.grow(capacity);
          model.grow(capacity);
        } else {
          const single = "allocate" in step;
          const result = single ? heap.allocate(step.allocate) : heap.reserve(step.reserve);
          handles = single && result !== null ? [result] : result;
          expected = model.reserve(single ? [step.allocate] : step.reserve);
          handles?.forEach((handle, index) => live.push({ handle, block: expected?.[index] }));
        }
        check({ heap, model, live, freed, before, handles, expected });
      }
      for (const { handle } of live) heap.free(handle);
      expect(heap.freeExtents()).toEqual([{ offset: 0, bytes: capacity }]);
      heap.dispose();
    }),
    seeded(runs),
  );
}

const placeOf = (heap, handle) => ({ offset: heap.offset(handle), bytes: heap.size(handle) });
const text = (extents) => extents?.map(({ offset, bytes }) => `${offset}+${bytes}`).join(" ");

describe("Extents", () => {
  it("places each request as exact best fit does, and refuses only what does not fit", () => {
    forEachStep(({ heap, handles, expected }) => {
      expect(text(handles?.map((handle) => placeOf(heap, handle)))).toBe(text(expected));
    }, 600);
  });

  it("places as exact best fit does among a hundred holes of one size", () => {
    const steps = fc.array(fc.tuple(fc.boolean(), fc.nat(999)), { minLength: 300, maxLength: 600, size: "max" });
    const property = fc.property(
      fc.shuffledSubarray([...Array(120).keys()], { minLength: 60 }),
      steps,
      (first, steps) => {
        const [heap, model] = [new Extents(240, { align: 1 }), new NaiveHeap(240, 1)];
        const allocate = () => ({ handle: heap.allocate(1), block: model.allocate(1) });
        const live = new Set(Array.from({ length: 240 }, allocate));
        const free = (lease) => {
          live.delete(lease);
          heap.free(lease.handle);
          model.free(lease.block);
        };
        const byOffset = [...live];
        for (const index of first) free(byOffset[2 * index]);
        for (const [frees, pick] of steps) {
          if (frees && live.size > 0) {
            free([...live][pick % live.size]);
            continue;
          }
          const lease = allocate();
          if (lease.block) live.add(lease);
          expect(lease.handle && heap.offset(lease.handle)).toBe(lease.block && Number(lease.block.offset));
        }
        heap.dispose();
      },
    );
    fc.assert(property, seeded(15));
  });

  it("tiles its capacity with aligned blocks and free extents, so nothing overlaps or is lost", () => {
    forEachStep(({ heap, live }) => {
      const pieces = [...live.map(({ handle }) => placeOf(heap, handle)), ...heap.freeExtents()];
      pieces.sort((one, other) => one.offset - other.offset);
      const fits = (end, { offset, bytes }) => (offset === end && bytes % heap.align === 0 ? end + bytes : NaN);
      expect(pieces.reduce(fits, 0)).toBe(heap.capacity);
    });
  });

  it("merges fully: its free extents are the gaps between its blocks", () => {
    forEachStep(({ heap, model }) => expect(text(heap.freeExtents())).toBe(text(model.gaps())));
  });

  it("has statistics that conserve bytes", () => {
    forEachStep(({ heap, model }) => {
      const gaps = model.gaps().map(({ bytes }) => Number(bytes));
      const freeBytes = gaps.reduce((total, bytes) => total + bytes, 0);
      expect(heap.statistics()).toEqual({
        capacity: Number(model.capacity),
        leasedBytes: Number(model.blocks.reduce((total, { bytes }) => total + bytes, 0n)),
        freeBytes,
        largestFreeExtent: Math.max(0, ...gaps),
        fragmentation: freeBytes && 1 - Math.max(...gaps) / freeBytes,
      });
    });
  });

  it("changes nothing when it refuses a request or a batch", () => {
    let refusals = 0;
    forEachStep(({ heap, before, handles }) => {
      if (handles !== null) return;
      refusals++;
      expect(text(heap.freeExtents())).toBe(text(before));
    });
    expect(refusals).toBeGreaterThan(100);
  });

  it("never takes a freed handle for a later block", () => {
    forEachStep(({ heap, freed, handles }) => {
      expect(freed.filter((handle) => handles?.includes(handle))).toEqual([]);
      if (freed.length > 0) expect(() => heap.free(freed.at(-1))).toThrow(InputError);
    }, 40);
  });
});
