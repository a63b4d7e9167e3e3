import { type Program, type Stretch, survivingRows, totalBytes } from "./program.js";

/** The most parts (optimizer updates or micro-batches) that one step can have. */
const LONGEST_CYCLE = 64;
const PARTS_COMPARED = 2 * LONGEST_CYCLE;
const PARTS_GLANCED_AT = 8;

/**
 * How many parts make a step, going by a number that tells them apart: the shortest cycle that the last parts go through
 * at least twice, or else 1. The first turn warms up, so it is left out where there are enough others.
 */
export function cycleLength<Part>(parts: readonly Part[], signatureOf: (part: Part) => number): number {
  // Usually each part is a whole step, and the last few are enough to see that. A micro-batch with no new gradients
  // has signature 0.
  const recent = new Set(parts.slice(-PARTS_GLANCED_AT).map(signatureOf));
  if (recent.size === 1 && !recent.has(0)) return 1;
  const signatures = parts.slice(-PARTS_COMPARED).map(signatureOf);
  for (let length = 1; 2 * length <= signatures.length; length++) {
    const from = Math.min(2 * length, signatures.length - length);
    if (signatures.every((signature, at) => at < from || signature === signatures[at - length])) return length;
  }
  return 1;
}

/**
 * A number that tells backward passes apart: the bytes of their new gradients. For a profiler's trace it is their
 * count, since the trace has only block sizes, which vary from step to step.
 */
export function gradientSignature(program: Program, pass: Stretch): number {
  const rows = survivingRows(program, pass);
  return program.snapshot.fromProfiler ? rows.length : totalBytes(program, rows);
}

/** The last part of each whole cycle. */
export function lastOfEach<Part>(parts: readonly Part[], length: number): Part[] {
  return parts.filter((_, at) => at % length === length - 1);
}
