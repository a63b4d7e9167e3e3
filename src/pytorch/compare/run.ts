// All that a comparison needs of replay is in this file.
import { type FinalState, finalStateOf } from "../explain/final-state.js";
import { recordingWarnings, type ReplayWarning } from "../explain/warnings.js";
import { selectDevice } from "../devices.js";
import type { MemoryHistory, Peaks } from "../history.js";
import { formatAllocatorSettings } from "../model/settings.js";
import { readRecording } from "../recording/recording.js";
import { baselineOf, recordedHistory } from "../replay/baseline.js";
import { questionOf, type ReplayOptions } from "../replay/question.js";
import { readingsOf } from "../replay/readings.js";
import { runModel } from "../replay/run.js";
import { scenarioFor } from "../replay/scenario.js";
import { formatVersionRange } from "../replay/version-groups.js";
import { type DeviceTrace, hasHistory, type Snapshot } from "../snapshot.js";
import { growthBytesPerStep } from "../training/training.js";

export type ModelOptions = Pick<ReplayOptions, "device" | "config" | "torch">;

/** One device of one snapshot. */
export interface Run {
  readonly snapshot: Snapshot;
  readonly trace: DeviceTrace;
  /** Null if the file does not record its settings. */
  readonly config: string | null;
  readonly finalState: FinalState;
  readonly history: MemoryHistory | undefined;
  readonly warnings: readonly ReplayWarning[];
}

export interface TracedRun extends Run {
  readonly history: MemoryHistory;
}

export interface Trial {
  readonly peaks: Peaks;
  readonly retries: number;
  readonly fits: boolean;
}

export function readRun(snapshot: Snapshot, { device }: ModelOptions): Run {
  const trace = selectDevice(snapshot, device);
  const config = snapshot.settings ? formatAllocatorSettings(snapshot.settings) : null;
  const run = { snapshot, trace, config, finalState: finalStateOf(snapshot, trace) };
  if (!hasHistory(trace)) return { ...run, history: undefined, warnings: [] };
  const baseline = baselineOf(snapshot, trace.device);
  return { ...run, history: recordedHistory(baseline), warnings: recordingWarnings(baseline, baseline.outcome) };
}

export function leakBytesPerStep({ snapshot, trace }: TracedRun): number {
  return growthBytesPerStep(snapshot, trace, baselineOf(snapshot, trace.device).recording);
}

/** Replays a trace from an empty cache, with another size for each of its blocks, up to its first OOM. */
export interface Model {
  readonly config: string;
  /** The releases whose rules it follows, in words. */
  readonly torch: string;
  /** When each block is requested, in the order of the sizes. */
  readonly startEvent: Int32Array;
  replay(sizes: Float64Array, capacity: number): Trial;
}

/** A model for each set of rules that the file's PyTorch may have, the newest first. `trace` may add requests to the run's. */
export function modelsOf(run: Run, trace: DeviceTrace, options: ModelOptions): Model[] {
  const baseline = baselineOf(run.snapshot, run.trace.device);
  const recording = trace === run.trace ? baseline.recording : readRecording(run.snapshot, trace);
  const { settings = recording.settings, version } = questionOf(options);
  const readings = readingsOf(baseline, version).filter(({ doubt }) => doubt === undefined || doubt === "version");
  return readings.map((reading) => ({
    config: formatAllocatorSettings(settings),
    torch: formatVersionRange(reading.versions),
    startEvent: recording.requests.startEvent,
    replay(sizes, capacity) {
      const resized = { ...recording, requests: { ...recording.requests, requestedBytes: sizes } };
      const scenario = scenarioFor({ ...reading, recording: resized }, settings, capacity, { fresh: true });
      const { history, retries } = runModel(scenario, { mostOoms: 1 });
      return { peaks: history.peaks, retries, fits: history.ooms.length === 0 };
    },
  }));
}
