// Each program runs on the built package in a process of its own, with a small JavaScript heap, and sees every
// WebAssembly memory that the package makes.
import { execFileSync } from "node:child_process";
import { expect, it } from "vitest";

const MIB = 2 ** 20;
const PRELUDE = `
  import { setImmediate } from "node:timers/promises";
  import { Extents, LimitError, Registry } from "memtwin";
  const memories = [];
  WebAssembly.Instance = class extends WebAssembly.Instance {
    constructor(...args) { super(...args); memories.push(this.exports.memory); }
  };
  const wasmBytes = () => memories.reduce((total, memory) => total + memory.buffer.byteLength, 0);
  const makeHeap = (n) => { const heap = new Extents(2 ** (8 + n % 40)); heap.free(heap.reserve([1, 2, 3])[1]); return heap; };
  const makeRegistry = () => { const registry = new Registry(); registry.register(1n, 8n, 8n); return registry; };`;

function run(program, flags = []) {
  const args = ["--max-old-space-size=32", ...flags, "--input-type=module", "-e", PRELUDE + program];
  return JSON.parse(execFileSync(process.execPath, args, { encoding: "utf8" }));
}

it.each(["makeHeap", "makeRegistry"])("a million of %s, each disposed, stay in bounded memory", (make) => {
  const [early, late, growthKiB] = run(`
    for (let n = 0; n < 1000; n++) ${make}(n).dispose();
    const [early, peakKiB] = [wasmBytes(), process.resourceUsage().maxRSS];
    for (let n = 0; n < 1e6; n++) ${make}(n).dispose();
    console.log(JSON.stringify([early, wasmBytes(), process.resourceUsage().maxRSS - peakKiB]));`);
  expect(early).toBeGreaterThan(0);
  expect(late).toBe(early);
  expect(growthKiB * 1024).toBeLessThan(64 * MIB);
});

it("heaps that were never disposed give their records back once they are collected", () => {
  const program = `
    for (let round = 0; round < 50; round++) {
      for (let n = 0; n < 1000; n++) makeHeap(n);
      await setImmediate(); gc(); await setImmediate();
    }
    console.log(wasmBytes());`;
  // If the records were never released, they would take 280 MiB.
  expect(run(program, ["--expose-gc"])).toBeLessThan(64 * MIB);
});

it("running out of memory for records is a named limit, not a full heap, and changes nothing", () => {
  const program = `
    const refusal = (work) => { try { for (;;) if (work() === null) return null; } catch (error) { return error instanceof LimitError && error.message; } };
    const [heap, registry] = [new Extents(2 ** 40), new Registry()];
    let [batches, base] = [0, 0n];
    const messages = [
      refusal(() => heap.reserve(Array(1000).fill(4)) && batches++),
      refusal(() => new Extents(2 ** 40)),
      refusal(() => registry.register(1n, ++base, 1n)),
    ];
    const unchanged = heap.statistics().leasedBytes === batches * 4000 && registry.stamp(1n, [[base, 1n]]) === null;
    heap.dispose();
    console.log(JSON.stringify({ messages, unchanged, recovers: new Extents(2 ** 40).allocate(4) !== null }));`;
  expect(run(program, ["--wasm-max-mem-pages=64"])).toEqual({
    messages: Array(3).fill(expect.stringMatching(/no memory left to keep track of/)),
    unchanged: true,
    recovers: true,
  });
});
