import { TRACE_ACTION } from "../snapshot.js";
import type { Program } from "./program.js";

/** A block that is freed within this many allocations is told by its age. Older ones are all alike. */
const OLD = 8;
const FREES_COUNTED = 4;
/** Each allocation shifts a pattern by this many bits, so that it is about the last four. */
const BITS_PER_ALLOCATION = 8;
const { alloc: ALLOC, free_completed: FREE_COMPLETED } = TRACE_ACTION;

/** For each allocation of a stretch, a hash of the last few: their stacks, what was freed between, and perhaps sizes. */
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

/** How far two stretches may slip against each other at one place, as when a kernel needs a workspace for one shape. */
const SLIP = 8;
const MOST_COMPARED = 1024;

/** The share of patterns that two stretches have in the same order: from `one` up to `other`, and from there up to `end`. */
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
