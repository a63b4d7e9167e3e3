/** So many parts at most make up one step, as optimizers or micro-batches. */
const LONGEST_CYCLE = 64;
const PARTS_COMPARED = 2 * LONGEST_CYCLE;

/**
 * How many parts make a step, going by a number that tells them apart: the shortest cycle that the last parts go through
 * at least twice, or else 1. The first turn warms up, so it is left out where there are enough others.
 */
export function cycleLength<Part>(parts: readonly Part[], signatureOf: (part: Part) => number): number {
  const signatures = parts.slice(-PARTS_COMPARED).map(signatureOf);
  for (let length = 1; 2 * length <= signatures.length; length++) {
    const from = Math.min(2 * length, signatures.length - length);
    if (signatures.every((signature, at) => at < from || signature === signatures[at - length])) return length;
  }
  return 1;
}

/** The last part of each whole cycle. */
export function lastOfEach<Part>(parts: readonly Part[], length: number): Part[] {
  return parts.filter((_, at) => at % length === length - 1);
}
