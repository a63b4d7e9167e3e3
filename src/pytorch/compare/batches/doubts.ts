import { formatSize } from "../../../core/support/index.js";
import { leakBytesPerStep } from "../run.js";
import { type ComparisonWarning, percent } from "../warnings.js";
import { CHECK_TOLERANCE, checkError, pairedShare } from "./choose.js";
import { isRegular } from "./growth.js";
import type { Scaling } from "./scaling.js";
import { startsMidRun, wasCutShort } from "./sides.js";
import { requestedPeakAt } from "./sizes.js";
import type { Trials } from "./trials.js";

/** Sizes that are not settled get a warning if they can move the peak by more than this. */
const UNSURE_SHARE = 0.02;
const UNSURE_UNMATCHED_SHARE = 0.1;
const UNSURE_RESERVED_SHARE = 0.1;
/** A program may empty its cache once or twice, after it has set up. A search does so for each layer. */
const MOST_EMPTYINGS = 2;
const FACTOR_TOLERANCE = 0.05;

function* growthDoubts({ own, other, usualFactor, lengthsVary, perSample }: Scaling): Generator<ComparisonWarning> {
  const ratio = Math.max(own.batch / other.batch, other.batch / own.batch);
  if (lengthsVary) {
    const message =
      "The tensors of the two runs differ by no one factor, as when the samples vary in length. Those of " +
      `${own.name} are taken to grow in proportion to the batch, and a batch with a longer sample will need more. ` +
      "To be sure, pad both runs to the longest length.";
    yield { kind: "odd-growth", message };
  } else if (usualFactor !== 1 && Math.abs(usualFactor / ratio - 1) > FACTOR_TOLERANCE) {
    const message =
      `Most of the tensors that grow do so by a factor of ${usualFactor}, and the batch by ${Number(ratio.toFixed(2))}. ` +
      "The prediction follows the sizes. If that is not what you expect, check the two batches.";
    yield { kind: "odd-growth", message };
  }
  const { blocks, peaks } = own.history;
  const perSampleBytes = [...perSample].reduce((total, id) => total + blocks.requestedBytes[id], 0);
  if (perSampleBytes > UNSURE_SHARE * peaks.requested.bytes) {
    const message =
      "Some blocks grow in number with the batch, as in a loop over its samples. Their sizes are scaled in place of " +
      "their number, so reserved bytes are a rougher estimate.";
    yield { kind: "per-sample", message };
  }
}

/** What makes a prediction for this batch unsure. */
export function* doubtsAbout(scaling: Scaling, batch: number): Generator<ComparisonWarning> {
  const { own, other } = scaling;
  yield* growthDoubts(scaling);
  const leakBytes = leakBytesPerStep(own);
  if (leakBytes > 0) {
    const message =
      `${own.name} grows by ${formatSize(leakBytes)} in each step. The prediction holds only for as many steps as it ` +
      "recorded, and a longer run needs more. A replay names the sites that grow.";
    yield { kind: "leak", message };
  }
  const error = checkError(scaling);
  if (wasCutShort(other)) {
    const message = `${other.name} ran out of memory, so the prediction scales ${own.name}, and cannot be checked against ${other.name}'s peak.`;
    yield { kind: "ran-out", message };
  } else if (Math.abs(error) > CHECK_TOLERANCE) {
    const message =
      `Scaled to batch ${other.batch}, ${own.name} asks for ${percent(Math.abs(error))} ${error > 0 ? "more" : "less"} ` +
      `at its peak than ${other.name} did. So the runs differ in more than their batch, such as their steps or a leak, ` +
      `and the prediction is for a run like ${own.name}.`;
    yield { kind: "unlike-runs", message };
  }
  if (startsMidRun(own)) {
    const message =
      `${own.name} starts mid-run, so its first blocks are packed afresh. That leaves out the fragmentation built up ` +
      "until then, so reserved bytes are a rougher estimate.";
    yield { kind: "fresh-start", message };
  }
  const unmatched = 1 - pairedShare(scaling);
  const [ifFixed, ifProportional] = (["fixed", "proportional"] as const).map((guess) =>
    requestedPeakAt(scaling, batch, guess),
  );
  if (unmatched > UNSURE_UNMATCHED_SHARE || Math.abs(ifProportional - ifFixed) > UNSURE_SHARE * ifFixed) {
    const message =
      `The prediction is unsure: ${percent(unmatched)} of the bytes have no counterpart, and others may follow no rule, ` +
      `as cuDNN's workspaces do not. At batch ${batch} the peak is ${formatSize(ifFixed)} requested if those are all fixed, ` +
      `and ${formatSize(ifProportional)} if they all go with the batch. Check that the runs differ only in their batch.`;
    yield { kind: "unsure", message };
  }
}

function emptyingsOf({ own: { history } }: Scaling): number {
  const ends = new Set(history.segments.map(({ endEvent }) => endEvent));
  return [...ends].filter((event) => event < history.eventCount && !ends.has(event - 1)).length;
}

/** Whether one workspace fits in another's segment can turn on a megabyte, and two runs do not give sizes so exactly. */
export function* reservedDoubts(
  scaling: Scaling,
  trials: Trials,
  batch: number,
  reservedBytes: number,
): Generator<ComparisonWarning> {
  if (emptyingsOf(scaling) > MOST_EMPTYINGS) {
    const message =
      `${scaling.own.name} empties its cache again and again, as cudnn.benchmark does while it tries algorithms. ` +
      "Those take what memory is free, so reserved bytes may be far off. If it is on, record without it.";
    yield { kind: "unsure-reserved", message };
  }
  if (scaling.growth.every(isRegular)) return;
  const peaks = [reservedBytes, ...trials.reservedRange(batch)];
  const [least, most] = [Math.min(...peaks), Math.max(...peaks)];
  if (most - least <= UNSURE_RESERVED_SHARE * reservedBytes) return;
  const message =
    "Reserved bytes turn on the exact sizes of workspaces, such as cuDNN's. If those are off by 5%, batch " +
    `${batch} reserves from ${formatSize(least)} to ${formatSize(most)}. Under a capacity this matters less, since PyTorch then empties its cache.`;
  yield { kind: "unsure-reserved", message };
}
