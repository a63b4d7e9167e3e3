import { likeness } from "./patterns.js";
import { gapsOf, median } from "./program.js";

/** A pattern that comes at even gaps, with much the same between. */
export interface Loop {
  readonly hash: number;
  /** Where it comes, as indices into the patterns. */
  readonly places: readonly number[];
  /** The usual gap. */
  readonly period: number;
  /** Where a turn of that length starts, near the middle. */
  readonly usualPlace: number;
}

export const LEAST_TURNS = 3;
/** Gaps count as even within this ratio, and so periods count as one. */
export const EVEN_RATIO = 1.25;
const LEAST_COVER = 0.6;
const LEAST_LIKENESS = 0.75;
const PAIRS_COMPARED = 5;

export const areEven = (one: number, other: number): boolean => one <= other * EVEN_RATIO && other <= one * EVEN_RATIO;

/** For each place, the one before it with the same hash, or -1. */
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

/** For each length of period, the last place of the pattern that keeps to it best, and of equals the latest. */
function steadiestPatterns(earlier: Int32Array, leastCovered: number): number[] {
  const { length } = earlier;
  // Up to each place: the gaps that are even with the gap before, the other gaps, and the even ones' total.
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
    // The first two turns have no gap before theirs.
    if (covered[place] + 2 * period < leastCovered) continue;
    const kind = Math.round(Math.log(period) / Math.log(EVEN_RATIO));
    const rival = best.get(kind);
    if (rival === undefined || even[place] - uneven[place] >= even[rival] - uneven[rival]) best.set(kind, place);
  }
  return [...best.values()];
}

/** The share of patterns that came before. */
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

/** The loops that fill most of `busyCount` places, shortest first. Layers in a step make one, and the steps another. */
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
  // One loop can show at two lengths that are close, by a pattern that a turn lacks.
  const isBeatenBy = (loop: Loop, other: Loop, isEarlier: boolean): boolean =>
    areEven(loop.period, other.period) && other.places.length + +isEarlier > loop.places.length;
  return loops.filter((loop, at) => !loops.some((other, otherAt) => isBeatenBy(loop, other, otherAt < at)));
}
