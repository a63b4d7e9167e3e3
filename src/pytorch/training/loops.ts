import { likeness } from "./patterns.js";
import { gapsOf, median } from "./program.js";

/** A pattern (see `Patterns`) that recurs at even gaps, with similar allocations between. Each gap is one turn. */
export interface Loop {
  readonly hash: number;
  /** Where the pattern occurs, as indices into the patterns. */
  readonly places: readonly number[];
  /** The median gap, in allocations. */
  readonly period: number;
  /** Where a turn of that length starts, near the middle. */
  readonly usualPlace: number;
}

export const LEAST_TURNS = 3;
/** Two gaps, or two periods, count as equal if they are within this ratio. */
export const EVEN_RATIO = 1.25;
const LEAST_COVER = 0.6;
const LEAST_LIKENESS = 0.75;
const PAIRS_COMPARED = 5;

export const areEven = (one: number, other: number): boolean => one <= other * EVEN_RATIO && other <= one * EVEN_RATIO;

/** For each index, the previous index with the same hash, or -1. */
function earlierPlaces(hashes: Int32Array): Int32Array {
  const bits = 33 - Math.clz32(hashes.length);
  const latest = new Int32Array(2 ** bits).fill(-1);
  const earlier = new Int32Array(hashes.length);
  for (let place = 0; place < hashes.length; place++) {
    let slot = Math.imul(hashes[place], 0x9e3779b1) >>> (32 - bits);
    while (latest[slot] >= 0 && hashes[latest[slot]] !== hashes[place]) slot = (slot + 1) & (latest.length - 1);
    earlier[place] = latest[slot];
    latest[slot] = place;
  }
  return earlier;
}

/** For each period, the last index of the pattern that recurs most evenly at that period. Ties go to the latest. */
function steadiestPatterns(earlier: Int32Array, leastCovered: number): number[] {
  const { length } = earlier;
  // For each pattern, up to each index: how many gaps matched the previous gap, how many did not, and the total length
  // of those that did.
  const [even, uneven, covered] = [0, 0, 0].map(() => new Int32Array(length));
  const isFollowed = new Uint8Array(length);
  for (let place = 0; place < length; place++) {
    const before = earlier[place];
    if (before < 0) continue;
    isFollowed[before] = 1;
    if (earlier[before] < 0) continue;
    const isEven = +areEven(place - before, before - earlier[before]);
    even[place] = even[before] + isEven;
    uneven[place] = uneven[before] + 1 - isEven;
    covered[place] = covered[before] + isEven * (place - before);
  }
  const best = new Map<number, number>();
  for (let place = 0; place < length; place++) {
    if (isFollowed[place] || even[place] === 0) continue;
    const period = covered[place] / even[place];
    // Add two periods for the first two turns, which have no earlier gap to match.
    if (covered[place] + 2 * period < leastCovered) continue;
    const kind = Math.round(Math.log(period) / Math.log(EVEN_RATIO));
    const rival = best.get(kind);
    if (rival === undefined || even[place] - uneven[place] >= even[rival] - uneven[rival]) best.set(kind, place);
  }
  return [...best.values()];
}

/** The share of patterns that repeat an earlier one. */
export function recurringShare(hashes: Int32Array): number {
  return 1 - new Set(hashes).size / hashes.length;
}

function turnsAreAlike(hashes: Int32Array, places: readonly number[]): boolean {
  const pairs = Math.min(PAIRS_COMPARED, places.length - 2);
  const shares = Array.from({ length: pairs }, (_, pair) => {
    const at = Math.floor(((pair + 0.5) * (places.length - 2)) / pairs);
    return likeness(hashes, places[at], places[at + 1], places[at + 2]);
  });
  return median(shares) >= LEAST_LIKENESS;
}

/** The loops that cover most of `busyCount` allocations, shortest first. Layers make one loop, and steps another. */
export function findLoops(hashes: Int32Array, busyCount: number): Loop[] {
  if (hashes.length < LEAST_TURNS) return [];
  const earlier = earlierPlaces(hashes);
  const loops: Loop[] = [];
  for (const last of steadiestPatterns(earlier, LEAST_COVER * busyCount)) {
    const places: number[] = [];
    for (let place = last; place >= 0; place = earlier[place]) places.push(place);
    places.reverse();
    if (!turnsAreAlike(hashes, places)) continue;
    const gaps = gapsOf(places);
    const period = median(gaps);
    const usual = gaps.indexOf(period, (gaps.length - 1) >> 1);
    loops.push({
      hash: hashes[last],
      places,
      period,
      usualPlace: places[usual < 0 ? gaps.lastIndexOf(period) : usual],
    });
  }
  loops.sort((one, other) => one.period - other.period);
  // A loop can be found twice with similar periods, if some turn lacks one of the patterns. Keep the one with more
  // turns.
  const isBeatenBy = (loop: Loop, other: Loop, isEarlier: boolean): boolean =>
    areEven(loop.period, other.period) && other.places.length + +isEarlier > loop.places.length;
  return loops.filter((loop, at) => !loops.some((other, otherAt) => isBeatenBy(loop, other, otherAt < at)));
}
