import { requireWhole } from "../../core/support/index.js";
import { selectDevice } from "../devices.js";
import { finalStateOf, NoHistoryError } from "../explain/final-state.js";
import { type MemoryHistory, peaksOf } from "../history.js";
import { roundedBytes } from "../model/sizes.js";
import { KNOWN_VERSIONS } from "../model/versions.js";
import { readRecording } from "../recording/recording.js";
import { type DeviceTrace, hasHistory, type Snapshot, TRACE_ACTION } from "../snapshot.js";
import { type Fit, fitRecording } from "./fit.js";

/** The reading that fits a recording best. How well its replay matches shows how far to trust any other replay. */
export interface Baseline extends Fit {
  readonly snapshot: Snapshot;
  readonly trace: DeviceTrace;
  readonly device: number;
}

/** Cached, since the page asks for one what-if after another. */
const baselines = new WeakMap<DeviceTrace, Baseline>();

export function baselineOf(snapshot: Snapshot, device?: number, onProgress?: (share: number) => void): Baseline {
  if (device !== undefined) requireWhole("The device", device);
  const trace = selectDevice(snapshot, device);
  if (!hasHistory(trace)) throw new NoHistoryError(finalStateOf(snapshot, trace));
  let baseline = baselines.get(trace);
  if (baseline) return baseline;

  const fitted = fitRecording(readRecording(snapshot, trace), snapshot.versions ?? KNOWN_VERSIONS, onProgress);
  baseline = { ...fitted, snapshot, trace, device: trace.device };
  baselines.set(trace, baseline);
  return baseline;
}

/**
 * The history as the file records it. The file lacks most blocks' sizes, so a block takes its size from the model if
 * the model put it at the same address, and otherwise from its rounded request.
 */
export function recordedHistory({ snapshot, recording, outcome }: Baseline): MemoryHistory {
  const { events, requests, settings, spans: segments, ooms } = recording;
  const { address, requestedBytes, startEvent, freedEvent, endEvent, stream, stack } = requests;
  const modelled = outcome.history.blocks;
  const bytes = requestedBytes.map((requested, id) => {
    if (events.action[startEvent[id]] === TRACE_ACTION.oom) return 0;
    if (snapshot.fromProfiler) return requested;
    return (modelled.address[id] === address[id] && modelled.bytes[id]) || roundedBytes(requested, settings);
  });
  for (const [id, finalBytes] of requests.finalBytes) bytes[id] = finalBytes;
  const blocks = { address, bytes, requestedBytes, startEvent, freedEvent, endEvent, stream, stack };
  const history = { eventCount: events.action.length, blocks, segments, ooms };
  return { ...history, peaks: peaksOf(history) };
}

/** The recorded peak of reserved bytes. For a profiler's trace, it is PyTorch's own total, not the inferred one. */
export function recordedPeakOf({ trace, recording }: Baseline): number {
  return trace.totals?.peakReservedBytes ?? recording.peakReservedBytes;
}
