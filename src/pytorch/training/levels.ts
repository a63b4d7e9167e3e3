import { countWhile, type Program } from "./program.js";

/** At each sample. */
export interface Amounts {
  readonly blocks: Float64Array;
  readonly bytes: Float64Array;
}

/** What a site holds. */
export interface Levels {
  readonly all: Amounts;
  /** Only what it still holds at the next sample, so these are one shorter. They are free of a batch's own blocks. */
  readonly older: Amounts;
  /** Only what it still holds at the last sample. */
  readonly kept: Amounts;
}

/**
 * A block from before the first sample that is freed offsets a new one, as in a queue. But by itself it takes no level down
 * after the first step: dropping what the setup left behind would hide a small leak for long.
 */
function accumulate(changes: Float64Array, dropped: Float64Array): Float64Array {
  const levels = changes.slice(0, -1);
  for (let at = 1; at < levels.length; at++) {
    const change = changes[at] - dropped[at];
    levels[at] = levels[at - 1] + (at === 1 || changes[at] < 0 ? change : Math.max(change, 0));
  }
  return levels;
}

/** There are at most 255 samples. */
export function levelsOf({ requests }: Program, rows: readonly number[], samples: readonly number[]): Levels {
  const { startEvent, freedEvent, requestedBytes } = requests;
  // For each row, the first sample that it is live at, and the first after that at which it is not.
  const [firsts, ends] = [new Uint8Array(rows.length), new Uint8Array(rows.length)];
  rows.forEach((row, at) => {
    firsts[at] = countWhile(samples, (event) => event <= startEvent[row]);
    ends[at] = countWhile(samples, (event) => event <= freedEvent[row]);
  });
  function amounts(shorterBy: number, leastEnd: number): Amounts {
    const [blocks, bytes, droppedBlocks, droppedBytes] = [0, 0, 0, 0].map(
      () => new Float64Array(samples.length + 1 - shorterBy),
    );
    for (let at = 0; at < rows.length; at++) {
      const end = ends[at] - shorterBy;
      if (end <= firsts[at] || end < leastEnd) continue;
      const size = requestedBytes[rows[at]];
      blocks[firsts[at]]++;
      bytes[firsts[at]] += size;
      if (firsts[at] === 0) {
        droppedBlocks[end]++;
        droppedBytes[end] += size;
      } else {
        blocks[end]--;
        bytes[end] -= size;
      }
    }
    return { blocks: accumulate(blocks, droppedBlocks), bytes: accumulate(bytes, droppedBytes) };
  }
  return { all: amounts(0, 0), older: amounts(1, 0), kept: amounts(0, samples.length) };
}
