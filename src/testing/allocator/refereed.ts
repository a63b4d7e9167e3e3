import type { MakeAllocator } from "../../core/allocators/allocator.js";
import { Adapter } from "./adapter.js";
import type { NamedExtent } from "./heap/extent.js";
import type { Contract } from "./options.js";
import { Referee } from "./referee.js";
import type { Task } from "./task.js";
import { Violation } from "./types.js";

interface Setting {
  readonly make: MakeAllocator;
  readonly capacity: number;
  readonly contract: Contract;
  readonly placementOnly?: boolean;
}

/** The first violation, and the heap of that moment. */
export interface Verdict {
  readonly violation?: Violation;
  readonly blocks: readonly NamedExtent[];
  /** Only for an allocator with segments. */
  readonly segments?: readonly NamedExtent[];
}

function* violationIn(task: Task<unknown>): Task<Violation | undefined> {
  try {
    yield* task;
    return undefined;
  } catch (error) {
    if (error instanceof Violation) return error;
    throw error;
  }
}

/** Runs `work` on a new allocator, and disposes of the allocator however the work ends. */
export function* refereed(setting: Setting, work: (referee: Referee) => Task<void>): Task<Verdict> {
  const { make, capacity, contract, placementOnly } = setting;
  let adapter: Adapter | undefined;
  let referee: Referee | undefined;
  function* openAndWork(): Task<void> {
    adapter = yield* Adapter.open(make, capacity, contract);
    referee = new Referee(adapter, capacity, contract, placementOnly);
    yield* referee.start();
    yield* work(referee);
  }

  let verdict: Verdict = { blocks: [] };
  try {
    const violation = yield* violationIn(openAndWork());
    if (violation) {
      const segments = referee?.traits.segments ? referee.heap.segments.toArray() : undefined;
      verdict = { violation, blocks: referee?.heap.blocks.toArray() ?? [], segments };
    }
  } finally {
    // The program is done with its blocks, so that the allocator may free their segments.
    if (referee?.traits.segments) for (const block of referee.heap.blocks.toArray()) referee.heap.remove(block);
    const violation = adapter && (yield* violationIn(adapter.tell("dispose")));
    verdict = { ...verdict, violation: verdict.violation ?? violation };
    referee?.gpu?.dispose();
  }
  return verdict;
}
