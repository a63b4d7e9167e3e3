import { gapsOf, median } from "./program.js";

export type Trend = "growing" | "unclear" | "steady";

/** Two rises can be a warm-up in two stages. */
export const LEAST_RISES = 3;

/**
 * The samples at which a level stood higher than ever before. One that falls again at once does not count, since a single
 * spike would hide all later rises.
 */
export function risesOf(levels: ArrayLike<number>): number[] {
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

/** A leak rises again and again, and its next rise is not overdue. A warm-up or a cache stops, or dies away. */
export function trendOf(rises: readonly number[], samples: number): Trend {
  if (rises.length === 0) return "steady";
  const quiet = samples - 1 - rises[rises.length - 1];
  // After a single rise, the next could take as long again.
  const gaps = rises.length > 1 ? gapsOf(rises) : [rises[0] + 1];
  const longestGap = Math.max(...gaps);
  if (rises.length < LEAST_RISES) return quiet < longestGap ? "unclear" : "steady";
  const isRegular = longestGap === median(gaps) && longestGap === Math.min(...gaps);
  if (quiet >= (isRegular ? 1 : 2) * longestGap) return "steady";
  const middle = (rises[0] + samples - 1) / 2;
  const late = rises.filter((at) => at > middle).length;
  return quiet < 1.5 * longestGap && 4 * late >= rises.length ? "growing" : "unclear";
}
