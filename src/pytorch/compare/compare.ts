import { InputError } from "../../core/support/index.js";
import { callSite } from "../call-sites.js";
import { hasHistory, NO_STACK, type Snapshot } from "../snapshot.js";
import { type BatchAnswers, predictBatches } from "./batches/predict.js";
import { checkCompareOptions, type CompareOptions } from "./options.js";
import { readRun, type Run } from "./run.js";
import { type SiteChange, siteChanges } from "./sites/changes.js";
import { holdingsOf } from "./sites/holdings.js";
import { whyNoSites } from "./sites/no-sites.js";
import { type ComparisonWarning, RUN_NAMES } from "./warnings.js";

/** One of the two runs, as it was recorded. Where final states are compared, its peaks are its final figures. */
export interface ComparedRun {
  readonly device: number;
  /** Null if the file does not record its settings. */
  readonly config: string | null;
  readonly peakRequestedBytes: number;
  readonly peakAllocatedBytes: number;
  readonly peakReservedBytes: number;
  /** The site of the request that made the peak of requested bytes. */
  readonly peakSite: string | null;
  readonly ooms: number;
}

/** What `memtwin compare --json` prints. */
export interface Comparison extends BatchAnswers {
  /** Each run's peak of requested bytes, unless one has no history. */
  readonly moment: "peak" | "end";
  readonly a: ComparedRun;
  readonly b: ComparedRun;
  /** Whether the two have the same settings, peaks and OOMs, and no site differs. */
  readonly same: boolean;
  readonly sites: readonly SiteChange[];
  readonly capacity: number | null;
}

const NO_ANSWERS: BatchAnswers = { basis: null, predicted: null, largestBatch: null, warnings: [] };
const FIGURES = ["config", "peakRequestedBytes", "peakAllocatedBytes", "peakReservedBytes", "ooms"] as const;

function summaryOf({ snapshot, trace, config, finalState, history }: Run, atPeak: boolean): ComparedRun {
  const peaks = atPeak ? history?.peaks : undefined;
  return {
    device: trace.device,
    config,
    peakRequestedBytes: peaks?.requested.bytes ?? finalState.requestedBytes,
    peakAllocatedBytes: peaks?.allocated.bytes ?? finalState.allocatedBytes,
    peakReservedBytes: peaks?.reserved.bytes ?? finalState.reservedBytes,
    peakSite: callSite(snapshot, trace.events.stack[peaks?.requested.event ?? -1] ?? NO_STACK) ?? null,
    ooms: history?.ooms.length ?? 0,
  };
}

function* runWarnings(runs: readonly Run[]): Generator<ComparisonWarning> {
  for (const [at, { history, warnings }] of runs.entries()) {
    const name = RUN_NAMES[at];
    if (!history)
      yield {
        kind: "final-states",
        message: `${name} has no history, so the final states are compared, not the peaks.`,
      };
    if (history?.ooms.length)
      yield { kind: "ran-out", message: `${name} had an OOM, so its peaks may be less than it needs.` };
    for (const { kind, message } of warnings) yield { kind, message: `${name}: ${message}` };
  }
}

function compareDevice(a: Snapshot, b: Snapshot, options: CompareOptions): Comparison {
  const runs = [a, b].map((snapshot, at) => {
    try {
      return readRun(snapshot, options);
    } catch (error) {
      if (error instanceof InputError) error.message = `${RUN_NAMES[at]}: ${error.message}`;
      throw error;
    }
  });
  const answers = options.batches ? predictBatches(runs, options.batches, options) : NO_ANSWERS;
  const atPeak = runs.every(({ history }) => history);
  const noSites = whyNoSites(runs);
  const [before, after] = runs.map((run) => holdingsOf(run, atPeak ? run.history : undefined, !noSites));
  const sites = siteChanges(before, after);
  const [first, second] = runs.map((run) => summaryOf(run, atPeak));
  const warnings = [...answers.warnings, ...runWarnings(runs)];
  if (noSites) warnings.push({ kind: "no-sites", message: noSites });
  return {
    moment: atPeak ? "peak" : "end",
    a: first,
    b: second,
    same: sites.length === 0 && FIGURES.every((figure) => first[figure] === second[figure]),
    sites,
    capacity: options.capacity ?? null,
    ...answers,
    warnings,
  };
}

function isTighter(one: Comparison, other: Comparison): boolean {
  const [largest, otherLargest] = [one, other].map(({ largestBatch }) => largestBatch ?? Number.MAX_SAFE_INTEGER);
  const [reserved, otherReserved] = [one, other].map(({ predicted, b }) => (predicted ?? b).peakReservedBytes);
  return (otherLargest - largest || reserved - otherReserved) > 0;
}

/** Says what differs between two runs. Given their batches, it also predicts another batch, and the largest that fits. */
export function compareSnapshots(a: Snapshot, b: Snapshot, options: CompareOptions = {}): Comparison {
  checkCompareOptions(options, (option) => `The option "${option}"`);
  const [ofA, ofB] = [a, b].map(({ devices }) => devices.filter(hasHistory).map(({ device }) => device));
  const shared = options.batches && options.device === undefined ? ofA.filter((device) => ofB.includes(device)) : [];
  if (shared.length < 2) return compareDevice(a, b, options);

  // A batch must fit on every device.
  const tightest = shared
    .map((device) => {
      try {
        return compareDevice(a, b, { ...options, device });
      } catch (error) {
        if (error instanceof InputError) error.message = `On device ${device}: ${error.message} Or name one device.`;
        throw error;
      }
    })
    .reduce((most, each) => (isTighter(each, most) ? each : most));
  const message = `Of devices ${shared.join(", ")}, this is the one with the least room.`;
  const others = tightest.warnings.filter(({ kind }) => kind !== "other-devices");
  return { ...tightest, warnings: [...others, { kind: "other-devices", message }] };
}
