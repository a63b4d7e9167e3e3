import { formatSize } from "../../../core/support/index.js";
import { type ComparisonWarning, percent } from "../warnings.js";
import { CHECK_TOLERANCE, checkError, pairedShare } from "./choose.js";
import type { Scaling } from "./scaling.js";
import { startsMidRun, wasCutShort } from "./sides.js";
import { requestedPeakAt } from "./sizes.js";

/** Sizes that are not settled get a warning if they can move the peak by more than this. */
const UNSURE_SHARE = 0.02;
const UNSURE_UNMATCHED_SHARE = 0.1;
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
  if (perSample.size > 0) {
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
