// A paged KV cache for one attention head. It runs on simulate() and on openGpu(). paged-kv-cache.test.js tests it.
/** @import { Device, DeviceBuffer } from "memtwin" */
/** @typedef {{ number: number, memory: DeviceBuffer<"f16"> }} Page */
/** @typedef {{ pages: Page[], tokens: number }} Sequence */

export const WIDTH = 64;
const TOKEN_LENGTH = 2 * WIDTH; // a key, then a value
const PAGE_TOKENS = 16;
const PAGE_LENGTH = PAGE_TOKENS * TOKEN_LENGTH;

const source = `
#include <cuda_fp16.h>
extern "C" __global__ void attend(const half* pool, const unsigned* table, unsigned tokens, const float* query, float* out) {
  float total = 0, sum = 0;
  for (unsigned token = 0; token < tokens; token++) {
    const half* key = pool + size_t(table[token / ${PAGE_TOKENS}]) * ${PAGE_LENGTH} + token % ${PAGE_TOKENS} * ${TOKEN_LENGTH};
    float score = 0;
    for (int at = 0; at < ${WIDTH}; at++) score += query[at] * float(key[at]);
    total += expf(score);
    sum += expf(score) * float(key[${WIDTH} + threadIdx.x]);
  }
  out[threadIdx.x] = sum / total;
}`;

/** @param {Device} device */
const attendKernel = (device) =>
  device.loadModule({ source }).kernel("attend", {
    parameters: [{ read: "f16" }, { read: "u32" }, "u32", { read: "f32" }, { write: "f32" }],
    twin(pool, table, tokens, query, out) {
      const keys = Array.from({ length: tokens }, (_, token) => {
        return table[Math.floor(token / PAGE_TOKENS)] * PAGE_LENGTH + (token % PAGE_TOKENS) * TOKEN_LENGTH;
      });
      const weights = keys.map((key) => Math.exp(query.reduce((score, each, at) => score + each * pool[key + at], 0)));
      const total = weights.reduce((sum, weight) => sum + weight);
      for (let at = 0; at < WIDTH; at++) {
        out[at] = keys.reduce((sum, key, token) => sum + weights[token] * pool[key + WIDTH + at], 0) / total;
      }
    },
  });

export class PagedCache {
  /** @type {number[]} */
  #released = [];

  /** @param {Device} device */
  constructor(device, bytes = 8 * 2 ** 30) {
    this.device = device;
    this.pool = device.empty("f16", bytes / 2, { name: "pool" });
    this.swaps = device.newStream({ name: "swaps" });
    this.kernel = attendKernel(device);
    this.neverUsed = this.pool.length / PAGE_LENGTH;
  }

  /** @param {Sequence} sequence @param {Float32Array} keyAndValue */
  append(sequence, keyAndValue) {
    const [page, token] = [Math.floor(sequence.tokens / PAGE_TOKENS), sequence.tokens % PAGE_TOKENS];
    if (token === 0) {
      sequence.pages.push(this.#take());
      sequence.pages[page].memory.zero();
    }
    sequence.pages[page].memory.queueUpload(keyAndValue, { offset: token * TOKEN_LENGTH });
    sequence.tokens++;
  }

  /**
   * The launch lists the pages that it reads. If it read the whole pool, it would race with a swap of another sequence.
   * @param {Sequence} sequence @param {Float32Array} query
   */
  async attend({ pages, tokens }, query) {
    const { device } = this;
    const table = device.empty("u32", pages.length, { kind: "async" });
    const [input, out] = [0, 1].map(() => device.empty("f32", WIDTH, { kind: "async" }));
    try {
      table.queueUpload(pages.map(({ number }) => number));
      input.queueUpload(query);
      const pool = { read: this.pool, pages: pages.map(({ memory }) => memory) };
      const args = /** @type {const} */ ([pool, { read: table }, { u32: tokens }, { read: input }, { write: out }]);
      this.kernel.launch({ grid: 1, block: WIDTH, args });
      return await out.downloadAsync();
    } finally {
      for (const buffer of [table, input, out]) buffer.free();
    }
  }

  /** Copies the pages to the host beside other work, then releases them. @param {Sequence} sequence */
  async swapOut(sequence) {
    const saved = this.device.pinned("f16", sequence.pages.length * PAGE_LENGTH, { name: "saved" });
    this.swaps.wait(this.device.stream);
    sequence.pages.forEach(({ memory }, index) => {
      saved.view(index * PAGE_LENGTH, PAGE_LENGTH).copyFrom(memory, { stream: this.swaps });
    });
    await this.swaps.whenDone();
    this.release(sequence);
    return saved;
  }

  /** @param {Sequence} sequence @param {DeviceBuffer<"f16">} saved */
  async swapIn(sequence, saved) {
    // A page's last owner may still have work on the main stream.
    this.swaps.wait(this.device.stream);
    sequence.pages = Array.from({ length: saved.length / PAGE_LENGTH }, (_, index) => {
      const page = this.#take();
      page.memory.copyFrom(saved.view(index * PAGE_LENGTH, PAGE_LENGTH), { stream: this.swaps });
      return page;
    });
    await this.swaps.whenDone();
    saved.free();
  }

  /** @param {Sequence} sequence */
  release(sequence) {
    for (const { number, memory } of sequence.pages.splice(0)) {
      memory.free();
      this.#released.push(number);
    }
  }

  free() {
    this.swaps.free();
    this.pool.free();
  }

  /** A page is a block and not a view, so that using it after its release is a finding. @returns {Page} */
  #take() {
    if (this.#released.length + this.neverUsed === 0) throw new Error("The pool has no free page.");
    const number = this.#released.pop() ?? --this.neverUsed;
    return { number, memory: this.pool.block(number * PAGE_LENGTH, PAGE_LENGTH, { name: "page" }) };
  }
}
