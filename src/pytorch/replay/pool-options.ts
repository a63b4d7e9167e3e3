// A snapshot does not record a `MemPool`'s options. Each is guessed here, and kept only if a trial run supports it.
import { DEFAULT_POOL, NO_STACK, TRACE_ACTION } from "../snapshot.js";
import type { Recording } from "../recording/recording.js";
import { isGrowth } from "../recording/segments.js";
import type { Reading } from "./reading.js";
import { fitOf, type Trial, tryReading } from "./trial.js";

/** Trying a pool takes a whole run of the model. */
const MOST_POOLS_TRIED = 16;

function missesByPool({ recording: { requests }, outcome }: Trial): Map<number, number> {
  const misses = new Map<number, number>();
  requests.pool.forEach((pool, id) => {
    if (pool === DEFAULT_POOL || requests.startEvent[id] < 0) return;
    // A refused request has address 0, both in the recording and in a correct model.
    const { address, bytes } = outcome.history.blocks;
    const isRight = address[id] === requests.address[id] && bytes[id] === (requests.finalBytes.get(id) ?? bytes[id]);
    if (!isRight) misses.set(pool, (misses.get(pool) ?? 0) + 1);
  });
  return misses;
}

export function unsplitting(reading: Reading, pools: Iterable<number>): Reading {
  const { privatePools } = reading;
  return { ...reading, privatePools: { ...privatePools, unsplit: new Set([...privatePools.unsplit, ...pools]) } };
}

/** Tries `no_split` for each pool that the model got wrong, the earliest first, since later misses may follow from it. */
export function withUnsplitPools(trial: Trial): Trial {
  let [best, misses] = [trial, missesByPool(trial)];
  for (const pool of [...misses.keys()].slice(0, MOST_POOLS_TRIED)) {
    if (!misses.has(pool)) continue;
    const tried = tryReading(unsplitting(best, [pool]));
    const missesLeft = missesByPool(tried);
    if ((missesLeft.get(pool) ?? 0) < misses.get(pool)! && fitOf(tried) >= fitOf(best))
      [best, misses] = [tried, missesLeft];
  }
  return best;
}

/**
 * The `MemPool`s that may or may not have `no_split`, since the trace would be the same: every block starts a segment,
 * and none is known to be smaller than its segment.
 */
export function undecidedPools({ recording, privatePools }: Reading): number[] {
  const { events, requests, spans, memPools } = recording;
  const open = new Set([...memPools].filter((pool) => !privatePools.unsplit.has(pool)));
  if (open.size === 0) return [];
  const bytesAt = new Map(spans.map(({ address, bytes }) => [address, bytes]));
  requests.pool.forEach((pool, id) => {
    if (!open.has(pool) || events.action[requests.startEvent[id]] === TRACE_ACTION.oom) return;
    const segmentBytes = bytesAt.get(requests.address[id]);
    if (segmentBytes === undefined || (requests.finalBytes.get(id) ?? segmentBytes) < segmentBytes) open.delete(pool);
  });
  return [...open];
}

/**
 * The stacks that seem to run outside every private pool: they allocated in the default pool, and never made a private
 * pool take memory from the driver.
 */
function outsideStacks({ events, requests }: Recording): Set<number> {
  const [outside, inside] = [new Set<number>(), new Set([NO_STACK])];
  requests.pool.forEach((pool, id) => {
    const event = requests.startEvent[id];
    if (events.action[event] !== TRACE_ACTION.alloc) return;
    if (pool === DEFAULT_POOL) outside.add(requests.stack[id]);
    else if (isGrowth(events.action[event - 1])) inside.add(requests.stack[id]);
  });
  for (const stack of inside) outside.delete(stack);
  return outside;
}

/**
 * A reading in which blocks were borrowed from `use_on_oom` pools; undefined if none seems to be. A borrowed block
 * looks like a request made inside the lending pool. Only its stack tells them apart, on the assumption that a line of
 * code runs either always inside `use_mem_pool` or always outside it.
 */
export function withLoans(reading: Reading): Reading | undefined {
  const { recording } = reading;
  const { requests, limit } = recording;
  if (recording.memPools.size === 0) return undefined;
  const outside = outsideStacks(recording);
  const lenders = new Set<number>();
  const pool = requests.pool.map((owner, id) => {
    if (!recording.memPools.has(owner) || requests.startEvent[id] < 0 || !outside.has(requests.stack[id])) return owner;
    if (recording.events.action[requests.startEvent[id]] === TRACE_ACTION.alloc) lenders.add(owner);
    return DEFAULT_POOL;
  });
  if (lenders.size === 0) return undefined;
  // Nothing is borrowed unless the driver has refused, so there was a limit even if no other event shows one.
  const bytes = limit.bytes < Infinity ? limit.bytes : recording.grantedBytes;
  const otherOomPools = new Map([...recording.otherOomPools].filter(([id]) => !outside.has(requests.stack[id])));
  const borrowing = { ...recording, otherOomPools, requests: { ...requests, pool }, limit: { ...limit, bytes } };
  return { ...reading, recording: borrowing, privatePools: { ...reading.privatePools, lenders } };
}

/** A block is borrowed only after the driver has refused a segment, so each such loan lowers the bound on the limit. */
export function withRefusals(trial: Trial): Trial {
  const { recording, outcome } = trial;
  const refusedBytes = Math.min(recording.limit.refusedBytes, outcome.leastRefusedBytes);
  return { ...trial, recording: { ...recording, limit: { ...recording.limit, refusedBytes } } };
}
