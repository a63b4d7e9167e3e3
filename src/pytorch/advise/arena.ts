import { Extents } from "../../core/extents/extents.js";
import { MIN_BLOCK_BYTES } from "../model/sizes.js";
import type { Recording } from "../recording/recording.js";
import { requestsInOrder } from "../recording/request-order.js";

/** So large that its end is always the worst fit, and is used only when no hole will do. */
const ENDLESS_BYTES = 2 ** 52;

/** How far up the requests reach in one best-fit arena that all streams share; null if they overflow even that. */
export function arenaBytes(recording: Recording): number | null {
  const { requestedBytes } = recording.requests;
  const heap = new Extents(ENDLESS_BYTES, { align: MIN_BLOCK_BYTES });
  const handles = new Float64Array(requestedBytes.length);
  let reachBytes = 0;
  try {
    for (const [step, id] of requestsInOrder(recording)) {
      if (step !== "free") {
        const handle = heap.allocate(requestedBytes[id]);
        if (handle === null) return null;
        reachBytes = Math.max(reachBytes, heap.offset(handle) + heap.size(handle));
        handles[id] = handle;
      }
      if (step !== "allocate") heap.free(handles[id]);
    }
    return reachBytes;
  } finally {
    heap.dispose();
  }
}
