import { gapsOf, median } from "./program.js";

export type Trend = "growing" | "unclear" | "steady";

/** Fewer rises than this are no leak: two can be a warm-up in two stages. */
export const LEAST_RISES = 3;
/** A rise this many times the median one has another cause, such as an optimizer creating its state. */
const OUTLIER = 16;

/**
 * The samples at which a level was higher than ever before. A high that lasts for only one sample does not count, since
 * a single spike would hide all later rises.
 */
export function risesOf(levels: Float64Array): number[] {
  const rises: number[] = [];
  const lasting = (at: number): number => Math.min(levels[at], levels[Math.min(at + 1, levels.length - 1)]);
  let highest = lasting(0);
  for (let at = 1; at < levels.length; at++) {
    if (lasting(at) <= highest) continue;
    highest = lasting(at);
    rises.push(at);
  }
  return rises;
}

/** A leak keeps rising, and its next rise is not overdue. The rises of a warm-up or a cache stop, or become rarer. */
export function trendOf(rises: readonly number[], samples: number): Trend {
  if (rises.length === 0) return "steady";
  const [first, last] = [rises[0], rises[rises.length - 1]];
  const quiet = samples - 1 - last;
  // After a single rise, a second could take as long to come as the first did.
  if (rises.length === 1) return quiet <= first ? "unclear" : "steady";
  const gaps = gapsOf(rises);
  const longestGap = Math.max(...gaps);
  if (quiet >= Math.max(2 * longestGap, (last - first) / 4)) return "steady";
  const isDue = quiet >= (longestGap === Math.min(...gaps) ? 1 : 1.5) * longestGap;
  const late = rises.filter((at) => 2 * at > first + samples - 1).length;
  // One rise long after a warm-up is not yet a series.
  const isSeries = rises.length >= LEAST_RISES && gaps.at(-1)! <= 2 * Math.max(...gaps.slice(0, -1));
  return isSeries && !isDue && 4 * late >= rises.length ? "growing" : "unclear";
}

/** What a level gains for each sample. The first rises may be mixed with a warm-up, so the later ones are used. */
export function rateOf(levels: Float64Array, allRises: readonly number[]): number {
  const rises = allRises.filter((at) => at < levels.length);
  if (rises.length < 2) return rises.length === 0 ? 0 : (levels[rises[0]] - levels[0]) / rises[0];
  const later = rises.slice(Math.floor(rises.length / 3));
  const [gains, gaps] = [gapsOf(later.map((at) => levels[at])), gapsOf(later)];
  const outliers = gains.flatMap((gain, at) => (Math.abs(gain) > OUTLIER * Math.abs(median(gains)) ? [at] : []));
  const leftOut = outliers.length === 1 ? outliers[0] : -1;
  const sum = (numbers: number[]): number =>
    numbers.reduce((total, each, at) => total + (at === leftOut ? 0 : each), 0);
  return sum(gains) / sum(gaps);
}
