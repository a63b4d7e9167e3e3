import type { Allocator, AsyncAllocator, AsyncDeviceAllocator } from "../../core/allocators/allocator.js";
import type { Awaitable, DeviceAllocator, MakeAllocator } from "../../core/allocators/allocator.js";
import { checkOptions } from "../../core/support/index.js";
import { checkOps, checkSupport } from "./case-ops.js";
import { capacitiesOf, CONTRACT_KEYS, contractOf, LIBRARY_SPELLING, type Spelling, wholeOption } from "./options.js";
import { AllocatorError, failureOf } from "./report/failure.js";
import { Runner } from "./runner.js";
import { blameBatch } from "./shrinking/shrink.js";
import { runAwaiting, runNow, type Task } from "./task.js";
import type { AllocatorCase } from "./types.js";

const LARGEST_CHUNK = 2 ** 30;

export function* replay(
  make: MakeAllocator,
  testCase: AllocatorCase,
  awaits: boolean,
  spell: Spelling = LIBRARY_SPELLING,
): Task<void> {
  checkOptions("replayAllocator", testCase ?? null, [...CONTRACT_KEYS, "capacity", "ops"]);
  const capacity = capacitiesOf({ ...testCase, capacity: wholeOption("capacity", testCase.capacity, 1) }, spell).max;
  const contract = contractOf(testCase, capacity, spell);
  const maxBytes = Math.max(contract.maxBytes, checkOps(testCase.ops, contract));
  const runner = new Runner(make, { ...contract, maxBytes });
  let outcome = yield* runner.meet(capacity);
  if (!outcome.violation) {
    checkSupport(testCase.ops, runner.traits!);
    // A faulty cache may have served a tiny heap. If the fixed cache needs a larger one, the case passes.
    if (!runner.traits!.isPlain && ((yield* runner.firstRoomyCapacity(capacity, LARGEST_CHUNK)) ?? 0) > capacity)
      return;
    outcome = yield* runner.run({ capacity, steps: testCase.ops });
  }
  if (!outcome.violation) return;
  const failure = failureOf(
    yield* blameBatch(runner, outcome),
    { options: testCase, awaits, spell },
    { repeatable: true },
  );
  throw new AllocatorError(failure, outcome.violation.detail.cause);
}

/**
 * Runs one fixed case with all of `checkAllocator`'s checks, then frees what is left and checks recovery.
 * @throws AllocatorError if a check fails.
 */
export function replayAllocator<Block = number>(
  make: (capacity: number, align: number) => DeviceAllocator<Block>,
  testCase: AllocatorCase,
): void;
export function replayAllocator<Block = number>(
  make: (capacity: number, align: number) => Allocator<Block>,
  testCase: AllocatorCase,
): void;
export function replayAllocator(make: MakeAllocator, testCase: AllocatorCase): void {
  runNow(replay(make, testCase, false), "replayAllocatorAsync");
}

/** `replayAllocator` for a `make`, or methods, that return promises. */
export function replayAllocatorAsync<Block = number>(
  make: (capacity: number, align: number) => Awaitable<AsyncDeviceAllocator<Block>>,
  testCase: AllocatorCase,
): Promise<void>;
export function replayAllocatorAsync<Block = number>(
  make: (capacity: number, align: number) => Awaitable<AsyncAllocator<Block>>,
  testCase: AllocatorCase,
): Promise<void>;
export function replayAllocatorAsync(make: MakeAllocator, testCase: AllocatorCase): Promise<void>;
export function replayAllocatorAsync(make: MakeAllocator, testCase: AllocatorCase): Promise<void> {
  return runAwaiting(replay(make, testCase, true));
}
