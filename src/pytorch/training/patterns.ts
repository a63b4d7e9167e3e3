import { TRACE_ACTION } from "../snapshot.js";
import type { Program } from "./program.js";

/** A free is hashed by its block's age, counted in allocations. All ages from this one up hash alike. */
const OLD = 8;
const FREES_COUNTED = 4;
/** Each allocation shifts the 32-bit hash by this many bits, so a pattern depends on the last four allocations. */
const BITS_PER_ALLOCATION = 8;
const { alloc: ALLOC, free_completed: FREE_COMPLETED } = TRACE_ACTION;

/**
 * A pattern is a hash of the last few allocations: their stacks, the frees between them, and optionally their sizes.
 * Each allocation of a stretch has one, and a loop shows as patterns that recur.
 */
export interface Patterns {
  readonly rows: Int32Array;
  readonly hashes: Int32Array;
}

const mix = (hash: number, value: number): number => Math.imul(hash ^ value ^ (hash >>> 15), 0x2c1b3c6d) + 1;

/** Without sizes, a step has the same patterns whatever the shape of its batch. `only` keeps the rows with one hash. */
export function patternsIn(program: Program, from: number, to: number, withSizes: boolean, only?: number): Patterns {
  const { actions } = program;
  const { ofEvent, freedEvent, stack, requestedBytes } = program.requests;
  const most = Math.min(to - from, stack.length);
  const [rows, hashes] = [new Int32Array(most), new Int32Array(most)];
  let count = 0;
  let latest = 0;
  let frees = 0;
  let token = 0;
  let hash = 0;
  for (let event = from; event < to; event++) {
    const action = actions[event];
    if (action > FREE_COMPLETED) continue;
    const row = ofEvent[event];
    if (action === ALLOC) {
      token = mix(mix(token, stack[row]), withSizes ? requestedBytes[row] % 0x7fffffff : 0);
      hash = (hash << BITS_PER_ALLOCATION) ^ mix(token, 0);
      latest = row;
      token = frees = 0;
      if (only !== undefined && hash !== only) continue;
      rows[count] = row;
      hashes[count++] = hash;
    } else if (freedEvent[row] === event && frees++ < FREES_COUNTED) {
      token = mix(token, row > latest ? OLD : Math.min(latest - row, OLD));
    }
  }
  return { rows: rows.subarray(0, count), hashes: hashes.subarray(0, count) };
}

/** How many extra allocations a comparison can skip at once, as when only one shape of batch needs a workspace. */
const SLIP = 8;
const MOST_COMPARED = 1024;

/** The share of patterns that match, in order, between the stretches `one` to `other` and `other` to `end`. */
export function likeness(hashes: Int32Array, one: number, other: number, end: number): number {
  const length = Math.min(Math.max(other - one, end - other), MOST_COMPARED);
  let matches = 0;
  for (let left = one, right = other; left < Math.min(other, one + length) && right < end; left++, right++) {
    for (let slip = 1; slip <= SLIP && hashes[left] !== hashes[right]; slip++) {
      if (left + slip < other && hashes[left + slip] === hashes[right]) left += slip;
      else if (right + slip < end && hashes[left] === hashes[right + slip]) right += slip;
    }
    if (hashes[left] === hashes[right]) matches++;
  }
  return matches / length;
}
