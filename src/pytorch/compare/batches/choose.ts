import { InputError } from "../../../core/support/index.js";
import { percent } from "../warnings.js";
import { isRegular } from "./growth.js";
import { type Scaling, scalingOf } from "./scaling.js";
import { isBrief, outlasts, type Side, wasCutShort } from "./sides.js";
import { requestedPeakAt } from "./sizes.js";

/** Runs of one program have far more than this in common, and runs of two less. */
const LEAST_PAIRED_SHARE = 0.75;
const LEAST_LASTING_SHARE = 0.5;
/** Of a trace. A program may free its parameters just before the end. */
const LASTING_PART = 0.8;
/** A check of the other run's peak that is off by less than this passes. */
export const CHECK_TOLERANCE = 0.02;

/** Of the bytes of the blocks that count, the share in those that are chosen; 1 if none counts. */
function shareOfBytes({ own }: Scaling, counts: (id: number) => boolean, isChosen: (id: number) => boolean): number {
  const { bytes, requestedBytes } = own.history.blocks;
  let [chosen, all] = [0, 0];
  requestedBytes.forEach((size, id) => {
    if (bytes[id] === 0 || !counts(id)) return;
    all += size;
    if (isChosen(id)) chosen += size;
  });
  return all > 0 ? chosen / all : 1;
}

/** The share of requested bytes that have a counterpart, or that a rule of their own accounts for. */
export function pairedShare(scaling: Scaling, counts: (id: number) => boolean = () => true): number {
  const { isPaired, perSample, own } = scaling;
  return shareOfBytes(scaling, counts, (id) => !!isPaired[id] || !!own.sums.isScratch[id] || perSample.has(id));
}

/** Scaled to the other run's batch, a run should have that one's peak. This is the share by which it is over. */
export function checkError(scaling: Scaling): number {
  return requestedPeakAt(scaling, scaling.other.batch) / scaling.other.history.peaks.requested.bytes - 1;
}

/** Why two runs cannot be of one program, if they cannot. */
function mismatchOf(scaling: Scaling): string | undefined {
  const { own, other, growth } = scaling;

  // One program's workspaces may be quite unlike at two batches, above all under cudnn.benchmark.
  const paired = pairedShare(scaling, (id) => !isBrief(own.history, id));
  if (paired < LEAST_PAIRED_SHARE) {
    return `only ${percent(paired)} of the bytes that ${own.name} asks for have a counterpart in ${other.name}`;
  }
  const { eventCount, blocks } = own.history;
  const lasts = (id: number): boolean =>
    outlasts(own.history, id) || blocks.freedEvent[id] - blocks.startEvent[id] > LASTING_PART * eventCount;
  const lasting = shareOfBytes(scaling, lasts, (id) => isRegular(growth[id]));
  if (lasting >= LEAST_LASTING_SHARE) return undefined;
  return `of the bytes that ${own.name} keeps throughout, such as its parameters, only ${percent(lasting)} have a like size in ${other.name}`;
}

function refuseWrongOrder({ own, other, usualFactor, lengthsVary }: Scaling): void {
  if (usualFactor >= 1 || lengthsVary) return;
  const [small, large] = own.batch < other.batch ? [own, other] : [other, own];
  throw new InputError(
    `The batches seem to be in the wrong order: ${large.name} is given as batch ${large.batch} and ${small.name} as ` +
      `batch ${small.batch}, but ${large.name}'s tensors are the smaller. Give each file's batch, in the order of the files.`,
  );
}

/**
 * Scales the run at the larger batch, which is nearer to what is asked about. It takes the other if that one was cut
 * short, or lacks the other's peak, as a run of one step lacks a forward pass beside the optimizer's state.
 */
export function chooseScaling(sides: readonly Side[]): Scaling {
  const [small, large] = sides.toSorted((one, other) => one.batch - other.batch);
  const cutShort = sides.filter(wasCutShort);
  if (cutShort.length === sides.length) {
    throw new InputError("Both runs ran out of memory, so neither shows a whole step. Record two batches that fit.");
  }
  let scaling = cutShort.includes(large) ? scalingOf(small, large) : scalingOf(large, small);
  if (cutShort.length === 0 && checkError(scaling) < -CHECK_TOLERANCE) {
    const reverse = scalingOf(small, large);
    if (!mismatchOf(reverse) && checkError(reverse) > CHECK_TOLERANCE) scaling = reverse;
  }
  const mismatch = mismatchOf(scaling);
  if (mismatch && cutShort.length > 0) {
    throw new InputError(
      `${cutShort[0].name} ran out of memory too soon to go by: ${mismatch}. Record two batches that fit.`,
    );
  }
  if (mismatch) {
    throw new InputError(
      `A and B do not look like one program at two batches: ${mismatch}. Change only the batch between the runs, and ` +
        "record at least one whole step of each.",
    );
  }
  refuseWrongOrder(scaling);
  return scaling;
}
