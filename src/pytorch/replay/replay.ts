import { answerWarnings, otherGrowthWarnings } from "../explain/answer-warnings.js";
import type { ReservedBreakdown } from "../explain/losses.js";
import { blocksAt } from "../explain/moment.js";
import type { OomReport } from "../explain/out-of-memory.js";
import { type SiteTotal, totalsBySite } from "../explain/sites.js";
import { recordingWarnings, type ReplayWarning, unknownPeaks } from "../explain/warnings.js";
import type { MemoryHistory, Peaks } from "../history.js";
import { formatAllocatorSettings } from "../model/settings.js";
import type { Snapshot } from "../snapshot.js";
import { describeTraining, type TrainingReport } from "../training/training.js";
import { figuresOf, type ReplayAlternative, type RunFigures } from "./answer.js";
import { baselineOf, recordedHistory, recordedPeakOf } from "./baseline.js";
import { answerEveryDevice, type DeviceAnswer, type DeviceSummary } from "./every-device.js";
import { breakDownAt, type Moments, momentsOf, oomExplainer } from "./moments.js";
import { questionOf, type ReplayOptions } from "./question.js";
import { formatVersionRange } from "./version-groups.js";

export type { ReplayOptions };

/** What `memtwin replay --json` prints. */
export interface ReplayReport extends RunFigures, TrainingReport {
  readonly device: number;
  /** The PyTorch releases that the figures hold for, in words. */
  readonly torch: string;
  readonly config: string;
  readonly capacity: number | null;
  /** Whether the conditions differ from the recorded run's, so that addresses need not match the recording. */
  readonly whatIf: boolean;
  readonly partial: boolean;
  readonly events: number;
  readonly allocations: number;
  readonly matchedPlacements: number;
  /** The peaks that the file cannot give, so that the figure is only a bound. A warning says why. */
  readonly unknownPeaks: readonly (keyof Peaks)[];
  readonly recorded: {
    /** The recorded settings. Like the peak and the OOMs below, they are read from the file, with no model. */
    readonly config: string;
    readonly peakReservedBytes: number;
    readonly ooms: number;
    /** How many addresses the model gets right under the recorded settings, which shows how far to trust a what-if. */
    readonly matchedPlacements: number;
  };
  /** Other results that the snapshot allows. */
  readonly alternatives: readonly ReplayAlternative[];
  /** A summary of every device, including this one; of this one alone if a device was asked for. */
  readonly devices: readonly DeviceSummary[];
  /** The live blocks by call site, at the moment when the most bytes were requested. */
  readonly liveAtPeak: readonly SiteTotal[];
  /** The breakdown when the most bytes were reserved and, among those moments, the most were requested. */
  readonly reservedAtPeak: ReservedBreakdown;
  /** The first few OOMs. `replayMoments` explains any. */
  readonly oomReports: readonly OomReport[];
  readonly warnings: readonly ReplayWarning[];
}

export interface Replay {
  readonly report: ReplayReport;
  /** Where the model put everything. */
  readonly history: MemoryHistory;
}

const OOMS_EXPLAINED = 5;

function reportOf(snapshot: Snapshot, options: ReplayOptions): { report: ReplayReport; shown: DeviceAnswer } {
  const question = questionOf(options);
  const { shown, devices } = answerEveryDevice(snapshot, question, options);
  const { baseline, scenario, outcome, whatIf } = shown;
  const { settings } = scenario;
  const { recording } = baseline;
  const { history } = outcome;
  const { blocks, peaks } = history;
  const explainOom = oomExplainer(shown);
  const live = blocksAt(history, peaks.requested.event);
  const capacity = scenario.limitBytes < Infinity ? scenario.limitBytes : null;
  const report: ReplayReport = {
    device: baseline.device,
    torch: formatVersionRange(shown.versions),
    config: formatAllocatorSettings(settings),
    capacity,
    whatIf,
    partial: recording.firstReservedBytes > 0,
    events: history.eventCount,
    allocations: recording.requests.allocations,
    matchedPlacements: outcome.matchedPlacements,
    ...figuresOf(outcome),
    unknownPeaks: unknownPeaks(baseline),
    recorded: {
      config: formatAllocatorSettings(recording.settings),
      peakReservedBytes: recordedPeakOf(baseline),
      ooms: recording.ooms.length,
      matchedPlacements: (whatIf ? baseline.outcome : outcome).matchedPlacements,
    },
    alternatives: shown.alternatives,
    devices,
    liveAtPeak: totalsBySite(
      snapshot,
      live.map((id) => ({ stack: blocks.stack[id], requestedBytes: blocks.requestedBytes[id] })),
    ),
    // Reserved bytes stay at their peak for a long time, mostly idle. Only bytes unused at the fullest moment are
    // waste.
    reservedAtPeak: breakDownAt(scenario, history, outcome.fullestEvent),
    ...describeTraining(snapshot, baseline.trace, recording, { history, capacity }),
    oomReports: Array.from({ length: OOMS_EXPLAINED }, (_, index) => explainOom(index) ?? []).flat(),
    warnings: [
      ...recordingWarnings(baseline, whatIf ? baseline.outcome : outcome),
      ...otherGrowthWarnings(devices, baseline.device),
      ...answerWarnings(shown, question),
    ],
  };
  return { report, shown };
}

/** Runs a snapshot's requests through the model of PyTorch's caching allocator, and explains the result. */
export function replaySnapshot(snapshot: Snapshot, options: ReplayOptions = {}): Replay {
  const { report, shown } = reportOf(snapshot, options);
  return { report, history: shown.outcome.history };
}

/** Runs the same replay as `replaySnapshot`, and returns functions that explain any moment of the run. */
export function replayMoments(
  snapshot: Snapshot,
  options: ReplayOptions = {},
): Moments & { readonly report: ReplayReport } {
  const { report, shown } = reportOf(snapshot, options);
  return { report, ...momentsOf(shown) };
}

/** The addresses and lifetimes of the blocks and segments, as the snapshot records them. */
export function snapshotHistory(snapshot: Snapshot, { device }: Pick<ReplayOptions, "device"> = {}): MemoryHistory {
  return recordedHistory(baselineOf(snapshot, device));
}
