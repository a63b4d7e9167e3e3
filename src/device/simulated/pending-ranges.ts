import type { Region, Tick } from "../../core/simulator/index.js";
import { entryOf } from "../../core/support/index.js";

const LEAST_TIDIED = 1024;

export interface Touch extends Region {
  readonly isWrite: boolean;
}

export interface PendingRange extends Touch, Tick {}

const keyOf = ({ memory, offset, bytes, isWrite }: Touch): string => `${memory.id} ${offset} ${bytes} ${isWrite}`;

/** One stream's ranges, in the order in which they finish. */
class Queue {
  private ranges: PendingRange[] = [];
  private head = 0;
  private tidyAt = LEAST_TIDIED;

  get isEmpty(): boolean {
    return this.head === this.ranges.length;
  }

  push(range: PendingRange): void {
    if (this.ranges.push(range) < this.tidyAt) return;
    // A program that never waits must stay in bounded memory, so of equal ranges only the last is kept.
    const latest = new Map(this.ranges.slice(this.head).map((each) => [keyOf(each), each]));
    this.ranges = [...latest.values()].sort((one, other) => one.tick - other.tick);
    this.head = 0;
    this.tidyAt = Math.max(LEAST_TIDIED, 2 * this.ranges.length);
  }

  leading(isAwaited: (work: Tick) => boolean): PendingRange[] {
    let end = this.head;
    while (end < this.ranges.length && isAwaited(this.ranges[end])) end++;
    return this.ranges.slice(this.head, end);
  }

  drop(count: number): void {
    this.head += count;
  }
}

/** The ranges of the caller's arrays that have work on them which the host has not waited for. */
export class PendingRanges {
  private readonly bySlot = new Map<number, Queue>();

  get isEmpty(): boolean {
    return this.bySlot.size === 0;
  }

  add(range: PendingRange): void {
    entryOf(this.bySlot, range.slot, () => new Queue()).push(range);
  }

  /** The ranges whose work is awaited. The cost is one step per range returned, plus one per stream. */
  filter(isAwaited: (work: Tick) => boolean): PendingRange[] {
    return [...this.bySlot.values()].flatMap((queue) => queue.leading(isAwaited));
  }

  remove(hasFinished: (work: Tick) => boolean): PendingRange[] {
    return [...this.bySlot].flatMap(([slot, queue]) => {
      const finished = queue.leading(hasFinished);
      queue.drop(finished.length);
      if (queue.isEmpty) this.bySlot.delete(slot);
      return finished;
    });
  }
}

/** Merges regions into a sorted list with no overlaps. */
export function unionOf(regions: readonly Region[]): readonly Region[] {
  if (regions.length < 2) return regions;
  const union: { -readonly [Key in keyof Region]: Region[Key] }[] = [];
  const inOrder = regions.toSorted((one, other) => one.memory.id - other.memory.id || one.offset - other.offset);
  for (const { memory, offset, bytes } of inOrder) {
    const last = union.at(-1);
    if (last?.memory !== memory || last.offset + last.bytes < offset) union.push({ memory, offset, bytes });
    else last.bytes = Math.max(last.bytes, offset + bytes - last.offset);
  }
  return union;
}
