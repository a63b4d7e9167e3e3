import { InputError } from "../core/support/index.js";
import { type DeviceTrace, hasHistory, type Snapshot, TRACE_ACTION } from "./snapshot.js";

/** The device that was asked for, or else one that ran out of memory, or else the busiest. */
export function selectDevice({ devices }: Snapshot, device?: number): DeviceTrace {
  if (device !== undefined) {
    const found = devices.find((each) => each.device === device);
    if (found) return found;
    const others = devices.length > 0 ? ` It has: ${devices.map((each) => each.device).join(", ")}.` : "";
    throw new InputError(`The snapshot holds nothing for device ${device}.${others}`);
  }
  if (devices.length === 0) throw new InputError(`The snapshot is empty: no segments and no events. ${HOW_TO_RECORD}`);
  if (devices.length === 1) return devices[0];
  const ranOut = devices.filter(({ events }) => events.action.includes(TRACE_ACTION.oom));
  const eventCount = (each: DeviceTrace): number => (hasHistory(each) ? each.events.action.length : 0);
  return (ranOut.length > 0 ? ranOut : devices).reduce((best, each) =>
    (eventCount(each) - eventCount(best) || each.segments.length - best.segments.length) > 0 ? each : best,
  );
}

export const HOW_TO_RECORD =
  "To record a history, call torch.cuda.memory._record_memory_history() before the work, and " +
  'torch.cuda.memory._dump_snapshot("snapshot.pickle") after it, while recording is still on. Both need PyTorch 2.1 or later.';

export const howToSeeSites = (fromProfiler = false): string =>
  `To see call sites, ${fromProfiler ? "profile with with_stack=True" : 'record with _record_memory_history(stacks="python")'}.`;
