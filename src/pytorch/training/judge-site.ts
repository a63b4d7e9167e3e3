import type { Amounts, Levels } from "./levels.js";
import { gapsOf, median } from "./program.js";
import { LEAST_RISES, rateOf, risesOf, type Trend, trendOf } from "./trend.js";

/** A site's trend, with the bytes and blocks that it gains from one sample to the next. */
export interface Judgement {
  readonly trend: Trend;
  readonly bytes: number;
  readonly blocks: number;
}

export interface Circumstances {
  /** Whether samples are several steps apart. */
  readonly isThinned: boolean;
  readonly shapesVary: boolean;
}

const STEADY: Judgement = { trend: "steady", bytes: 0, blocks: 0 };
/** Sizes that vary at random rise this many times in a row only about once in 40,000. */
const TELLING_RISES = 7;

function withRates(trend: Trend, { bytes, blocks }: Amounts, rises: readonly number[]): Judgement {
  return { trend, bytes: rateOf(bytes, rises), blocks: rateOf(blocks, rises) };
}

/** Looks for a rising number of blocks. It ignores sizes, so that varying batches neither hide a leak nor mimic one. */
function byCount(levels: Levels, { isThinned }: Circumstances): Judgement {
  const { all } = levels;
  // The last step may end with the program dropping everything.
  const blocks = all.blocks.at(-1)! < all.blocks.at(-2)! ? all.blocks.subarray(0, -1) : all.blocks;
  const rises = risesOf(blocks);
  const isStraight = (each: Float64Array): boolean => each[2] - each[1] === each[1] - each[0];
  const isPlain = all.blocks.length === 3 && rises.length === 2 && isStraight(blocks) && isStraight(all.bytes);
  const trend = isPlain ? "growing" : trendOf(rises, blocks.length);
  if (trend === "steady") return STEADY;
  const ofOlder = withRates(trend, levels.older(), rises);
  if (ofOlder.bytes > 0 && ofOlder.blocks > 0) return ofOlder;
  // When sampled only every few steps, a list that is filled and cleared can seem to grow slowly.
  return isThinned && trend === "growing" ? STEADY : withRates(trend, all, rises);
}

/** Looks for blocks that get larger. Varying batches do that too, so the rises must be equal, or many. */
function bySize({ all: { bytes } }: Levels, { shapesVary }: Circumstances): Judgement {
  const gains = gapsOf(Array.from(bytes));
  const since = gains.findLastIndex((gain) => gain < 0) + 1;
  const rises = gains.flatMap((gain, at) => (at >= since && gain > 0 ? [at + 1] : []));
  const isHighest = bytes.every((level) => level <= bytes[bytes.length - 1]);
  const trend = isHighest ? trendOf(rises, bytes.length) : "steady";
  const areEqual = new Set(rises.slice(-LEAST_RISES).map((at) => gains[at - 1])).size === 1;
  const isSure = trend === "growing" && (rises.length >= TELLING_RISES || (areEqual && !shapesVary));
  // A few rises, above all after a fall, are what changing shapes give.
  const isFew = rises.length < (areEqual ? 2 : LEAST_RISES);
  const isChance = since > 0 ? trend !== "growing" || 2 * since > gains.length : shapesVary && isFew;
  if (trend === "steady" || (isChance && !isSure)) return STEADY;
  return { trend: isSure ? "growing" : "unclear", bytes: rateOf(bytes, rises), blocks: 0 };
}

/** Looks for noisy growth: the median of each third of the run lies above the maximum of the third before. */
function bySlope({ all: { bytes, blocks } }: Levels, { isThinned }: Circumstances): Judgement {
  const third = Math.floor(bytes.length / 3);
  const [early, middle, late] = [bytes.subarray(0, third), bytes.subarray(third, -third), bytes.subarray(-third)];
  if (third < TELLING_RISES || median(middle) <= Math.max(...early) || median(late) <= Math.max(...middle))
    return STEADY;
  // A rising number of blocks is left to `byCount`, which also sees when the rise stops.
  if (isThinned || blocks.at(-1)! > blocks[third]) return STEADY;
  return { trend: "growing", bytes: (median(late) - median(early)) / (bytes.length - third), blocks: 0 };
}

/**
 * Looks for a small leak hidden by a large fall. The total sets no new high for a long time after the fall, but the
 * number of blocks that survive to the end keeps rising.
 */
function bySurvivors(levels: Levels): Judgement {
  const { blocks } = levels.all;
  const fall = blocks.findLastIndex((level, at) => level < blocks[at - 1]);
  if (fall < 0 || blocks.at(-1)! <= blocks[fall]) return STEADY;
  const kept = levels.kept();
  const rises = risesOf(kept.blocks);
  const isHidden = rises[1] <= fall && trendOf(rises, blocks.length) === "growing";
  return isHidden ? withRates("unclear", kept, rises) : STEADY;
}

/** Runs each test of growth. One that finds growth wins over one that is unclear, and that over a steady result. */
export function judgeSite(levels: Levels, circumstances: Circumstances): Judgement {
  let unclear: Judgement | undefined;
  for (const test of [byCount, bySize, bySlope, bySurvivors]) {
    const judgement = test(levels, circumstances);
    if (judgement.bytes <= 0) continue;
    if (judgement.trend === "growing") return judgement;
    unclear ??= judgement;
  }
  return unclear ?? STEADY;
}
