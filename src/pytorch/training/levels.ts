import { countWhile, type Program } from "./program.js";

/** What a site holds at each sample. */
export interface Levels {
  readonly blocks: Float64Array;
  readonly bytes: Float64Array;
  /** Only the blocks that it still holds at the next sample, so these are one shorter. */
  readonly olderBlocks: Float64Array;
  readonly olderBytes: Float64Array;
}

/**
 * A block from before the first sample that is freed offsets a new one, as in a queue. But it never takes a level down:
 * dropping what the setup left behind would hide a small leak for long.
 */
function levelsFrom(changes: Float64Array, dropped: Float64Array): Float64Array {
  const levels = new Float64Array(changes.length - 1);
  levels[0] = changes[0];
  for (let at = 1; at < levels.length; at++) {
    levels[at] = levels[at - 1] + Math.max(changes[at] - dropped[at], at === 1 ? -Infinity : Math.min(changes[at], 0));
  }
  return levels;
}

export function levelsOf({ requests }: Program, rows: readonly number[], samples: readonly number[]): Levels {
  const { startEvent, freedEvent, requestedBytes } = requests;
  // For each row, the first sample that it is live at, and the first after that at which it is not.
  const firsts = Uint8Array.from(rows, (row) => countWhile(samples, (event) => event <= startEvent[row]));
  const ends = Uint8Array.from(rows, (row) => countWhile(samples, (event) => event <= freedEvent[row]));
  const sum = (inBytes: boolean, shorterBy: number): Float64Array => {
    const [changes, dropped] = [0, 0].map(() => new Float64Array(samples.length + 1 - shorterBy));
    for (let at = 0; at < rows.length; at++) {
      const amount = inBytes ? requestedBytes[rows[at]] : 1;
      const end = ends[at] - shorterBy;
      if (end <= firsts[at]) continue;
      changes[firsts[at]] += amount;
      if (firsts[at] === 0) dropped[end] += amount;
      else changes[end] -= amount;
    }
    return levelsFrom(changes, dropped);
  };
  return { blocks: sum(false, 0), bytes: sum(true, 0), olderBlocks: sum(false, 1), olderBytes: sum(true, 1) };
}
