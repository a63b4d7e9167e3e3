import { bytesOf } from "../../../core/dtypes/convert.js";
import { DTYPES, type HostArray } from "../../../core/dtypes/dtypes.js";
import { MAX_TWIN_BYTES, type Patch } from "../../../core/simulator/index.js";
import { formatSize, LimitError, quote } from "../../../core/support/index.js";
import { requireUnchanged } from "../../memory/scope-arrays.js";
import { bitsOf, CHUNK_BYTES, type Elements } from "./elements.js";
import { lazyArrayOf } from "./lazy-array.js";
import type { SweepWatch } from "./sweeps.js";

/** One access through a `Proxy` costs about as much as loading and comparing this many bytes. */
export const BYTES_PER_ACCESS = 128;

interface Chunk {
  readonly first: number;
  readonly values: HostArray;
  written: Uint8Array | undefined;
}

/**
 * The elements of a large or partly declared buffer, behind a `Proxy` that sees every write. Each chunk is loaded when
 * the twin first touches it.
 */
export class ChunkedArray {
  readonly array: HostArray;
  /** Why the twin's run was stopped. It is stored as well as thrown, since the twin may catch the exception. */
  stop: Error | "needs-whole" | undefined = undefined;
  private readonly chunks = new Map<number, Chunk>();
  private latest: Chunk | undefined = undefined;
  /** A range of elements that an earlier access found to be declared, which need not be checked again. */
  private inside = { start: 0, end: 0 };
  private accesses = 0;
  private mostAccesses: number;

  /** `fitsWhole` says that a real array is affordable, so this one may stop the twin and have it rerun on that. */
  constructor(
    readonly elements: Elements,
    private readonly sentinel: number,
    private fitsWhole: boolean,
    public watch: SweepWatch | undefined,
  ) {
    this.array = lazyArrayOf(this, 0, elements.length);
    this.mostAccesses = !fitsWhole || elements.needsWatching ? Infinity : elements.byteLength / BYTES_PER_ACCESS;
  }

  /** Whether the twin has used this array so much that it would probably soon ask for a real one. */
  get isBusy(): boolean {
    return 4 * this.accesses > this.mostAccesses || (this.watch?.steps ?? 0) > 1;
  }

  get(index: number): number | bigint {
    const { first, values } = this.touch(index, "reads");
    return values[index - first];
  }

  set(index: number, value: number | bigint): void {
    const chunk = this.touch(index, "writes");
    const at = index - chunk.first;
    // `y[i] += x` on an undefined float stores the sentinel's NaN again. That must not count as a write, just as it
    // would not in a real array.
    const wasBlank = Number.isNaN(value) && this.isSentinel(chunk, at);
    chunk.values[at] = value;
    if (!wasBlank || !this.isSentinel(chunk, at)) (chunk.written ??= new Uint8Array(chunk.values.length))[at] = 1;
  }

  /** Visits the elements from `start` to `end` a chunk at a time. `done` counts the elements already visited. */
  eachPart(start: number, end: number, verb: "reads" | "writes", visit: (part: HostArray, done: number) => void): void {
    this.requireInside(start, end, verb);
    for (let index = start; index < end;) {
      const chunk = this.chunkOf(index);
      const [from, to] = [index - chunk.first, Math.min(end - chunk.first, chunk.values.length)];
      visit(chunk.values.subarray(from, to), index - start);
      if (verb === "writes") (chunk.written ??= new Uint8Array(chunk.values.length)).fill(1, from, to);
      index += to - from;
    }
  }

  /** Stops the twin ahead of a bulk operation on `length` elements that would be too large, or too slow by proxy. */
  expect(length: number, accesses: number): void {
    if (this.accesses + accesses > this.mostAccesses) this.needWhole();
    if (length * this.elements.hostBytes > MAX_TWIN_BYTES) this.halt(this.tooLarge());
  }

  needWhole(): never {
    const remedy = "Its array is loaded on demand: take a slice() of the part that you need.";
    const message = `The twin needs all of ${quote(this.elements.name)} as one real array, which is too large. ${remedy}`;
    this.halt(this.fitsWhole ? "needs-whole" : new LimitError(message));
  }

  /** Handles an index outside the array. Like a typed array it ignores that, unless ranges were declared. */
  missed(verb: "reads" | "writes", index: number): void {
    if (this.elements.hasRanges) this.halt(this.elements.outsideError(verb, index));
  }

  /** Call this after the twin's run. The twin may have kept the array, so later use must not ask for a rerun. */
  finish(): void {
    const { elements } = this;
    this.fitsWhole = false;
    this.watch = undefined;
    this.mostAccesses = Infinity;
    for (const { first, values, written } of elements.isWritable ? [] : this.chunks.values()) {
      if (written) requireUnchanged(bytesOf(this.load(first)), bytesOf(values), elements.name);
    }
  }

  addPatches(patches: Patch[]): void {
    for (const { first, values, written } of this.elements.isWritable ? this.chunks.values() : []) {
      if (written) this.elements.addPatches(first, values, written, patches);
    }
  }

  private touch(index: number, verb: "reads" | "writes"): Chunk {
    if (++this.accesses > this.mostAccesses || this.watch?.isSweepAfter(index)) this.needWhole();
    if (this.elements.hasRanges && (index < this.inside.start || index >= this.inside.end)) {
      this.inside = { start: index, end: this.elements.firstOutside(index, index + this.elements.chunkLength) };
      if (this.inside.end === index) this.missed(verb, index);
    }
    const { latest } = this;
    return latest && index >= latest.first && index < latest.first + latest.values.length
      ? latest
      : this.chunkOf(index);
  }

  private requireInside(start: number, end: number, verb: "reads" | "writes"): void {
    const outside = this.elements.hasRanges ? this.elements.firstOutside(start, end) : end;
    if (outside < end) this.missed(verb, outside);
  }

  private chunkOf(index: number): Chunk {
    const { chunks, elements } = this;
    const number = Math.floor(index / elements.chunkLength);
    if (!chunks.has(number)) {
      if (chunks.size * CHUNK_BYTES >= MAX_TWIN_BYTES) this.halt(this.tooLarge());
      const first = number * elements.chunkLength;
      chunks.set(number, { first, values: this.load(first), written: undefined });
    }
    return (this.latest = chunks.get(number)!);
  }

  private load(first: number): HostArray {
    const { elements } = this;
    const values = new DTYPES[elements.dtype].HostArray(Math.min(elements.chunkLength, elements.length - first));
    elements.load(first, values, this.sentinel);
    return values;
  }

  private isSentinel({ values }: Chunk, at: number): boolean {
    return bitsOf(values.subarray(at, at + 1))[0] === this.sentinel;
  }

  private tooLarge(): LimitError {
    const limit = `the simulator's limit of ${formatSize(MAX_TWIN_BYTES)}`;
    return new LimitError(`What a twin touches of ${quote(this.elements.name)} is over ${limit}.`);
  }

  private halt(why: Error | "needs-whole"): never {
    this.stop ??= why;
    throw why instanceof Error ? why : new Error("The twin is stopped, to start again on a real array.");
  }
}
