import { formatSize, InputError } from "../../../core/support/index.js";
import { HOW_TO_RECORD } from "../../devices.js";
import { parseAllocatorSettings } from "../../model/settings.js";
import type { ModelOptions, Run, TracedRun } from "../run.js";
import { type ComparisonWarning, RUN_NAMES } from "../warnings.js";
import { chooseScaling, pairedShare } from "./choose.js";
import { doubtsAbout, reservedDoubts } from "./doubts.js";
import { sidesOf } from "./sides.js";
import { requestedPeakAt } from "./sizes.js";
import { MOST_BYTES, type Trials, trialsOf } from "./trials.js";

export interface BatchOptions extends ModelOptions {
  /** The batch to predict the peaks at. */
  to?: number;
  /** A limit on reserved bytes, to find the largest batch for. */
  capacity?: number;
  /** Called now and then with the share done, from 0 to 1. */
  onProgress?: (share: number) => void;
}

/** A run at another batch. Its peaks are those with no limit. */
export interface BatchPrediction {
  readonly batch: number;
  readonly peakRequestedBytes: number;
  readonly peakAllocatedBytes: number;
  readonly peakReservedBytes: number;
  /** Under the capacity; null if none is given. */
  readonly fits: boolean | null;
  readonly retries: number | null;
}

/** What a prediction rests on. */
export interface BatchBasis {
  readonly batches: readonly number[];
  /** The run whose requests are scaled. */
  readonly scaled: string;
  /** The settings that the prediction is for. */
  readonly config: string;
  /** Of the bytes that the scaled run asks for, the share with no counterpart in the other. */
  readonly unmatchedShare: number;
}

export interface BatchAnswers {
  readonly basis: BatchBasis | null;
  /** For `to`, or else for the largest batch. */
  readonly predicted: BatchPrediction | null;
  /** 0 if not even a batch of 1 fits. Null with no capacity, or if nothing grows with the batch. */
  readonly largestBatch: number | null;
  readonly warnings: readonly ComparisonWarning[];
}

const NO_GROWTH: ComparisonWarning = {
  kind: "no-growth",
  message: "Nothing grows with the batch, so no batch is the largest. Check that the two runs had different batches.",
};

function traced(run: Run, at: number): TracedRun {
  if (run.history?.peaks.requested.bytes) return { ...run, history: run.history };
  throw new InputError(
    `${RUN_NAMES[at]} has no history of requests, and another batch cannot be predicted without one. ${HOW_TO_RECORD}`,
  );
}

function predictionAt(trials: Trials, batch: number, capacity: number | undefined): BatchPrediction {
  const { requested, allocated, reserved } = trials.withNoLimit(batch).peaks;
  const limited = capacity === undefined ? undefined : trials.under(capacity, batch);
  return {
    batch,
    peakRequestedBytes: requested.bytes,
    peakAllocatedBytes: allocated.bytes,
    peakReservedBytes: reserved.bytes,
    fits: limited?.fits ?? null,
    retries: limited?.retries ?? null,
  };
}

function* versionDoubts(
  [newest, ...older]: Trials[],
  predicted: BatchPrediction,
  capacity?: number,
): Generator<ComparisonWarning> {
  for (const trials of older) {
    const { batch, peakReservedBytes, fits } = predictionAt(trials, predicted.batch, capacity);
    if (peakReservedBytes === predicted.peakReservedBytes && fits === predicted.fits) continue;
    const verdict = fits === null ? "" : fits ? ", and fits" : ", and does not fit";
    const message =
      `The prediction is for PyTorch ${newest.model.torch}, but the runs could be from ${trials.model.torch}, where ` +
      `batch ${batch} reserves ${formatSize(peakReservedBytes)}${verdict}. Give PyTorch's version to settle it.`;
    yield { kind: "ambiguous-version", message };
  }
}

function fractionDoubts(config: string, capacity: number | undefined): ComparisonWarning[] {
  if (parseAllocatorSettings(config).memoryFraction === undefined) return [];
  const effect =
    capacity === undefined
      ? "is left out, since the card's size is not known"
      : "is a share of the capacity, unless it is the runs' own, whose place the capacity takes";
  return [{ kind: "idle-setting", message: `per_process_memory_fraction ${effect}.` }];
}

export function predictBatches(runs: readonly Run[], batches: readonly number[], options: BatchOptions): BatchAnswers {
  const { to, capacity, onProgress } = options;
  const scaling = chooseScaling(sidesOf(runs.map(traced), batches));
  onProgress?.(0.5);
  const { own } = scaling;
  const byVersion = trialsOf(scaling, options);
  const [trials] = byVersion;
  const grows = requestedPeakAt(scaling, MOST_BYTES, "fixed") > 2 * requestedPeakAt(scaling, own.batch);
  const asked = to === undefined ? undefined : predictionAt(trials, to, capacity);
  const showSearch = (share: number): void => onProgress?.((1 + share) / 2);
  const largestBatch =
    capacity === undefined || !grows ? null : trials.largestUnder(capacity, asked?.fits ? asked.batch : 0, showSearch);
  const predicted = asked ?? (largestBatch === null ? null : predictionAt(trials, Math.max(largestBatch, 1), capacity));
  const farthest = Math.max(predicted?.batch ?? own.batch, largestBatch ?? 0);
  const warnings = [
    ...(grows ? [] : [NO_GROWTH]),
    ...fractionDoubts(trials.model.config, capacity),
    ...doubtsAbout(scaling, farthest),
    ...(predicted ? reservedDoubts(scaling, trials, predicted.batch, predicted.peakReservedBytes) : []),
    ...(predicted ? versionDoubts(byVersion, predicted, capacity) : []),
  ];
  const basis = { batches, scaled: own.name, config: trials.model.config, unmatchedShare: 1 - pairedShare(scaling) };
  return { basis, predicted, largestBatch, warnings };
}
