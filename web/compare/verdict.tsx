import { type Comparison, formatSize } from "memtwin";
import type { VNode } from "preact";
import { retryCount } from "../traces/answer/notes.js";
import { Notice } from "../ui/notice.js";
import { PEAKS, RUN_NAMES, settingsName } from "./words.js";

const NO_STACK = "a request with no stack";
const MARGIN = "The CUDA context and other processes need room beside the capacity, so leave a margin.";

interface Saying {
  readonly tone: "good" | "info" | "warn";
  readonly headline: string;
  readonly sentences: readonly (string | false)[];
}

/** A run that failed may need far more than its peak, so that is said before any figure. */
function ranOutOf(runs: readonly Comparison["a"][]): string {
  const names = RUN_NAMES.filter((_, place) => runs[place].ooms > 0);
  return names.length === 0 ? "" : `${names.join(" and ")} ran out of memory. `;
}

function changeOf({ a, b, same, moment }: Comparison): Saying {
  if (same) {
    const what = moment === "peak" ? "peaks" : "final state";
    return {
      tone: "good",
      headline: `No difference: the same ${what}, and the same blocks at every site`,
      sentences: [],
    };
  }
  const change = (bytes: number): string =>
    bytes === 0 ? "the same" : `${formatSize(Math.abs(bytes))} ${bytes > 0 ? "more" : "less"}`;
  const requested = change(b.peakRequestedBytes - a.peakRequestedBytes);
  const reserved = change(b.peakReservedBytes - a.peakReservedBytes);
  return {
    tone: a.ooms + b.ooms > 0 ? "warn" : "info",
    headline: `${ranOutOf([a, b])}At ${moment === "peak" ? "its peak" : "the end"}, B requests ${requested} and reserves ${reserved}`,
    sentences: [
      // With an OOM, the settings decide which requests fail, and so change the requested bytes too.
      a.ooms + b.ooms === 0 &&
        a.config !== b.config &&
        a.config !== null &&
        b.config !== null &&
        "The settings differ. That changes what is allocated and reserved, but not what is requested.",
      a.peakSite !== b.peakSite && `A peaks in ${a.peakSite ?? NO_STACK}, and B in ${b.peakSite ?? NO_STACK}.`,
    ],
  };
}

function predictionOf({ basis, predicted, largestBatch, capacity }: Comparison): Saying | undefined {
  if (!basis || !predicted) return undefined;
  const { batch, fits, retries } = predicted;
  const peaks = PEAKS.map(([name, key]) => `${formatSize(predicted[key])} ${name.toLowerCase()}`).join(", ");
  const share = (100 * basis.unmatchedShare).toFixed(basis.unmatchedShare < 0.1 ? 1 : 0);
  const grounds = [
    `With no limit and ${settingsName(basis.config)}, batch ${batch} peaks at ${peaks}.`,
    `From batches ${basis.batches.join(" and ")}: ${share}% of the bytes that ${basis.scaled} asks for have no counterpart in the other run. The lower that share, the surer the prediction.`,
  ];
  if (capacity === null) {
    return {
      tone: "info",
      headline: `Batch ${batch} would reserve ${formatSize(predicted.peakReservedBytes)}`,
      sentences: grounds,
    };
  }
  const limit = formatSize(capacity);
  const how = retries
    ? `after ${retryCount(retries)}, in which PyTorch empties its cache and loses time`
    : "with no retry";
  const largest =
    largestBatch === 0
      ? `Not even a batch of 1 fits in ${limit}`
      : `The largest batch that fits in ${limit} is ${largestBatch}`;
  return {
    tone: fits ? "good" : "warn",
    headline: largestBatch === null ? `Batch ${batch} ${fits ? "fits" : "does not fit"} in ${limit}` : largest,
    sentences: [`Batch ${batch} ${fits ? `fits, ${how}` : "runs out of memory"}. ${MARGIN}`, ...grounds],
  };
}

function noticeOf({ tone, headline, sentences }: Saying): VNode {
  return (
    <Notice tone={tone}>
      <h3 class="headline">{headline}</h3>
      {sentences.filter(Boolean).join("\n")}
    </Notice>
  );
}

/** What `memtwin compare` says has changed. */
export const ChangeVerdict = ({ comparison }: { comparison: Comparison }): VNode => noticeOf(changeOf(comparison));

/** What it says of another batch, if that was asked. */
export function BatchVerdict({ comparison }: { comparison: Comparison }): VNode | null {
  const saying = predictionOf(comparison);
  return saying ? noticeOf(saying) : null;
}
