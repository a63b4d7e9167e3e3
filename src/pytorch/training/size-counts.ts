import { TRACE_ACTION } from "../snapshot.js";
import { type Program, rowsIn, type Stretch } from "./program.js";

/** How many blocks there are of each size. A parameter, its gradient and its optimizer's state are mostly of one size. */
export type SizeCounts = Map<number, number>;

/** The most blocks of each size that one backward pass makes. */
export interface MadeByPasses {
  /** Those that outlive it, which are its new gradients. */
  readonly left: SizeCounts;
  readonly all: SizeCounts;
}

/**
 * How many passes are read at each end of the run. The first ones make the gradients that stay, and micro-batches
 * differ.
 */
const PASSES_READ = 3;

export function countSizes({ requests: { requestedBytes } }: Program, rows: readonly number[]): SizeCounts {
  const counts: SizeCounts = new Map();
  for (const row of rows) counts.set(requestedBytes[row], (counts.get(requestedBytes[row]) ?? 0) + 1);
  return counts;
}

/** Takes one from a size's count, if it has any left. */
export function takeOne(counts: SizeCounts, bytes: number): boolean {
  const left = counts.get(bytes) ?? 0;
  if (left > 0) counts.set(bytes, left - 1);
  return left > 0;
}

export function madeByPasses(program: Program, passes: readonly Stretch[]): MadeByPasses {
  const made: MadeByPasses = { left: new Map(), all: new Map() };
  const raise = (counts: SizeCounts, rows: readonly number[]): void =>
    countSizes(program, rows).forEach((count, bytes) => counts.set(bytes, Math.max(count, counts.get(bytes) ?? 0)));
  // Prefer whole passes: in a pass that the trace cuts short, temporaries look like gradients.
  const firstEvent = program.actions.indexOf(TRACE_ACTION.alloc);
  const ends = [...new Set([...passes.slice(0, PASSES_READ), ...passes.slice(-PASSES_READ)])];
  const whole = ends.filter(({ startEvent, endEvent }) => startEvent > firstEvent && endEvent < program.endEvent);
  for (const { startEvent, endEvent } of whole.length > 0 ? whole : ends) {
    const rows = rowsIn(program, startEvent, endEvent);
    const left = rows.filter((row) => program.requests.freedEvent[row] >= endEvent);
    raise(made.all, rows);
    raise(made.left, left);
  }
  return made;
}
