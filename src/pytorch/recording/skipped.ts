import { InputError } from "../../core/support/index.js";
import { TRACE_ACTION } from "../snapshot.js";
import type { Context } from "./releases.js";
import { type HeldMemory, isGrowth } from "./segments.js";

export type SkippedAction = "free_requested" | "free_completed" | "segment_alloc" | "segment_free";

export const SKIP_NOTHING = "Record with no skip_actions.";

/**
 * Whether `alloc` events were left out. A short trace may truly have none, but then no segment is reserved in it, and
 * no block is freed twice.
 */
function lacksAllocations({ events, requests }: Context, driverEvents: readonly number[]): boolean {
  if (requests.allocations > 0) return false;
  const grows = driverEvents.some((event) => isGrowth(events.action[event]) && event + 1 < events.action.length);
  const { address, requestedBytes, first } = requests;
  return (
    grows || first.some((id, at) => at > 0 && address[first[at - 1]] + requestedBytes[first[at - 1]] > address[id])
  );
}

/**
 * Infers which actions `_record_memory_history(skip_actions=…)` left out, since the file does not say. Throws if
 * allocations were left out, because then nothing can be replayed.
 */
export function skippedActions(
  context: Context,
  driverEvents: readonly number[],
  { spans, lostReleases }: HeldMemory,
): SkippedAction[] {
  if (lacksAllocations(context, driverEvents)) {
    throw new InputError(`The history has no alloc events, so there is nothing to replay. ${SKIP_NOTHING}`);
  }
  const { events, requests } = context;
  const lacks = (action: number): boolean => !events.action.includes(action);
  const eventCount = events.action.length;
  const skipped: SkippedAction[] = [];
  // A free from before the trace may complete in it, so only blocks that the trace allocates prove anything.
  const hasEnded = (): boolean =>
    requests.lostFrees > 0 || requests.endEvent.some((end, id) => end < eventCount && isAllocated(id));
  const isAllocated = (id: number): boolean => events.action[requests.startEvent[id]] === TRACE_ACTION.alloc;
  if (lacks(TRACE_ACTION.free_requested) && hasEnded()) skipped.push("free_requested");
  if (lacks(TRACE_ACTION.free_completed) && hasEnded()) skipped.push("free_completed");
  // Segments from before the trace would hold some tensor. If none does, their `segment_alloc` events were left out.
  if (requests.first.length === 0 && spans.length > 0 && spans.every((span) => span.startEvent < 0)) {
    if (requests.allocations > 0 && spans.some((span) => span.endEvent < eventCount)) skipped.push("segment_alloc");
  }
  if (
    lostReleases > 0 &&
    requests.lostFrees === 0 &&
    lacks(TRACE_ACTION.segment_free) &&
    lacks(TRACE_ACTION.segment_unmap)
  ) {
    skipped.push("segment_free");
  }
  return skipped;
}
