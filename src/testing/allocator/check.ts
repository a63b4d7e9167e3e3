import * as fc from "fast-check";
import { checkOptions, InputError, requireChoice, requireFunction } from "../../core/support/index.js";
import { AllocatorError, failureOf } from "./failure.js";
import { type Capacities, capacitiesOf, CONTRACT_KEYS, contractOf, wholeOption } from "./options.js";
import { opsBeforeRefill, Runner } from "./runner.js";
import { shrink } from "./shrink.js";
import { runAwaiting, runNow, type Task } from "./task.js";
import { lifetimesOf } from "./trace.js";
import type { Allocator, AllocatorCheck, AllocatorOptions, AllocatorSummary, AllocatorWorkload } from "./types.js";
import { type AsyncAllocator, type Awaitable, type MakeAllocator, WORKLOADS } from "./types.js";
import { FOUR_GIB, scriptArbitrary } from "./workloads.js";

const DEFAULT_RUNS = 500;
/** The first run of each workload, and then every so many, fill a pool of many slots. It is a prime, so that each workload has its turn. */
const POOL_FILL_PERIOD = 61;
const CAPACITY_KEYS = ["capacity", "minCapacity", "maxCapacity"];
const SEARCH_KEYS = ["workloads", "trace", "seed", "runs", "timeMs", "shard", "onProgress"];

function workloadsOf({ workloads }: AllocatorOptions, capacities: Capacities): AllocatorWorkload[] {
  const possible = WORKLOADS.filter((name) => name !== "past-4-gib" || capacities.max > FOUR_GIB);
  if (workloads === undefined) return possible;
  const chosen = [workloads].flat();
  for (const name of chosen) requireChoice("A workload", name, WORKLOADS);
  if (chosen.length === 0) throw new InputError("workloads is an empty list.");
  if (chosen.every((name) => possible.includes(name))) return chosen;
  throw new InputError("The past-4-gib workload needs a capacity of more than 4 GiB.");
}

function checksOf({ contract, hasBatches, hasStatistics }: Runner): AllocatorCheck[] {
  const applies = {
    overlap: true,
    bounds: true,
    alignment: contract.align > 1,
    conservation: hasStatistics,
    recovery: contract.recovery,
    "atomic-batch": hasBatches,
    policy: contract.policy !== undefined,
  };
  return (Object.keys(applies) as (keyof typeof applies)[]).filter((check) => applies[check]);
}

function scheduleOf(options: AllocatorOptions) {
  const { MAX_SAFE_INTEGER } = Number;
  const seed = options.seed ?? fc.readConfigureGlobal().seed ?? Math.floor(Math.random() * 2 ** 31);
  const runs = options.runs ?? (options.timeMs === undefined ? DEFAULT_RUNS : MAX_SAFE_INTEGER);
  const stride = wholeOption("shard.count", options.shard?.count ?? 1, 1);
  return {
    seed: wholeOption("seed", seed, -MAX_SAFE_INTEGER, MAX_SAFE_INTEGER),
    first: wholeOption("shard.index", options.shard?.index ?? 0, 0, stride - 1),
    end: wholeOption("runs", runs, 1, MAX_SAFE_INTEGER),
    stride,
    deadline: performance.now() + wholeOption("timeMs", options.timeMs ?? 2 ** 50, 0),
  };
}

/** Each run has its own seed, so it is the same case in whichever shard it falls. */
function seedOfRun(seed: number, run: number): number {
  return (seed ^ Math.floor(seed / 2 ** 32)) + Math.imul(run, 0x9e3779b1);
}

function* check(make: MakeAllocator, options: AllocatorOptions, awaits: boolean): Task<AllocatorSummary> {
  if (typeof make !== "function")
    throw new InputError("The first argument must be a function that makes an allocator.");
  checkOptions("checkAllocator", options, [...CONTRACT_KEYS, ...CAPACITY_KEYS, ...SEARCH_KEYS]);
  if (options.onProgress !== undefined) requireFunction("onProgress", options.onProgress);
  const capacities = capacitiesOf(options);
  const runner = new Runner(make, contractOf(options, capacities.max));
  const workloads = workloadsOf(options, capacities);
  const trace = lifetimesOf(options.trace);
  const arbitraries = workloads.map((name) => scriptArbitrary(name, runner.contract, capacities, trace));
  const { seed, first, end, stride, deadline } = scheduleOf(options);

  const tally = { runs: 0, ops: 0, granted: 0, refused: 0 };
  const runsOf: Partial<Record<AllocatorWorkload, number>> = {};
  const summary = (): AllocatorSummary => ({ seed, ...tally, checks: checksOf(runner), workloads: { ...runsOf } });
  for (let run = first; run < end && (run === first || performance.now() < deadline); run += stride) {
    const workload = workloads[run % workloads.length];
    const sampling = { seed: seedOfRun(seed, run), numRuns: 1, unbiased: true, examples: [], path: "" };
    runner.fillsPools = run < workloads.length || run % POOL_FILL_PERIOD === 0;
    const outcome = yield* runner.run(fc.sample(arbitraries[run % workloads.length], sampling)[0]);
    tally.runs++;
    if (outcome.violation) {
      const shrunk = yield* shrink(runner, outcome, capacities);
      const again = yield* runner.run({ capacity: shrunk.capacity, steps: opsBeforeRefill(shrunk) });
      const origin = { seed, runs: tally.runs, workload, originalOps: outcome.ops.length };
      const failure = failureOf(shrunk, options, awaits, { ...origin, repeatable: again.violation !== undefined });
      throw new AllocatorError(failure, shrunk.violation!.detail.cause);
    }
    runsOf[workload] = (runsOf[workload] ?? 0) + 1;
    tally.ops += outcome.ops.length;
    for (const op of outcome.ops) {
      if (op.op !== "free") tally[(op.op === "allocate" ? op.offset : op.offsets) === null ? "refused" : "granted"]++;
    }
    options.onProgress?.(summary());
  }
  return summary();
}

/**
 * Runs random workloads on allocators from `make`, which gives a new, empty one at each call.
 * @throws AllocatorError with the shrunk case, if a check fails.
 */
export function checkAllocator<Block = number>(
  make: (capacity: number, align: number) => Allocator<Block>,
  options: AllocatorOptions = {},
): AllocatorSummary {
  return runNow(check(make, options, false), "checkAllocatorAsync");
}

/** `checkAllocator` for a `make`, or methods, that return promises. It makes one call at a time. */
export function checkAllocatorAsync<Block = number>(
  make: (capacity: number, align: number) => Awaitable<AsyncAllocator<Block>>,
  options: AllocatorOptions = {},
): Promise<AllocatorSummary> {
  return runAwaiting(check(make, options, true));
}
