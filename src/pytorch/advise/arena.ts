import { Extents } from "../../core/extents/extents.js";
import { MIN_BLOCK_BYTES } from "../model/sizes.js";
import type { Recording } from "../recording/recording.js";
import { requestsInOrder } from "../recording/request-order.js";

/** So large that best fit takes the arena's free tail only when no hole is big enough. */
const ENDLESS_BYTES = 2 ** 52;

/** The size of one best-fit arena, shared by all streams, that serves every request; null if over `ENDLESS_BYTES`. */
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
