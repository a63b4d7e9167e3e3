import {
  countedNote,
  type OpenLifetime,
  requireRoomAfter,
  streamNumbering,
  type Workload,
} from "../../core/lifetimes/workload.js";
import { InputError, quote } from "../../core/support/index.js";
import { selectDevice } from "../../pytorch/devices.js";
import { finalStateOf, NoHistoryError } from "../../pytorch/explain/final-state.js";
import { readRecording } from "../../pytorch/recording/recording.js";
import { DEFAULT_POOL, hasHistory, type Snapshot, TRACE_ACTION } from "../../pytorch/snapshot.js";

const PROFILER_NOTE =
  "A profiler trace has the sizes of blocks, which are rounded up, and only the total of what was allocated before it.";

/** The sizes that the program asked for, each until its block could be used again. Event n happens at time n + 1. */
export function snapshotWorkload(snapshot: Snapshot, device: number | undefined): Workload {
  const trace = selectDevice(snapshot, device);
  if (!hasHistory(trace)) throw new NoHistoryError(finalStateOf(snapshot, trace));
  const { events, requests } = readRecording(snapshot, trace);
  const { startEvent, endEvent } = requests;
  const numberOf = streamNumbering();
  const lifetimes: OpenLifetime[] = [];
  let [refused, inPrivatePools] = [0, 0];

  function add(row: number): void {
    requireRoomAfter(lifetimes.length);
    const [bytes, stream] = [requests.requestedBytes[row], numberOf(requests.stream[row])];
    const lifetime: OpenLifetime = { id: `t${row}`, bytes, start: startEvent[row] + 1, stream };
    if (endEvent[row] < events.action.length) lifetime.end = endEvent[row] + 1;
    if (requests.pool[row] > DEFAULT_POOL) inPrivatePools++;
    lifetimes.push(lifetime);
  }
  requests.first.forEach(add);
  startEvent.forEach((event, row) => {
    if (event < 0) return;
    if (events.action[event] === TRACE_ACTION.oom) refused++;
    else add(row);
  });
  if (lifetimes.length === 0) throw new InputError(`The snapshot has no allocation on device ${trace.device}.`);

  const others = snapshot.devices.filter((each) => each !== trace).map((each) => each.device);
  const notes = [
    ...(snapshot.fromProfiler ? [PROFILER_NOTE] : []),
    ...(snapshot.unknownActions ?? []).map((name) => `Left out: events with the unknown action ${quote(name)}.`),
    ...(others.length > 0 ? [`This is device ${trace.device}. The snapshot also has: ${others.join(", ")}.`] : []),
    ...countedNote(requests.first.length, "block", "Live from the start: % from before the history."),
    ...countedNote(refused, "request", "Left out: % that ran out of memory."),
    ...countedNote(requests.lostFrees, "block", "The history lacks the free of %."),
    ...countedNote(
      inPrivatePools,
      "block",
      "Taken as ordinary, though a graph may use them after their free: % in private pools.",
    ),
  ];
  return { lifetimes, notes };
}
