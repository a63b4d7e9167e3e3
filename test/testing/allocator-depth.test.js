import { describe, expect, test } from "vitest";
import { checkAllocator } from "../../src/testing/index.js";
import { FreeList } from "../planted/allocators.js";
import { failureOf, runPasted } from "../support/allocator-failure.js";

const sound = (capacity) => new FreeList(capacity);
const BASE = { align: 16, seed: 1 };

function spin(ms) {
  for (const end = performance.now() + ms; performance.now() < end;);
}

describe("depth", () => {
  test("each option is reached in the first run, and passed in none", () => {
    const limits = { maxOps: 3000, maxLiveBlocks: 700, maxBatch: 100 };
    const { depth } = checkAllocator(sound, { ...BASE, ...limits, runs: 1 });
    expect(depth).toEqual({ ops: expect.toSatisfy((ops) => ops >= 3000 && ops < 3700), liveBlocks: 700, batch: 100 });

    class Limited extends FreeList {
      take(bytes) {
        expect(this.sizes.size).toBeLessThan(3);
        return super.take(bytes);
      }
      reserve(sizes) {
        expect(sizes.length).toBeLessThan(3);
        return super.reserve(sizes);
      }
    }
    const small = { maxOps: 50, maxLiveBlocks: 3, maxBatch: 2, maxBytes: 64, runs: 60 };
    expect(checkAllocator((capacity) => new Limited(capacity), { ...BASE, ...small }).depth.liveBlocks).toBe(3);
  });

  test("time cuts a deep run short, and the summary says so", () => {
    class Slow extends FreeList {
      take(bytes) {
        spin(0.2);
        return super.take(bytes);
      }
    }
    const { depth, warnings } = checkAllocator((capacity) => new Slow(capacity), {
      ...BASE,
      maxOps: 1e6,
      runs: 1,
      timeMs: 200,
    });
    expect([depth.liveBlocks < 1500, warnings]).toEqual([true, [expect.stringContaining("cut short")]]);
  });

  test("a depth that takes all the time does not keep the other workloads from running", () => {
    const { workloads, warnings } = checkAllocator(sound, { ...BASE, maxOps: 2e6, timeMs: 700 });
    expect([Object.keys(workloads).length, warnings]).toEqual([5, [expect.stringContaining("timeMs ran out")]]);
  });

  test("an allocator that refuses nearly all gets a warning", () => {
    class Picky extends FreeList {
      take(bytes) {
        return this.sizes.size > 0 ? null : super.take(bytes);
      }
    }
    const picky = checkAllocator((capacity) => new Picky(capacity), { ...BASE, runs: 40 });
    expect(picky.warnings).toEqual([expect.stringMatching(/^It refused \d\d% of .* ample room/)]);
    expect(picky.grantedShare).toBe(picky.granted / (picky.granted + picky.refused));
    expect(checkAllocator(sound, { ...BASE, runs: 40 }).warnings).toEqual([]);
  });
});

describe("shrinking", () => {
  const FROM_THE_START = {
    "gives null": () => null,
    "gives undefined": () => undefined,
    throws: () => expect.unreachable(),
    "gives an offset outside the heap": () => -16,
  };

  test.each(Object.entries(FROM_THE_START))("an allocator that %s takes few tries, on any seed", (_name, allocate) => {
    for (let seed = 1; seed <= 100; seed++) {
      let made = 0;
      const make = () => (made++, { allocate, free() {} });
      const { capacity, ops } = failureOf(() =>
        checkAllocator(make, { seed, onShrink: ({ tries }) => expect(tries).toBeLessThan(150) }),
      );
      expect([capacity, ops.length, made < 2000], `seed ${seed}`).toEqual([256, 1, true]);
    }
  });

  test("time bounds it, and it shows progress", () => {
    class Slow extends FreeList {
      merge() {
        spin(20);
      }
    }
    const progress = [];
    const options = { ...BASE, timeMs: 0, workloads: ["near-full"], onShrink: (now) => progress.push(now) };
    const failure = failureOf(() => checkAllocator((capacity) => new Slow(capacity), options));
    expect([failure.check, failure.timedOut]).toEqual([expect.stringMatching(/recovery|atomic-batch/), true]);
    expect(progress.at(-1)).toEqual({ tries: progress.length, ops: failure.ops.length });
  });

  test.each([
    ["the deepest", { maxOps: 2000, runs: 1 }, "index: 0, count: 1"],
    [
      "one before the deepest",
      { maxOps: 5000, runs: 30, workloads: ["swarm"], shard: { index: 19, count: 20 } },
      "index: 19, count: 30",
    ],
  ])("a long case that is no loop is repeated by its run, which is %s", (_which, depth, shard) => {
    class Varied extends FreeList {
      seen = new Set();
      take(bytes) {
        if (this.seen.add(bytes).size > 250) throw new RangeError("There are too many sizes.");
        return super.take(bytes);
      }
    }
    const make = (capacity) => new Varied(capacity);
    const failure = failureOf(() => checkAllocator(make, { ...BASE, ...depth, maxBatch: 1, timeMs: 1500 }));
    expect(failure.test).toContain(`shard: { ${shard} }`);
    expect(failureOf(() => runPasted(failure.test.replace("seed:", "timeMs: 1500, seed:"), make)).message).toBe(
      failure.message,
    );
  });
});
