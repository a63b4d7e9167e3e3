import { checkOptions, InputError, quote, requireChoice } from "../../core/support/index.js";
import { AllocatorError, failureOf } from "./failure.js";
import { capacitiesOf, CONTRACT_KEYS, contractOf, wholeOption } from "./options.js";
import { Runner } from "./runner.js";
import { blameBatch } from "./shrink.js";
import { runAwaiting, runNow, type Task } from "./task.js";
import type { Allocator, AllocatorCase, AllocatorOp, AsyncAllocator, Awaitable, MakeAllocator } from "./types.js";

/** The largest request of valid ops. A mistyped op must not pass by being skipped. */
function largestRequestOf(ops: readonly AllocatorOp[], minBytes: number): number {
  if (!Array.isArray(ops)) throw new InputError("ops must be a list.");
  const bound = new Set<string>();
  let largest = 0;
  for (const [at, op] of (ops as readonly AllocatorOp[]).entries()) {
    requireChoice(`ops[${at}].op`, op?.op, ["allocate", "reserve", "free"]);
    if (op.op === "free") {
      if (!bound.delete(op.id)) throw new InputError(`ops[${at}] frees ${quote(String(op.id))}, which is not live.`);
      continue;
    }
    const [ids, sizes] = op.op === "allocate" ? [[op.id], [op.bytes]] : [op.ids, op.bytes];
    if (ids?.length !== sizes?.length || !sizes) throw new InputError(`ops[${at}] needs as many ids as bytes.`);
    for (const bytes of sizes) largest = Math.max(largest, wholeOption(`ops[${at}].bytes`, bytes, minBytes));
    for (const id of ids) bound.add(id);
  }
  return largest;
}

function* replay(make: MakeAllocator, testCase: AllocatorCase, awaits: boolean): Task<void> {
  checkOptions("replayAllocator", testCase ?? null, [...CONTRACT_KEYS, "capacity", "ops"]);
  const { max: capacity } = capacitiesOf({ ...testCase, capacity: wholeOption("capacity", testCase.capacity, 1) });
  const contract = contractOf(testCase, capacity);
  const maxBytes = Math.max(contract.maxBytes, largestRequestOf(testCase.ops, contract.minBytes));
  const runner = new Runner(make, { ...contract, maxBytes });
  const outcome = yield* runner.run({ capacity, steps: testCase.ops });
  if (!outcome.violation) return;
  const failure = failureOf(yield* blameBatch(runner, outcome), testCase, awaits, { repeatable: true });
  throw new AllocatorError(failure, outcome.violation.detail.cause);
}

/**
 * Runs one fixed case with all of `checkAllocator`'s checks, then frees what is left and checks recovery.
 * @throws AllocatorError if a check fails.
 */
export function replayAllocator<Block = number>(
  make: (capacity: number, align: number) => Allocator<Block>,
  testCase: AllocatorCase,
): void {
  runNow(replay(make, testCase, false), "replayAllocatorAsync");
}

/** `replayAllocator` for a `make`, or methods, that return promises. */
export function replayAllocatorAsync<Block = number>(
  make: (capacity: number, align: number) => Awaitable<AsyncAllocator<Block>>,
  testCase: AllocatorCase,
): Promise<void> {
  return runAwaiting(replay(make, testCase, true));
}
