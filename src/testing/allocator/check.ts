import type { Allocator, AsyncAllocator, AsyncDeviceAllocator } from "../../core/allocators/allocator.js";
import type { Awaitable, DeviceAllocator, MakeAllocator } from "../../core/allocators/allocator.js";
import { checkOptions, InputError, requireFunction } from "../../core/support/index.js";
import { capacitiesOf, CONTRACT_KEYS, contractOf, LIBRARY_SPELLING, type Spelling } from "./options.js";
import { AllocatorError, failureOf } from "./report/failure.js";
import { Tally } from "./report/tally.js";
import { opsBeforeRefill, Runner } from "./runner.js";
import { Schedule } from "./search/schedule.js";
import { shrink } from "./shrinking/shrink.js";
import { runAwaiting, runNow, type Task } from "./task.js";
import type { AllocatorOptions, AllocatorSummary } from "./types.js";

const CAPACITY_KEYS = ["capacity", "minCapacity", "maxCapacity"];
const SEARCH_KEYS = ["workloads", "trace", "seed", "runs", "maxOps", "timeMs", "shard", "onProgress", "onShrink"];
/** A failure that is found as time runs out is still worth this much shrinking. */
const LEAST_SHRINKING_MS = 1000;

/** A cache or page pool takes memory in chunks, so skip the heaps that are too small for a single chunk. */
function* skipTinyHeaps(runner: Runner, schedule: Schedule, options: AllocatorOptions): Task<void> {
  if (options.capacity !== undefined || options.minCapacity !== undefined) return;
  const { min, max } = schedule.capacities;
  const minCapacity = yield* runner.firstRoomyCapacity(min, max);
  if (minCapacity) schedule.setCapacities(capacitiesOf({ ...options, minCapacity }, runner.contract.spell));
}

export function* check(
  make: MakeAllocator,
  options: AllocatorOptions,
  awaits: boolean,
  spell: Spelling = LIBRARY_SPELLING,
): Task<AllocatorSummary> {
  if (typeof make !== "function")
    throw new InputError("The first argument must be a function that makes an allocator.");
  checkOptions("checkAllocator", options, [...CONTRACT_KEYS, ...CAPACITY_KEYS, ...SEARCH_KEYS]);
  for (const key of ["onProgress", "onShrink"] as const)
    if (options[key] !== undefined) requireFunction(key, options[key]);
  const capacities = capacitiesOf(options, spell);
  const contract = contractOf(options, capacities.max, spell);
  const schedule = new Schedule(options, contract, capacities);
  const runner = new Runner(make, contract, schedule.maxOps);
  const tally = new Tally(schedule.seed, contract);

  // The runs depend on what the allocator supports, so make one first to find out.
  const first = yield* runner.meet(schedule.runAt(schedule.firstIndex, undefined).script.capacity);
  if (!first.violation && !runner.traits!.isPlain) yield* skipTinyHeaps(runner, schedule, options);
  const summary = (): AllocatorSummary => tally.summary(runner.traits!, schedule.cutShortBy);

  for (const index of schedule) {
    const run = schedule.runAt(index, runner.traits);
    runner.fillsPools = run.fillsPools;
    const outcome = first.violation ? first : yield* runner.run(run.script);
    if (outcome.violation) {
      const deadline = Math.max(schedule.deadline, performance.now() + LEAST_SHRINKING_MS);
      const { shrunk, timedOut } = yield* shrink(runner, outcome, schedule.capacities, deadline, options.onShrink);
      const again = yield* runner.run({ capacity: shrunk.capacity, steps: opsBeforeRefill(shrunk) });
      const origin = { seed: schedule.seed, runs: tally.counts.runs + 1, workload: run.workload, timedOut };
      const facts = { ...origin, originalOps: outcome.ops.length, repeatable: again.violation !== undefined };
      const failure = failureOf(shrunk, { options, awaits, spell, runIndex: index }, facts);
      throw new AllocatorError(failure, shrunk.violation!.detail.cause);
    }
    tally.add(run, outcome);
    options.onProgress?.(summary());
  }
  return summary();
}

/**
 * Runs random workloads on allocators from `make`, which must return a new, empty one at each call.
 * @throws AllocatorError with the shrunk case, if a check fails.
 */
export function checkAllocator<Block = number>(
  make: (capacity: number, align: number) => DeviceAllocator<Block>,
  options?: AllocatorOptions,
): AllocatorSummary;
export function checkAllocator<Block = number>(
  make: (capacity: number, align: number) => Allocator<Block>,
  options?: AllocatorOptions,
): AllocatorSummary;
export function checkAllocator(make: MakeAllocator, options: AllocatorOptions = {}): AllocatorSummary {
  return runNow(check(make, options, false), "checkAllocatorAsync");
}

/** `checkAllocator` for a `make`, or methods, that return promises. It makes one call at a time. */
export function checkAllocatorAsync<Block = number>(
  make: (capacity: number, align: number) => Awaitable<AsyncDeviceAllocator<Block>>,
  options?: AllocatorOptions,
): Promise<AllocatorSummary>;
export function checkAllocatorAsync<Block = number>(
  make: (capacity: number, align: number) => Awaitable<AsyncAllocator<Block>>,
  options?: AllocatorOptions,
): Promise<AllocatorSummary>;
export function checkAllocatorAsync(make: MakeAllocator, options?: AllocatorOptions): Promise<AllocatorSummary>;
export function checkAllocatorAsync(make: MakeAllocator, options: AllocatorOptions = {}): Promise<AllocatorSummary> {
  return runAwaiting(check(make, options, true));
}
