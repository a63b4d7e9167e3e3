import type { PrivatePools } from "../model/private-pools.js";
import { DEFAULT_POOL, NO_STACK, type Snapshot, TRACE_ACTION, UNKNOWN_POOL } from "../snapshot.js";
import type { Span } from "../spans.js";
import type { Context } from "./releases.js";

const DEFAULT_STREAM = 0;

export interface RecordedPools {
  /** The private pools that may be `MemPool`s. The others are graphs' own, or were deleted and have lost their ids. */
  readonly memPools: ReadonlySet<number>;
  /** What the file shows of them with no trial run, and else what is most usual. */
  readonly privatePools: PrivatePools;
}

/** A graph's own pool is `(n, 0)`. A `MemPool` is `(0, n)`, but so is a `graph_pool_handle()` that graphs share. */
function mayBeMemPool(id: string | undefined): boolean {
  return id?.startsWith("(0,") === true;
}

export function readPools(
  snapshot: Snapshot,
  { events, settings }: Context,
  spans: readonly Span[],
  oomEvents: readonly number[],
): RecordedPools {
  const [memPools, fixed] = [new Set<number>(), new Set<number>()];
  const note = (pool: number): void => {
    if (pool > DEFAULT_POOL && mayBeMemPool(snapshot.pools[pool])) memPools.add(pool);
  };
  for (const { pool, expandable } of spans) {
    note(pool);
    if (settings.expandable && !expandable && pool !== DEFAULT_POOL) fixed.add(pool);
  }
  // A pool whose first request was refused has no segment.
  for (const event of oomEvents) note(events.pool[event]);
  const privatePools: PrivatePools = {
    fixed,
    unsplit: new Set(),
    lenders: new Set(),
    // CUDA captures nothing on the default stream. On any other, graphs that share a pool are the commoner sight.
    isCapture: (owner, stream) => !memPools.has(owner) || stream !== DEFAULT_STREAM,
  };
  return { memPools, privatePools };
}

/** An OOM has no address to tell its pool by. But a line of a program is either inside a private pool or outside. */
export function takeOomPoolsFromStacks({ events, requests }: Context, oomEvents: readonly number[]): void {
  const unnamed = oomEvents.filter((event) => events.pool[event] === UNKNOWN_POOL && events.stack[event] !== NO_STACK);
  if (unnamed.length === 0) return;
  const poolsOfStack = new Map(unnamed.map((event) => [events.stack[event], new Set<number>()]));
  requests.pool.forEach((pool, id) => {
    if (events.action[requests.startEvent[id]] === TRACE_ACTION.alloc) poolsOfStack.get(requests.stack[id])?.add(pool);
  });
  for (const event of unnamed) {
    const pools = [...poolsOfStack.get(events.stack[event])!];
    if (pools.length === 1) requests.pool[requests.ofEvent[event]] = pools[0];
  }
}
