import { aboutToUseHeap, count, entryOf, LimitError } from "../support/index.js";
import type { Lifetime } from "./lifetime.js";

/** A little under what one Map can hold. */
const MAX_BUFFERS = 16_000_000;
/** A lifetime, its name, and its entries in a reader's tables. */
const HEAP_BYTES_PER_BUFFER = 320;

/** What a reader takes from a file. */
export interface Workload {
  /** Each has an `id` that no other has. */
  lifetimes: Lifetime[];
  /** Sentences on what was left out or assumed. They are safe to print. */
  notes: string[];
}

/** A lifetime that a reader has not finished with. */
export type OpenLifetime = { -readonly [Key in keyof Lifetime]: Lifetime[Key] } & { id: string };

/** Readers call this before keeping one more buffer. It throws at the limit on buffers or on the JavaScript heap. */
export function requireRoomAfter(buffers: number): void {
  if (buffers >= MAX_BUFFERS) throw new LimitError(`The file is over the limit of ${count(MAX_BUFFERS, "buffer")}.`);
  aboutToUseHeap(HEAP_BYTES_PER_BUFFER);
}

/** Gives a function that numbers streams from 0, as it first meets them. */
export function streamNumbering(): (stream: unknown) => number {
  const numbers = new Map<unknown, number>();
  return (stream) => entryOf(numbers, stream, () => numbers.size);
}

/** The second "a" becomes "a#2", or takes a later number if the file has an "a#2" of its own. */
export function numberRepeatedIds(lifetimes: OpenLifetime[]): Lifetime[] {
  const uses = new Map<string, number>();
  for (const { id } of lifetimes) uses.set(id, 0);
  for (const lifetime of lifetimes) {
    const { id } = lifetime;
    let use = uses.get(id)! + 1;
    while (use > 1 && uses.has(`${id}#${use}`)) use++;
    uses.set(id, use);
    if (use > 1) lifetime.id = `${id}#${use}`;
  }
  return lifetimes;
}

/** A note that counts something, or none if there is nothing to count. `%` stands for the amount and its noun. */
export function countedNote(amount: number, noun: string, sentence: string): string[] {
  return amount > 0 ? [sentence.replace("%", count(amount, noun))] : [];
}
