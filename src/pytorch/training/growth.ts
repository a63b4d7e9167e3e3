import { aboutToUseHeap, entryOf } from "../../core/support/index.js";
import { siteNamer } from "../call-sites.js";
import { NO_STACK } from "../snapshot.js";
import { type Levels, levelsOf } from "./levels.js";
import { countWhile, gapsOf, median, type Program } from "./program.js";
import { MARK } from "./stack-marks.js";
import { LEAST_RISES, risesOf, type Trend, trendOf } from "./trend.js";

export interface Growth {
  /** Null for blocks without a recorded stack. */
  readonly site: string | null;
  /** Requested bytes, on average. */
  readonly bytesPerStep: number;
  /** 0 where one block is replaced by a larger one, as `torch.cat` does. */
  readonly blocksPerStep: number;
}

export interface GrowthFindings {
  /** The fastest first. */
  readonly growing: readonly Growth[];
  /** Sites that rose lately, but too seldom to tell a leak from a warm-up. */
  readonly unclear: readonly Growth[];
}

/** A long run is looked at after every so many steps. */
const MOST_SAMPLES = 128;
/** Shapes that vary at random rise this many times in a row about once in 40,000. */
const TELLING_RISES = 7;
/** A rise this many times the usual one is something else, such as an optimizer's state. */
const OUTLIER = 16;
const ROW_BYTES = 24;
const SITE_BYTES = 256;

/** The rows that are live at some sample, by site. */
function rowsBySite(program: Program, samples: readonly number[]): Map<string | null, number[]> {
  const { startEvent, freedEvent, stack, requestedBytes } = program.requests;
  const siteOf = siteNamer(program.snapshot);
  const sites = new Map<string | null, number[]>();
  const nameless: number[] = [];
  const newSite = (): number[] => (aboutToUseHeap(SITE_BYTES), []);
  let next = 0;
  for (let row = 0; row < stack.length; row++) {
    while (next < samples.length && startEvent[row] >= samples[next]) next++;
    if (!(freedEvent[row] >= samples[startEvent[row] < 0 ? 0 : next])) continue;
    aboutToUseHeap(ROW_BYTES);
    if (startEvent[row] < 0 && stack[row] === NO_STACK) nameless.push(row);
    else entryOf(sites, siteOf(stack[row]) ?? null, newSite).push(row);
  }
  // A block from before the trace has lost its stack. Where a queue drops it, it belongs with the one that took its place.
  const dropped = nameless.filter((row) => freedEvent[row] < samples[samples.length - 1]);
  if (dropped.length === 0) return sites;
  const lifeEvents = samples[1] - samples[0];
  const [bySize, latest] = [new Map<number, number[]>(), [] as { event: number; rows: number[] }[]];
  for (const rows of sites.values()) {
    for (const row of rows) {
      if (startEvent[row] < samples[0] || freedEvent[row] - startEvent[row] < 1.5 * lifeEvents) continue;
      aboutToUseHeap(SITE_BYTES);
      bySize.set(requestedBytes[row], rows);
      latest.push({ event: startEvent[row], rows });
    }
  }
  latest.sort((one, other) => one.event - other.event);
  for (const row of dropped) {
    const before = latest[countWhile(latest, ({ event }) => event < freedEvent[row]) - 1];
    const isNext = before && freedEvent[row] - before.event <= 2;
    (isNext ? before.rows : (bySize.get(requestedBytes[row]) ?? sites.get(null)))?.push(row);
  }
  return sites;
}

/** What a level gains for each sample, over the later half of its rises. */
function rateOf(levels: Float64Array, allRises: readonly number[]): number {
  const rises = allRises.filter((at) => at < levels.length);
  if (rises.length < 2) return rises.length === 0 ? 0 : (levels[rises[0]] - levels[0]) / rises[0];
  const later = rises.slice(rises.length > 2 * LEAST_RISES ? (rises.length >> 1) - 1 : 0);
  const [gains, gaps] = [gapsOf(later.map((at) => levels[at])), gapsOf(later)];
  const limit = OUTLIER * Math.abs(median(gains));
  const isOutlier = (gain: number): boolean => Math.abs(gain) > limit;
  const areFew = gains.filter(isOutlier).length <= 1;
  const sum = (numbers: number[]): number =>
    numbers.reduce((total, each, at) => (areFew && isOutlier(gains[at]) ? total : total + each), 0);
  return sum(gains) / sum(gaps);
}

