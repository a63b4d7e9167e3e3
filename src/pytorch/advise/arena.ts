import { type ExtentHandle, Extents } from "../../core/extents/extents.js";
import { MIN_BLOCK_BYTES } from "../model/sizes.js";
import type { Recording } from "../recording/recording.js";
import { TRACE_ACTION } from "../snapshot.js";

/** So large that its end is always the worst fit, and is used only when no hole will do. */
const ENDLESS_BYTES = 2 ** 52;

/** How far up the requests reach in one best-fit arena that all streams share; null if they overflow even that. */
export function arenaBytes({ events, requests }: Recording): number | null {
  const heap = new Extents(ENDLESS_BYTES, { align: MIN_BLOCK_BYTES });
  const handles = new Float64Array(requests.address.length);
  let reachBytes = 0;
  const allocate = (id: number): void => {
    const handle: ExtentHandle | null = heap.allocate(requests.requestedBytes[id]);
    reachBytes = handle === null ? Infinity : Math.max(reachBytes, heap.offset(handle) + heap.size(handle));
    handles[id] = handle ?? 0;
  };
  const free = (id: number | undefined): void => {
    if (id !== undefined && handles[id] !== 0) heap.free(handles[id]);
  };
  try {
    requests.first.forEach(allocate);
    for (let event = 0; event < events.action.length; event++) {
      const [action, id] = [events.action[event], requests.ofEvent[event]];
      if (action === TRACE_ACTION.alloc || action === TRACE_ACTION.oom) {
        free(requests.displaced.get(event));
        allocate(id);
        if (action === TRACE_ACTION.oom) free(id);
      } else if (action === TRACE_ACTION.free_requested || action === TRACE_ACTION.free_completed) {
        if (requests.endEvent[id] === event) free(id);
      }
    }
  } finally {
    heap.dispose();
  }
  return reachBytes < Infinity ? reachBytes : null;
}
