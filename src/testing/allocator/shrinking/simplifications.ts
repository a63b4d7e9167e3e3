import { entryOf } from "../../../core/support/index.js";
import { roundUp } from "../heap/extent.js";
import { opsBeforeRefill } from "../runner.js";
import type { Step } from "../steps.js";
import { below, edited, type Request, requestsIn, requestsOf, type Simplification } from "./edits.js";
import { plainLoops, shorterLoops } from "./loops.js";

/** Trying every pair of ops is quadratic, so it waits until a case is this short. */
const MOST_PAIRED_OPS = 40;
/** The budget runs out before this many scripts are tried, so no more are listed. */
const MOST_SCRIPTS = 4000;

function pairsOf<Item>(items: readonly Item[]): [Item, Item][] {
  if (items.length > MOST_PAIRED_OPS) return [];
  return items.flatMap((first, at) => items.slice(at + 1).map((second): [Item, Item] => [first, second]));
}

const dropRuns: Simplification = (failed) => {
  const forms = [failed.steps, opsBeforeRefill(failed)];
  const scripts = [];
  for (
    let length = 2 ** Math.floor(Math.log2(failed.steps.length));
    length >= 1 && scripts.length < MOST_SCRIPTS;
    length /= 2
  ) {
    for (let start = 0; start < failed.steps.length; start += length) {
      for (const steps of forms) scripts.push(() => ({ steps: steps.toSpliced(start, length) }));
    }
  }
  return scripts;
};

/** Removes one block. It also tries shrinking the heap by that block's size, so that a full heap stays full. */
const dropRequest: Simplification = (failed, { align, capacities }) =>
  requestsOf(failed).flatMap(({ id, bytes }) =>
    [failed.capacity, capacities.atMost(failed.capacity - roundUp(bytes, align))].map((capacity) => () => ({
      capacity,
      steps: edited(failed, (each) => (each.id === id ? undefined : each.bytes)),
    })),
  );

/** One block in the place of two, which leaves the blocks after them where they were. */
const joinRequests: Simplification = (failed, { align }) => {
  const requests = requestsOf(failed);
  const neighbours = requests.slice(1).map((second, at): [Request, Request] => [requests[at], second]);
  return (requests.length > MOST_PAIRED_OPS ? neighbours : pairsOf(requests)).flatMap((pair) => {
    const joined = roundUp(pair[0].bytes, align) + roundUp(pair[1].bytes, align);
    return [pair, pair.toReversed()].map(([kept, dropped]) => () => ({
      steps: edited(failed, ({ id, bytes }) => (id === kept.id ? joined : id === dropped.id ? undefined : bytes)),
    }));
  });
};

const dropPairs: Simplification = (failed) =>
  [failed.steps, opsBeforeRefill(failed)].flatMap((steps) =>
    pairsOf(steps).map((pair) => () => ({ steps: steps.filter((step) => !pair.includes(step)) })),
  );

/** A batch as single requests: longer for now, but the next passes can take those apart. */
const splitBatches: Simplification = (failed) =>
  opsBeforeRefill(failed).flatMap((op, at, steps: Step[]) => {
    if (op.op !== "reserve") return [];
    const singles = requestsIn(op).map((request): Step => ({
      op: "allocate",
      stream: op.stream,
      align: op.align,
      ...request,
    }));
    return [() => ({ steps: steps.toSpliced(at, 1, ...singles) })];
  });

const lowerCapacity: Simplification = (failed, { align, capacities }) => {
  const lower = new Set(below(failed.capacity, align).map((bytes) => capacities.atMost(bytes)));
  lower.delete(failed.capacity);
  const largest = requestsOf(failed).reduce((most, { bytes }) => Math.max(most, bytes), 0);
  return [...lower].flatMap((capacity) => {
    const scaled = ({ bytes }: Request): number => roundUp(Math.floor((bytes * capacity) / failed.capacity), align);
    const cut = ({ bytes }: Request): number => (bytes === largest ? bytes - failed.capacity + capacity : bytes);
    return [
      () => ({ capacity, steps: opsBeforeRefill(failed) }),
      () => ({ capacity }),
      () => ({ capacity, steps: edited(failed, scaled) }),
      () => ({ capacity, steps: edited(failed, cut) }),
    ];
  });
};

/** Lowers each size, alone and together with all equal sizes, since a fault often needs sizes to match. */
const lowerSizes: Simplification = (failed, { align }) => {
  const requests = requestsOf(failed);
  const bySize = new Map<number, Request[]>();
  for (const request of requests) entryOf(bySize, roundUp(request.bytes, align), () => []).push(request);
  const groups = requests.slice(0, MOST_SCRIPTS).flatMap((request) => {
    const twins = bySize.get(roundUp(request.bytes, align))!;
    return twins.length > 1 && twins[0] === request ? [twins, [request]] : [[request]];
  });
  return groups.flatMap((group) =>
    below(group[0].bytes, align).map((lower) => () => {
      const ids = new Set(group.map(({ id }) => id));
      return { steps: edited(failed, ({ id, bytes }) => (ids.has(id) ? lower : bytes)) };
    }),
  );
};

/** Makes every request as small as the smallest, in one try: the sizes of a long case seldom matter. */
const levelSizes: Simplification = (failed) => {
  const least = requestsOf(failed).reduce((bytes, request) => Math.min(bytes, request.bytes), Infinity);
  return [() => ({ steps: edited(failed, () => least) })];
};

/** Lower streams, alignments and counts: for all ops at once, and then for each. */
const lowerDetails: Simplification = (failed) => {
  const ops = opsBeforeRefill(failed) as (Step & { stream?: number; align?: number; count?: number })[];
  const streams = [...new Set(ops.map(({ stream }) => stream ?? 0))];
  const swapped = (one: number, other: number): Step[] =>
    ops.map((op) => {
      const stream = op.stream ?? ("bytes" in op ? 0 : undefined);
      return stream === one || stream === other ? { ...op, stream: one + other - stream } : op;
    });
  const swaps = streams.flatMap((stream) =>
    stream === 0 ? [] : [0, stream - 1].map((lower) => () => swapped(stream, lower)),
  );
  const singles = ops.flatMap((op, at) => {
    const { stream, align, count = 0 } = op;
    const changes = [
      stream !== undefined && op.op !== "use" && op.op !== "complete" && { stream: undefined },
      ...(stream ? [{ stream: 0 }, { stream: stream - 1 }] : []),
      ...(align ? [{ align: undefined }, { align: align / 16 }, { align: align / 2 }] : []),
      count > 1 && { count: count - 1 },
    ];
    return changes.filter(Boolean).map((change) => () => ops.with(at, { ...op, ...change } as Step));
  });
  return [...swaps, ...singles].map((steps) => () => ({ steps: steps() }));
};

/** The simplifications for a short case, for a long one made of loops, and for one that is too long to read. */
export const SIMPLIFICATIONS = {
  short: [
    dropRuns,
    splitBatches,
    dropRequest,
    joinRequests,
    lowerCapacity,
    levelSizes,
    lowerSizes,
    lowerDetails,
    dropPairs,
  ],
  loops: [shorterLoops, lowerCapacity, levelSizes, dropRuns],
  unreadable: [plainLoops, dropRuns, levelSizes, lowerCapacity],
};
