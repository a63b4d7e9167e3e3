import { roundUp } from "./heap-model.js";
import type { Capacities } from "./options.js";
import { opsBeforeRefill, type Outcome } from "./runner.js";
import type { Script, Step } from "./steps.js";
import type { AllocatorOp } from "./types.js";

/** Trying every pair of ops is quadratic, so it waits until a case is this short. */
const MOST_PAIRED_OPS = 40;

interface Limits {
  readonly align: number;
  readonly capacities: Capacities;
}

/**
 * Gives simpler scripts than a failed one, the boldest first: other steps, another capacity, or both. They are lazy,
 * since most are never run.
 */
type Simplification = (failed: Outcome, limits: Limits) => (() => Partial<Script>)[];

interface Request {
  readonly id: string;
  readonly bytes: number;
}

function requestsIn(op: AllocatorOp): Request[] {
  if (op.op === "reserve") return op.ids.map((id, at) => ({ id, bytes: op.bytes[at] }));
  return op.op === "allocate" ? [op] : [];
}

function requestsOf(outcome: Outcome): Request[] {
  return opsBeforeRefill(outcome).flatMap(requestsIn);
}

/** The steps with each request changed, or dropped where `change` gives nothing. */
function edited(failed: Outcome, change: (request: Request) => number | undefined): Step[] {
  return opsBeforeRefill(failed).flatMap((op): Step[] => {
    if (op.op === "free") return [op];
    const after = requestsIn(op)
      .map((each) => ({ id: each.id, bytes: change(each)! }))
      .filter(({ bytes }) => bytes !== undefined);
    if (after.length === 0) return [];
    if (op.op === "allocate") return [{ op: "allocate", ...after[0] }];
    return [{ op: "reserve", ids: after.map(({ id }) => id), bytes: after.map(({ bytes }) => bytes) }];
  });
}

function pairsOf<Item>(items: readonly Item[]): [Item, Item][] {
  if (items.length > MOST_PAIRED_OPS) return [];
  return items.flatMap((first, at) => items.slice(at + 1).map((second): [Item, Item] => [first, second]));
}

/** Round numbers below `bytes`, smallest first, and then ever smaller steps down from it. */
function below(bytes: number, align: number): number[] {
  const power = 2 ** Math.floor(Math.log2(bytes));
  const candidates = [0, align, 2 * align, power / 2 ** 16, power / 2 ** 4, power / 2, power, power + align];
  for (let step = power / 2; step >= 1; step /= 2) candidates.push(Math.ceil(bytes / step) * step - step);
  return [...new Set(candidates)].filter((each) => Number.isInteger(each) && each < bytes);
}

const dropRuns: Simplification = (failed) => {
  const forms = [failed.steps, opsBeforeRefill(failed)];
  const scripts = [];
  for (let length = 2 ** Math.floor(Math.log2(failed.steps.length)); length >= 1; length /= 2) {
    for (let start = 0; start < failed.steps.length; start += length) {
      for (const steps of forms) scripts.push(() => ({ steps: steps.toSpliced(start, length) }));
    }
  }
  return scripts;
};

/** Takes a block out; then again with the heap smaller by as much, so that a full heap stays full. */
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
    const singles = requestsIn(op).map((request): Step => ({ op: "allocate", ...request }));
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

/** Lowers a size alone, and together with those that take as much, since a fault often needs them to match. */
const lowerSizes: Simplification = (failed, { align }) => {
  const requests = requestsOf(failed);
  const groups = requests.flatMap((request) => {
    const twins = requests.filter(({ bytes }) => roundUp(bytes, align) === roundUp(request.bytes, align));
    return twins.length > 1 && twins[0] === request ? [twins, [request]] : [[request]];
  });
  return groups.flatMap((group) =>
    below(group[0].bytes, align).map((lower) => () => ({
      steps: edited(failed, ({ id, bytes }) => (group.some((each) => each.id === id) ? lower : bytes)),
    })),
  );
};

export const SIMPLIFICATIONS = [
  dropRuns,
  splitBatches,
  dropRequest,
  joinRequests,
  lowerCapacity,
  lowerSizes,
  dropPairs,
];
