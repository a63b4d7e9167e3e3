// Runs a kernel's twin on the cheapest arrays that work for it: real ones, or proxies that load chunks on demand. The
// twin may be stopped and run again when the first choice was wrong.
import type { HostArray } from "../../../core/dtypes/dtypes.js";
import { MAX_TWIN_BYTES, type Patch } from "../../../core/simulator/index.js";
import { BYTES_PER_ACCESS, ChunkedArray } from "./chunked-array.js";
import { CHUNK_BYTES, type Elements, SENTINELS } from "./elements.js";
import { type Habit, MOST_SWEPT_BYTES, SweepWatch } from "./sweeps.js";
import { WholeArray } from "./whole-array.js";

/** The smallest buffers of a launch are real arrays from the start, up to this size in all. */
const CHEAP_BYTES = 2 * 2 ** 20;

/** Real arrays count as the right choice if the twin wrote at least one chunk in this many. */
const SWEPT_SHARE = 16;

/** The errors that the engine, Node or memtwin throws when a function that needs a real typed array gets a proxy. */
const REFUSALS: readonly unknown[] = ["TypeError", "DataCloneError", "InputError"];

const TOO_LARGE = "One of the twin's arrays is too large to be a real one. Where that is needed, pass a slice() of it.";

type TwinArray = WholeArray | ChunkedArray;

/** What hints at how much of its buffers a twin will touch. */
export interface Clues {
  readonly threads: number;
  readonly habit: Habit;
  readonly values: () => readonly (number | bigint)[];
}

export class TwinRun {
  private readonly whole = new Set<Elements>();
  private wholeBytes = 0;

  /** `body` gets an array for each of the `buffers`. */
  constructor(
    private readonly buffers: readonly Elements[],
    private readonly clues: Clues,
    private readonly body: (arrays: readonly HostArray[]) => void,
  ) {
    for (const buffer of buffers.toSorted((one, other) => one.byteLength - other.byteLength)) {
      const { byteLength } = buffer;
      const isCheap = byteLength <= CHUNK_BYTES || this.wholeBytes + byteLength <= CHEAP_BYTES;
      const isSwept =
        clues.threads * BYTES_PER_ACCESS >= byteLength || (clues.habit.sweeps && byteLength <= MOST_SWEPT_BYTES);
      if (!buffer.needsWatching && (isCheap || isSwept)) this.makeWhole(buffer);
    }
  }

  patches(): Patch[] {
    const arrays = this.run(SENTINELS[0]);
    if (arrays.some((each) => each instanceof WholeArray && each.isAmbiguous)) {
      this.run(SENTINELS[1]).forEach((again, index) => {
        const first = arrays[index];
        if (first instanceof WholeArray) first.addWritesOf(again as WholeArray);
      });
    }
    const patches: Patch[] = [];
    for (const array of arrays) array.addPatches(patches);
    if (this.wholeBytes > CHEAP_BYTES)
      this.clues.habit.sweeps = SWEPT_SHARE * patches.length * CHUNK_BYTES >= this.wholeBytes;
    return patches;
  }

  private arrayOf(buffer: Elements, sentinel: number): TwinArray {
    if (this.whole.has(buffer)) return new WholeArray(buffer, sentinel);
    const { habit, values } = this.clues;
    const fits = this.fits(buffer);
    const maySweep =
      habit.sweeps === undefined && fits && !buffer.needsWatching && buffer.byteLength <= MOST_SWEPT_BYTES;
    const watch = maySweep ? new SweepWatch(values().some((value) => Number(value) === buffer.length)) : undefined;
    return new ChunkedArray(buffer, sentinel, fits, watch);
  }

  private run(sentinel: number): TwinArray[] {
    for (;;) {
      const arrays = this.buffers.map((buffer) => this.arrayOf(buffer, sentinel));
      const chunked = arrays.filter((each) => each instanceof ChunkedArray);
      try {
        this.body(arrays.map(({ array }) => array));
      } catch (error) {
        if (!chunked.some(({ stop }) => stop)) {
          this.answerRefusal(error, chunked);
          continue;
        }
      }
      if (this.answerStops(chunked)) continue;
      for (const array of arrays) array.finish();
      return arrays;
    }
  }

  /** Switches the proxies that stopped the twin to real arrays. Returns whether the twin must run again. */
  private answerStops(chunked: readonly ChunkedArray[]): boolean {
    for (const { stop } of chunked) if (stop instanceof Error) throw stop;
    const stopped = chunked.filter(({ stop }) => stop);
    if (stopped.length === 0) return false;
    for (const { elements } of [...stopped, ...chunked.filter(({ stop, isBusy }) => isBusy && !stop)])
      this.makeWhole(elements);
    return true;
  }

  /** The error does not say which proxy was refused, so the smallest ones become real arrays first. */
  private answerRefusal(error: unknown, chunked: readonly ChunkedArray[]): void {
    if (chunked.length === 0 || !REFUSALS.includes((error as Error | undefined)?.name)) throw error;
    const least = chunked.reduce((bytes, { elements }) => Math.min(bytes, elements.byteLength), Infinity);
    const before = this.whole.size;
    for (const { elements } of chunked) if (elements.byteLength === least) this.makeWhole(elements);
    if (this.whole.size > before) return;
    if (error instanceof TypeError) error.message += ` (${TOO_LARGE})`;
    throw error;
  }

  private fits(buffer: Elements): boolean {
    return this.wholeBytes + buffer.byteLength <= MAX_TWIN_BYTES;
  }

  private makeWhole(buffer: Elements): void {
    if (!this.fits(buffer)) return;
    this.whole.add(buffer);
    this.wholeBytes += buffer.byteLength;
  }
}
