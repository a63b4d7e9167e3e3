import { type Range, RangeList } from "./range-list.js";
import type { Tick, Timeline } from "./timeline.js";

const MOST_WRITERS = 4;

/**
 * Ranges whose writes a read has found to be ordered before it, so that a later read need not look at them again.
 * Without them, a buffer that is written in n pieces and read whole after each would cost n².
 */
export class ClearedRanges {
  private readonly ranges = new RangeList<Range>();
  /** By slot, the tick of the latest of those writes. Updates stop once it has too many slots to check quickly. */
  readonly writers = new Map<number, number>();

  /** `reader` is the latest read that used these ranges, and comes after all their writes. */
  constructor(public reader: Tick) {}

  get knowsWriters(): boolean {
    return this.writers.size <= MOST_WRITERS;
  }

  areClearFor(timeline: Timeline): boolean {
    if (timeline.follows(this.reader)) return true;
    return this.knowsWriters && [...this.writers].every(([slot, tick]) => timeline.follows({ slot, tick }));
  }

  /** The parts of a range that are not cleared. */
  gapsIn(start: number, end: number): Range[] {
    const gaps: Range[] = [];
    for (let range = this.ranges.seek(start); range && range.start < end; range = this.ranges.next()) {
      if (start < range.start) gaps.push({ start, end: range.start });
      start = range.end;
    }
    if (start < end) gaps.push({ start, end });
    return gaps;
  }

  add(start: number, end: number): void {
    const { ranges } = this;
    for (let range = ranges.seek(start - 1); range && range.start <= end; range = ranges.remove()) {
      start = Math.min(start, range.start);
      end = Math.max(end, range.end);
    }
    ranges.insert({ start, end });
  }

  remove(start: number, end: number): void {
    const { ranges } = this;
    let range = ranges.seek(start);
    if (range && range.start < start) ranges.insert({ start: range.start, end: start });
    while (range && range.end <= end) range = ranges.remove();
    if (range && range.start < end) range.start = end;
  }
}
