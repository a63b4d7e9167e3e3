import { TRACE_ACTION, type TraceEvents, UNKNOWN_POOL } from "../snapshot.js";
import type { Span } from "../spans.js";
import { endOfReleases } from "./releases.js";

export const MOST_POOLS = 2 ** 15 - 1;
/** A graph capture first allocates its random seed, an int64, on the capturing stream but in the default pool. */
const SEED_BYTES = 8;

function releaseRuns(events: TraceEvents, spans: readonly Span[]): Span[][] {
  const released = spans.filter((span) => span.endEvent < events.action.length);
  const runs: Span[][] = [];
  let nextEvent = -1;
  for (const span of released.sort((one, other) => one.endEvent - other.endEvent)) {
    if (span.endEvent >= nextEvent) {
      runs.push([]);
      nextEvent = endOfReleases(events, span.endEvent);
    }
    runs[runs.length - 1].push(span);
  }
  return runs;
}

/**
 * Finds the segments of graph pools that were deleted before the snapshot, and numbers those pools from `poolCount`.
 * Only the segments in the final state carry a pool id. But PyTorch empties its cache in a fixed order, so the sizes of
 * consecutively released segments show where each private pool starts:
 *
 *   large… small…   small… large…   small… large…
 *   default pool    private pool    private pool
 */
export function nameDeletedPools(events: TraceEvents, spans: readonly Span[], poolCount: number): void {
  const holdsSeed = ({ startEvent }: Span): boolean =>
    events.action[startEvent + 1] === TRACE_ACTION.alloc && events.bytes[startEvent + 1] === SEED_BYTES;

  for (const run of releaseRuns(events, spans)) {
    const firstSmall = run.findIndex((span) => span.small);
    let from = firstSmall < 0 ? -1 : run.findIndex((span, index) => index > firstSmall && !span.small);
    if (from < 0) continue;
    // The first private pool's small segments directly follow the default pool's, so tell them apart by stream.
    const { stream } = run[from];
    const isItsOwn = (span: Span): boolean => span.small && span.stream === stream && !holdsSeed(span);
    while (from > 0 && isItsOwn(run[from - 1]) && (stream !== 0 || firstSmall === 0)) from--;
    for (let index = from; index < run.length && poolCount < MOST_POOLS; index++) {
      if (index === from || (run[index].small && !run[index - 1].small)) poolCount++;
      if (run[index].pool === UNKNOWN_POOL) run[index].pool = poolCount - 1;
    }
  }
}
