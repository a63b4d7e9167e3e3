import { count, requireWhole } from "../../core/support/index.js";
import { breakDown, type ReservedBreakdown } from "../explain/losses.js";
import { blocksAt, segmentsAt } from "../explain/moment.js";
import { explainOom, type OomReport } from "../explain/out-of-memory.js";
import { type SiteTotal, totalsBySite } from "../explain/sites.js";
import * as Warnings from "../explain/warnings.js";
import type { MemoryHistory } from "../history.js";
import { formatAllocatorSettings, parseAllocatorSettings } from "../model/settings.js";
import type { Snapshot } from "../snapshot.js";
import { baselineOf, recordedHistory } from "./baseline.js";
import { MOST_OOMS, type Outcome, runModel } from "./run.js";
import { areRecordedSettings, couldBeRecordedLimit, type Scenario, scenarioFor } from "./scenario.js";

export interface ReplayOptions {
  /** By default, the one with the most events. */
  device?: number;
  /** Settings as `PYTORCH_CUDA_ALLOC_CONF` spells them, in place of the snapshot's own. */
  config?: string;
  /** A limit on reserved bytes. By default, the one that the recording ran into, if any. */
  capacity?: number;
  /** Called now and then with the share done, from 0 to 1. */
  onProgress?: (share: number) => void;
}

/** What `memtwin replay --json` prints. */
export interface ReplayReport {
  readonly device: number;
  readonly config: string;
  readonly capacity: number | null;
  /** Whether the settings or the capacity differ from the recorded run's, so that placements need not match. */
  readonly whatIf: boolean;
  readonly partial: boolean;
  readonly events: number;
  readonly allocations: number;
  readonly matchedPlacements: number;
  readonly peakRequestedBytes: number;
  readonly peakAllocatedBytes: number;
  readonly peakReservedBytes: number;
  readonly retries: number;
  readonly ooms: number;
  /** Read from the file, with no model. */
  readonly recorded: { readonly config: string; readonly peakReservedBytes: number; readonly ooms: number };
  /** When the most bytes were requested. */
  readonly liveAtPeak: readonly SiteTotal[];
  /** When the most bytes were reserved and, among those moments, the most were requested. */
  readonly reservedAtPeak: ReservedBreakdown;
  /** The first few OOMs. */
  readonly oomReports: readonly OomReport[];
  readonly warnings: readonly Warnings.ReplayWarning[];
}

export interface Replay {
  readonly report: ReplayReport;
  /** Where the model put everything. */
  readonly history: MemoryHistory;
}

const OOMS_EXPLAINED = 5;

/** Reserved bytes stay at their peak for long, and mostly idle. Only what is left at the fullest moment is a loss. */
function breakDownPeak({ recording, settings }: Scenario, { history, fullestEvent: event }: Outcome) {
  const stream = event < 0 ? undefined : recording.events.stream[event];
  return breakDown(history, segmentsAt(history, event), event, settings, stream);
}

function scenarioWarnings(scenario: Scenario, outcome: Outcome): Warnings.ReplayWarning[] {
  const { recording } = scenario;
  const warnings: Warnings.ReplayWarning[] = [];
  if (!scenario.firstSegments && recording.firstReservedBytes > 0) warnings.push(Warnings.FRESH_START_WARNING);
  const { blocks, ooms } = outcome.history;
  if (recording.ooms.some(({ block }) => blocks.bytes[block] > 0)) warnings.push(Warnings.AFTER_OOM_WARNING);
  if (scenario.settings.collectionThreshold > 0 && scenario.collectAboveBytes === Infinity) {
    const message =
      "garbage_collection_threshold does nothing without a memory fraction. Give a capacity to see it work.";
    warnings.push({ kind: "idle-setting", message });
  }
  if (ooms.length >= MOST_OOMS) {
    const message = `The replay stopped after ${count(MOST_OOMS, "OOM")}, at event ${outcome.eventsRun}.`;
    warnings.push({ kind: "stopped", message });
  }
  return warnings;
}

/** Runs a snapshot's requests through the model of PyTorch's caching allocator, and explains the result. */
export function replaySnapshot(
  snapshot: Snapshot,
  { device, config, capacity, onProgress }: ReplayOptions = {},
): Replay {
  if (capacity !== undefined) requireWhole("The capacity", capacity);
  const asked = config === undefined ? undefined : parseAllocatorSettings(config);
  const passes = config === undefined && capacity === undefined ? 1 : 2;
  const baseline = baselineOf(snapshot, device, (share) => onProgress?.(share / passes));
  const { recording } = baseline;
  const settings = asked ?? recording.settings;
  const scenario = scenarioFor(baseline, settings, capacity);
  const asRecorded = areRecordedSettings(recording, settings);
  const outcome =
    asRecorded && capacity === undefined
      ? baseline.outcome
      : runModel(scenario, { onProgress: (share) => onProgress?.((1 + share) / 2) });
  const whatIf = !asRecorded || (capacity !== undefined && !couldBeRecordedLimit(recording, capacity));

  const { history } = outcome;
  const { blocks, peaks } = history;
  // The OOM that really happened is explained even where the model went astray.
  const failing = whatIf || outcome.firstMismatchEvent < 0 ? history : recordedHistory(baseline);
  const isGuess = capacity === undefined && !recording.limit.ofDevice;
  const live = blocksAt(history, peaks.requested.event);
  const report: ReplayReport = {
    device: baseline.device,
    config: formatAllocatorSettings(settings),
    capacity: scenario.limitBytes < Infinity ? scenario.limitBytes : null,
    whatIf,
    partial: recording.firstReservedBytes > 0,
    events: history.eventCount,
    allocations: recording.requests.allocations,
    matchedPlacements: outcome.matchedPlacements,
    peakRequestedBytes: peaks.requested.bytes,
    peakAllocatedBytes: peaks.allocated.bytes,
    peakReservedBytes: peaks.reserved.bytes,
    retries: outcome.retries,
    ooms: history.ooms.length,
    recorded: {
      config: formatAllocatorSettings(recording.settings),
      peakReservedBytes: recording.peakReservedBytes,
      ooms: recording.ooms.length,
    },
    liveAtPeak: totalsBySite(
      snapshot,
      live.map((id) => ({ stack: blocks.stack[id], requestedBytes: blocks.requestedBytes[id] })),
    ),
    reservedAtPeak: breakDownPeak(scenario, outcome),
    oomReports: failing.ooms
      .slice(0, OOMS_EXPLAINED)
      .map((oom) => explainOom(snapshot, scenario, failing, oom, isGuess)),
    warnings: [
      ...Warnings.recordingWarnings(baseline, whatIf ? baseline.outcome : outcome),
      ...(capacity === undefined && recording.limit.bytes < Infinity ? [Warnings.inferredLimitWarning(recording)] : []),
      ...scenarioWarnings(scenario, outcome),
    ],
  };
  return { report, history };
}

/** Where the snapshot itself says that everything lay. */
export function snapshotHistory(snapshot: Snapshot, { device }: Pick<ReplayOptions, "device"> = {}): MemoryHistory {
  return recordedHistory(baselineOf(snapshot, device));
}
