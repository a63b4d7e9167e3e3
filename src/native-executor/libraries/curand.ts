import { loadAddon } from "../addon/load.js";
import type { NativeContext, NativeGenerator, NativeMemory, NativeStream } from "../addon/types.js";
import { openLibrary } from "./open.js";

/**
 * cuRAND's Philox4_32_10 in its legacy ordering. Its state is on the GPU, so calls on different streams need ordering.
 */
export class RandomGenerator {
  readonly #addon = loadAddon();
  readonly #handle: NativeGenerator;

  constructor(context: NativeContext, seed: bigint) {
    openLibrary("cuRAND");
    this.#handle = this.#addon.openGenerator(context, seed);
  }

  restart(seed: bigint): void {
    this.#addon.restartGenerator(this.#handle, seed);
  }

  /** Queues the next `count` 32-bit words. `offset` is in bytes. */
  words(stream: NativeStream, to: NativeMemory, offset: number, count: number): void {
    this.#addon.generateWords(this.#handle, stream, to, offset, count);
  }

  /** Releasing the context does this too. */
  close(): void {
    this.#addon.release(this.#handle);
  }
}