interface Judgement {
  readonly trend: Trend;
  readonly bytes: number;
  readonly blocks: number;
}

/** More blocks, whatever their sizes, so that batches of changing shapes neither hide a leak nor look like one. */
function judgeBlocks({ blocks, bytes, olderBlocks, olderBytes }: Levels): Judgement {
  const rises = risesOf(blocks);
  const areEqual = (levels: Float64Array): boolean => levels[2] - levels[1] === levels[1] - levels[0];
  const isPlain = blocks.length === 3 && rises.length === 2 && areEqual(blocks) && areEqual(bytes);
  const trend = isPlain ? "growing" : trendOf(rises, blocks.length);
  const isSeen = rises[0] < olderBytes.length && rateOf(olderBytes, rises) > 0;
  return {
    trend,
    bytes: rateOf(isSeen ? olderBytes : bytes, rises),
    blocks: rateOf(isSeen ? olderBlocks : blocks, rises),
  };
}

/** No more blocks, but larger ones. Changing shapes do that too, so it takes equal rises, or many. */
function judgeSizes({ blocks, bytes }: Levels): Judgement {
  const gains = gapsOf(Array.from(bytes));
  const recent = gains.slice(gains.findLastIndex((gain) => gain < 0) + 1);
  const rises = recent.flatMap((gain, at) => (gain > 0 ? [gains.length - recent.length + at + 1] : []));
  const amounts = recent.filter((gain) => gain > 0).slice(-TELLING_RISES);
  const areEqual = new Set(amounts.slice(-LEAST_RISES)).size === 1;
  const isHighest = bytes.every((level) => level <= bytes[bytes.length - 1]);
  const isCandidate = isHighest && rises.length >= LEAST_RISES && trendOf(rises, bytes.length) === "growing";
  const isSure = (areEqual && recent.length >= gains.length / 2) || rises.length >= TELLING_RISES;
  const third = Math.floor(bytes.length / 3);
  const parts = [bytes.subarray(0, third), bytes.subarray(third, -third), bytes.subarray(-third)];
  // Noise on top of a slope: each third of the run lies wholly above the one before, but for where they meet.
  const climbs =
    third >= TELLING_RISES && median(parts[1]) > Math.max(...parts[0]) && median(parts[2]) > Math.max(...parts[1]);
  if (isCandidate) return { trend: isSure ? "growing" : "unclear", bytes: rateOf(bytes, rises), blocks: 0 };
  const slope = (median(parts[2]) - median(parts[0])) / (bytes.length - third);
  return { trend: climbs && blocks[0] >= blocks[blocks.length - 1] ? "growing" : "steady", bytes: slope, blocks: 0 };
}

/** Compares what each site holds at the ends of steps. What the first step leaves is the warm-up, and is not counted. */
export function findGrowth(program: Program, ends: readonly number[]): GrowthFindings {
  if (ends.length < 2) return { growing: [], unclear: [] };
  const stride = Math.ceil(ends.length / MOST_SAMPLES);
  const samples = ends.filter((_, at) => (ends.length - 1 - at) % stride === 0);
  const found = { growing: [] as Growth[], unclear: [] as Growth[] };
  const { startEvent } = program.requests;
  for (const [site, rows] of rowsBySite(program, samples)) {
    if (rows.every((row) => startEvent[row] < samples[0] || program.marksOf(row) & MARK.state)) continue;
    const levels = levelsOf(program, rows, samples);
    const byBlocks = judgeBlocks(levels);
    const bySizes = byBlocks.trend === "growing" ? byBlocks : judgeSizes(levels);
    const { trend, bytes, blocks } = bySizes.trend === "steady" ? byBlocks : bySizes;
    if (trend === "steady" || bytes <= 0) continue;
    found[trend].push({ site, bytesPerStep: Math.ceil(bytes / stride), blocksPerStep: blocks / stride });
  }
  for (const list of Object.values(found)) list.sort((one, other) => other.bytesPerStep - one.bytesPerStep);
  return found;
}
