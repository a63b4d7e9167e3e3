import type { Range, Viewport } from "../traces/viewport.js";
import { grouped } from "../ui/numbers.js";

/** The buffers of a layout, in the order of their file. As columns, a million of them reach the page quickly. */
export interface Buffers {
  readonly ids: readonly string[];
  readonly start: Float64Array;
  /** Infinity for one that is never freed. */
  readonly end: Float64Array;
  readonly bytes: Float64Array;
  readonly offset: Float64Array;
  /** From the first start to the last end. */
  readonly time: Range;
}

export function extentOf({ start, end, offset, bytes, time }: Buffers, index: number): Viewport {
  return {
    events: { from: start[index], to: Math.min(end[index], time.to) },
    bytes: { from: offset[index], to: offset[index] + Math.max(1, bytes[index]) },
  };
}

export function lifetimeText({ start, end }: Buffers, index: number): string {
  return `${grouped(start[index])} to ${end[index] === Infinity ? "the end" : grouped(end[index])}`;
}

/** The indices of those whose name holds the filter, in any case. */
export function buffersMatching({ ids }: Buffers, filter: string): number[] {
  const part = filter.trim().toLowerCase();
  return ids.map((_, index) => index).filter((index) => part === "" || ids[index].toLowerCase().includes(part));
}
