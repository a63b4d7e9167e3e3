import type { PrivatePools } from "../model/private-pools.js";
import { DEFAULT_POOL, type Snapshot } from "../snapshot.js";
import type { Span } from "../spans.js";
import { UNSEEN_POOL } from "./oom-pools.js";
import type { Context } from "./releases.js";

const DEFAULT_STREAM = 0;

export interface RecordedPools {
  /** The private pools that may be `MemPool`s. The rest belong to a single graph, or were deleted and have no id. */
  readonly memPools: ReadonlySet<number>;
  /** The pools' options, as far as the file shows them without a trial run; otherwise the most usual ones. */
  readonly privatePools: PrivatePools;
}

/** A graph's own pool is `(n, 0)`. A `MemPool` is `(0, n)`, but so is a `graph_pool_handle()` that graphs share. */
function mayBeMemPool(id: string | undefined): boolean {
  return id?.startsWith("(0,") === true;
}

export function readPools(
  snapshot: Snapshot,
  { requests, settings }: Context,
  spans: readonly Span[],
  oomEvents: readonly number[],
): RecordedPools {
  const [memPools, fixed] = [new Set<number>(), new Set<number>()];
  const note = (pool: number): void => {
    if (pool === UNSEEN_POOL || (pool > DEFAULT_POOL && mayBeMemPool(snapshot.pools[pool]))) memPools.add(pool);
  };
  for (const { pool, expandable } of spans) {
    note(pool);
    if (settings.expandable && !expandable && pool !== DEFAULT_POOL) fixed.add(pool);
  }
  // A pool whose first request was refused has no segment.
  for (const event of oomEvents) note(requests.pool[requests.ofEvent[event]]);
  const privatePools: PrivatePools = {
    fixed,
    unsplit: new Set(),
    lenders: new Set(),
    // CUDA cannot capture on the default stream. On other streams, a pool shared by graphs is likelier than a MemPool.
    isCapture: (owner, stream) => !memPools.has(owner) || stream !== DEFAULT_STREAM,
  };
  return { memPools, privatePools };
}
