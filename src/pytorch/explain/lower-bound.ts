import { peaksOf } from "../history.js";
import type { Recording } from "../recording/recording.js";

/** The most that live tensors asked for at once. Pending frees are left out, since an allocator could wait for them. */
export function lowerBoundOf({ events, requests }: Recording): number {
  const blocks = { ...requests, bytes: requests.requestedBytes };
  return peaksOf({ eventCount: events.action.length, blocks, segments: [] }).allocated.bytes;
}
