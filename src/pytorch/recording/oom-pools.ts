// Before PyTorch 2.12, events do not name their pool. Other requests' pools follow from their addresses, but an OOM has
// no address, so its pool is inferred here.
import { DEFAULT_POOL, NO_STACK, TRACE_ACTION, UNKNOWN_POOL } from "../snapshot.js";
import { MOST_POOLS } from "./deleted-pools.js";
import type { Context, Release } from "./releases.js";

/** The number given to a private pool whose only trace is an OOM. No other pool has this number. */
export const UNSEEN_POOL = MOST_POOLS;

/** The pool, and the private pool, that a stream most recently allocated from before an OOM. */
interface Latest {
  readonly pool: number;
  readonly privatePool: number | undefined;
}

/** For each OOM's stack, the pools in which the same stack allocated. A line of code is taken to keep to one pool. */
function poolsOfStacks({ events, requests }: Context, failures: readonly Release[]): Map<number, Set<number>> {
  const pools = new Map(failures.map(({ requestEvent }) => [events.stack[requestEvent], new Set<number>()]));
  pools.delete(NO_STACK);
  requests.pool.forEach((pool, id) => {
    if (events.action[requests.startEvent[id]] === TRACE_ACTION.alloc) pools.get(requests.stack[id])?.add(pool);
  });
  return pools;
}

/**
 * Writes each OOM's likeliest pool into `requests.pool`. Returns the second candidate of each OOM whose pool is in
 * doubt, keyed by its row in the requests.
 */
export function settleOomPools(
  context: Context,
  releases: readonly Release[],
  showsIdleSegments: boolean,
): Map<number, number> {
  const { events, requests } = context;
  const failures = releases.filter(({ failed, requestEvent }) => failed && events.pool[requestEvent] === UNKNOWN_POOL);
  const otherPools = new Map<number, number>();
  if (failures.length === 0) return otherPools;
  const ofStack = poolsOfStacks(context, failures);
  const onStream = new Map<number, Latest>();
  let row = 0;
  for (const { event, requestEvent, complete, pools } of failures) {
    const id = requests.ofEvent[requestEvent];
    for (; row < id; row++) {
      if (events.action[requests.startEvent[row]] !== TRACE_ACTION.alloc) continue;
      const [pool, stream] = [requests.pool[row], requests.stream[row]];
      if (onStream.get(stream)?.pool === pool) continue;
      onStream.set(stream, { pool, privatePool: pool === DEFAULT_POOL ? onStream.get(stream)?.privatePool : pool });
    }
    const latest = onStream.get(requests.stream[id]);
    const byStack = [...(ofStack.get(events.stack[requestEvent]) ?? [])];
    if (byStack.length === 1) requests.pool[id] = byStack[0];
    else if (event < requestEvent && pools.includes(DEFAULT_POOL)) requests.pool[id] = DEFAULT_POOL;
    // A retry would have released the idle segments. So PyTorch did not retry, which happens only in a private pool.
    // This may have been that pool's only request.
    else if (!complete && showsIdleSegments) requests.pool[id] = latest?.privatePool ?? UNSEEN_POOL;
    else if (latest?.privatePool !== undefined) {
      requests.pool[id] = latest.pool;
      otherPools.set(id, latest.pool === DEFAULT_POOL ? latest.privatePool : DEFAULT_POOL);
    }
  }
  return otherPools;
}
