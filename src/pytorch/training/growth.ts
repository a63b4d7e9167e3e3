import { aboutToUseHeap } from "../../core/support/index.js";
import { heldRows } from "./held-rows.js";
import { judgeSite } from "./judge-site.js";
import { Levels } from "./levels.js";
import { gapsOf, median, type Program, rowsIn } from "./program.js";
import { repeatedEnds } from "./repetition.js";
import { MARK } from "./stack-marks.js";

export interface Growth {
  /** Null for blocks without a recorded stack. */
  readonly site: string | null;
  /** The average growth in requested bytes, rounded up. */
  readonly bytesPerStep: number;
  /** 0 where a block is replaced by a larger one, as `torch.cat` does. */
  readonly blocksPerStep: number;
  /** Whether the growth is in a loop after the last step, such as an evaluation. If so, the rates are per iteration. */
  readonly afterSteps: boolean;
}

export interface GrowthFindings {
  /** The fastest first. */
  readonly growing: Growth[];
  /** Sites that grew recently, but too few times to tell a leak from a warm-up. */
  readonly unclear: Growth[];
}

/** Judging growth takes one step to warm up, and two more to compare. */
export const LEAST_STEPS = 3;
/** A sample is what each site holds at the end of a step. A longer run than this is sampled every few steps. */
const MOST_SAMPLES = 64;
/** A growing KV cache changes less than this share of a step's sizes. A batch of a new shape changes more. */
const CHANGED_SHARE = 0.4;
const EVENTS_COMPARED = 2 ** 11;
const GROWTH_BYTES = 96;

/** Whether batches vary in shape: the start of the last step requests many sizes that the step before did not. */
function shapesVary(program: Program, ends: readonly number[]): boolean {
  const sizesOf = (step: number): number[] =>
    rowsIn(program, ends[step - 1], Math.min(ends[step], ends[step - 1] + EVENTS_COMPARED)).map(
      (row) => program.requests.requestedBytes[row],
    );
  const [before, last] = [new Set(sizesOf(ends.length - 2)), sizesOf(ends.length - 1)];
  return last.filter((bytes) => !before.has(bytes)).length > Math.max(CHANGED_SHARE * last.length, 1);
}

/** Compares what each site holds at the ends of steps. What the first step leaves is the warm-up, and is not counted. */
function addGrowth(program: Program, ends: readonly number[], afterSteps: boolean, found: GrowthFindings): void {
  if (ends.length < LEAST_STEPS) return;
  const stride = Math.ceil(ends.length / MOST_SAMPLES);
  const samples: number[] = [];
  for (let at = (ends.length - 1) % stride; at < ends.length; at += stride) samples.push(ends[at]);
  const circumstances = { isThinned: stride > 1, shapesVary: shapesVary(program, ends) };
  const { startEvent, freedEvent } = program.requests;

  for (const [site, rows] of heldRows(program, samples)) {
    // A growing site must hold a new block at one of the last two samples. By the last, the program may have freed all.
    if (rows.every((row) => startEvent[row] < samples[0] || freedEvent[row] < samples[samples.length - 2])) continue;
    const { trend, bytes, blocks } = judgeSite(new Levels(program, rows, samples), circumstances);
    // A late rise in optimizer state is no leak: the state is created late if a GradScaler skips the first steps.
    if (trend === "steady" || (trend === "unclear" && rows.every((row) => program.marksOf(row) & MARK.optimizer)))
      continue;
    aboutToUseHeap(GROWTH_BYTES);
    found[trend].push({ site, bytesPerStep: Math.ceil(bytes / stride), blocksPerStep: blocks / stride, afterSteps });
  }
}

/**
 * A long run is sampled every few steps, so a leak that began recently shows as a single rise. To decide such unclear
 * sites, this samples each of the last steps.
 */
function settleLateRises(program: Program, ends: readonly number[], found: GrowthFindings): void {
  if (ends.length <= MOST_SAMPLES || found.unclear.length === 0) return;
  const lately: GrowthFindings = { growing: [], unclear: [] };
  addGrowth(program, ends.slice(-MOST_SAMPLES), false, lately);
  const growing = new Map(lately.growing.map((growth) => [growth.site, growth]));
  for (const growth of found.unclear.splice(0))
    found[growing.has(growth.site) ? "growing" : "unclear"].push(growing.get(growth.site) ?? growth);
}

export function findGrowth(program: Program, ends: readonly number[]): GrowthFindings {
  const found: GrowthFindings = { growing: [], unclear: [] };
  addGrowth(program, ends, false, found);
  settleLateRises(program, ends, found);
  // What follows the last step is another loop only if it is too long to be the start of one more step.
  const rest = { startEvent: ends.at(-1) ?? program.endEvent, endEvent: program.endEvent };
  const stepEvents = ends.length > 1 ? median(gapsOf(ends.slice(-MOST_SAMPLES))) : LEAST_STEPS * rest.startEvent;
  if (rest.endEvent - rest.startEvent > 1.1 * stepEvents) addGrowth(program, repeatedEnds(program, rest), true, found);
  for (const sites of [found.growing, found.unclear]) sites.sort((one, other) => other.bytesPerStep - one.bytesPerStep);
  return found;
}
