import { countWhile, type Program } from "./program.js";

/** What a site holds at each sample, which is the end of a step. */
export interface Amounts {
  readonly blocks: Float64Array;
  readonly bytes: Float64Array;
}

/**
 * A block from before the first sample that is freed offsets a new one, as in a queue. But by itself it takes no level down
 * after the first step: dropping what the setup left behind would hide a small leak for long.
 */
function accumulate(changes: Float64Array, dropped: Float64Array): Float64Array {
  const levels = changes.slice(0, -1);
  for (let at = 1; at < levels.length; at++) {
    const change = changes[at] + dropped[at];
    levels[at] = levels[at - 1] + (at === 1 || changes[at] < 0 ? change : Math.max(change, 0));
  }
  return levels;
}

/** What a site holds at each sample, that is, just before each of at most 255 events. */
export class Levels {
  readonly all: Amounts;
  /** For each row, the first sample that it is live at, and the first after that at which it is not. */
  private readonly firsts: Uint8Array;
  private readonly ends: Uint8Array;

  constructor(
    private readonly program: Program,
    private readonly rows: readonly number[],
    private readonly samples: readonly number[],
  ) {
    const { startEvent, freedEvent } = program.requests;
    const firsts = (this.firsts = new Uint8Array(rows.length));
    const ends = (this.ends = new Uint8Array(rows.length));
    // Rows come mostly in order, and are mostly live at one sample.
    for (let at = 0, first = 0; at < rows.length; at++) {
      const start = startEvent[rows[at]];
      const freed = freedEvent[rows[at]];
      while (first > 0 && samples[first - 1] > start) first--;
      while (samples[first] <= start) first++;
      firsts[at] = first;
      ends[at] = first + 1 < samples.length && samples[first + 1] <= freed ? samplesBy(samples, freed) : first + 1;
    }
    this.all = this.amounts(0, 0);
  }

  /**
   * Counts only blocks that are still live at the next sample, which leaves out a batch's own. There is one sample
   * fewer.
   */
  older(): Amounts {
    return this.amounts(1, 0);
  }

  /** Counts only blocks that are still held at the last sample. */
  kept(): Amounts {
    return this.amounts(0, this.samples.length);
  }

  private amounts(shorterBy: number, leastEnd: number): Amounts {
    const { rows, firsts, ends } = this;
    const { requestedBytes } = this.program.requests;
    const zeros = (): Float64Array => new Float64Array(this.samples.length + 1 - shorterBy);
    const changes = { blocks: zeros(), bytes: zeros() };
    const dropped = { blocks: zeros(), bytes: zeros() };
    for (let at = 0; at < rows.length; at++) {
      const first = firsts[at];
      const end = ends[at] - shorterBy;
      if (end <= first || end < leastEnd) continue;
      const size = requestedBytes[rows[at]];
      const into = first === 0 ? dropped : changes;
      changes.blocks[first]++;
      changes.bytes[first] += size;
      into.blocks[end]--;
      into.bytes[end] -= size;
    }
    return { blocks: accumulate(changes.blocks, dropped.blocks), bytes: accumulate(changes.bytes, dropped.bytes) };
  }
}

function samplesBy(samples: readonly number[], event: number): number {
  return countWhile(samples, (sample) => sample <= event);
}
