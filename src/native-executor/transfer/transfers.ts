import { decode, encode } from "../../core/dtypes/convert.js";
import { DTYPES, type NarrowFloat } from "../../core/dtypes/dtypes.js";
import { isOutOfMemory } from "../addon/driver-error.js";
import { loadAddon } from "../addon/load.js";
import type { NativeContext, NativeMemory, NativeMover, NativeStream, TypedArray } from "../addon/types.js";
import { chunkBytesFor, DEFAULT_TUNING, type Tuning } from "./tuning.js";

// From this size on, malloc gives an array a mapping of its own, so a hint about it touches nothing else.
const OWN_MAPPING_BYTES = 32 * 2 ** 20;

function storedBytesOf(array: TypedArray, encoding: NarrowFloat | undefined): number {
  return encoding ? array.length * DTYPES[encoding].bytes : array.byteLength;
}

/**
 * Moves typed arrays to and from the memory of one context. With an `encoding` the array is a Float32Array, and the
 * memory holds that narrower float. Offsets are in bytes, and the array's length says how much moves.
 * It holds no threads and no pinned memory until the first large transfer.
 */
export class Transfers {
  readonly #addon = loadAddon();
  readonly #tuning: Tuning;
  readonly #mover: NativeMover;

  constructor(context: NativeContext, tuning: Partial<Tuning> = {}) {
    const { threads, pieceBytes, chunks, chunkBytes } = (this.#tuning = { ...DEFAULT_TUNING, ...tuning });
    this.#mover = this.#addon.openMover(context, threads, pieceBytes, chunks, chunkBytes);
  }

  /** Copies on the stream, after its earlier work, and waits for it. */
  upload(stream: NativeStream, to: NativeMemory, offset: number, source: TypedArray, encoding?: NarrowFloat): void {
    if (this.#tryRing("uploadThroughRing", stream, to, offset, source, encoding)) return;
    this.#addon.copyFromArray(stream, to, offset, encoding ? encode(source, encoding) : source);
  }

  /** Copies on the stream, after its earlier work, and waits for it. */
  download(stream: NativeStream, from: NativeMemory, offset: number, target: TypedArray, encoding?: NarrowFloat): void {
    if (target.byteLength >= OWN_MAPPING_BYTES) this.#addon.preferHugePages(target);
    if (this.#tryRing("downloadThroughRing", stream, from, offset, target, encoding)) return;
    const stored = encoding ? new Uint8Array(storedBytesOf(target, encoding)) : target;
    this.#addon.copyToArray(stream, from, offset, stored);
    if (encoding) decode(stored, encoding, target as Float32Array);
  }

  /** Writes host-visible memory at once. */
  store(to: NativeMemory, offset: number, source: TypedArray, encoding?: NarrowFloat): void {
    this.#addon.storeOnThreads(...this.#ends(to, offset, source, encoding));
  }

  /** Reads host-visible memory at once. */
  load(from: NativeMemory, offset: number, target: TypedArray, encoding?: NarrowFloat): void {
    if (target.byteLength >= OWN_MAPPING_BYTES) this.#addon.preferHugePages(target);
    this.#addon.loadOnThreads(...this.#ends(from, offset, target, encoding));
  }

  /** Releasing the context does this too. */
  close(): void {
    this.#addon.release(this.#mover);
  }

  /** False, with nothing moved, if the array is small or the system has no pinned memory left for the ring. */
  #tryRing(
    call: "uploadThroughRing" | "downloadThroughRing",
    stream: NativeStream,
    memory: NativeMemory,
    offset: number,
    array: TypedArray,
    encoding: NarrowFloat | undefined,
  ): boolean {
    if (array.byteLength < this.#tuning.directBelowBytes) return false;
    const chunkBytes = chunkBytesFor(storedBytesOf(array, encoding), this.#tuning);
    // An upload's threads write one chunk at a time, and the GPU reads it straight from the cache.
    const targetBytes = call === "uploadThroughRing" ? chunkBytes : array.byteLength;
    try {
      this.#addon[call](...this.#ends(memory, offset, array, encoding, targetBytes), stream, chunkBytes);
      return true;
    } catch (error) {
      if (isOutOfMemory(error) && error.call === "cuMemHostAlloc") return false;
      throw error;
    }
  }

  #ends(
    memory: NativeMemory,
    offset: number,
    array: TypedArray,
    encoding: NarrowFloat | undefined,
    targetBytes = array.byteLength,
  ) {
    const { vector, uncachedFromBytes } = this.#tuning;
    const fastest = targetBytes >= uncachedFromBytes ? "vector-uncached" : "vector";
    return [this.#mover, memory, offset, array, encoding ?? "bytes", vector ? fastest : "portable"] as const;
  }
}
