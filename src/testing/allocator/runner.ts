import { count } from "../../core/support/index.js";
import type { ModelBlock } from "./heap-model.js";
import type { Contract } from "./options.js";
import { Referee } from "./referee.js";
import { blockName, bytesOf, type Script, type Size, type Step } from "./steps.js";
import type { Task } from "./task.js";
import { type AllocatorOp, type MakeAllocator, Violation } from "./types.js";

/** A pool of small slots is filled this far under every check, and beyond that its blocks are only counted. */
const MOST_REFILL_BLOCKS = 256;
const MOST_COUNTED_BLOCKS = 2 ** 16;

export interface Outcome {
  readonly capacity: number;
  readonly ops: readonly AllocatorOp[];
  /** For each op before the refill: its step, with the blocks named, and the sizes still relative. */
  readonly steps: readonly Step[];
  readonly blocks: readonly ModelBlock[];
  readonly violation: Violation | undefined;
}

/** The steps with the sizes that they had in this run. */
export function opsBeforeRefill({ ops, steps }: Outcome): AllocatorOp[] {
  return ops.slice(0, steps.length);
}

/** What a new heap gives: its largest request, this many times over. A heap that has recovered gives the same. */
interface Refill {
  readonly bytes: number;
  readonly blocks: number;
  /** For a pool, how many fill it, once they were counted. */
  slots?: number;
}

function notRecovered(bytes: number, granted: number, expected: number): Violation {
  const loss =
    expected === 1
      ? `it refuses ${count(bytes, "byte")}, which a new heap grants`
      : `it grants ${count(granted, "block")} of ${count(bytes, "byte")}, where a new heap grants ${expected.toLocaleString("en-US")}`;
  return new Violation("recovery", `Every block was freed, but the heap has not recovered: ${loss}.`);
}

/** Runs the steps, frees what is left, and asks for the whole heap again. */
function* play(referee: Referee, steps: readonly Step[], done: Step[], refill: Refill): Task<void> {
  const { align, minBytes, maxBytes, recovery } = referee.contract;
  const resolve = (size: Size): number => Math.min(maxBytes, Math.max(minBytes, bytesOf(size, referee.heap, align)));
  // Blocks are named afresh in each run, so that a shrunk one reads a, b, c.
  const names = new Map<string, string>();
  let named = 0;
  const name = (id?: string): string => {
    if (id !== undefined) names.set(id, blockName(named));
    return blockName(named++);
  };
  function* free(id: string | undefined): Task<void> {
    if (id === undefined || !referee.leases.has(id)) return;
    done.push({ op: "free", id });
    yield* referee.free(id);
  }
  function* allocate(id: string, size: Size): Task<void> {
    done.push({ op: "allocate", id, bytes: size });
    yield* referee.allocate(id, resolve(size));
  }

  for (const step of steps) {
    if (step.op === "allocate") yield* allocate(name(step.id), step.bytes);
    else if (step.op === "free") yield* free(names.get(step.id));
    else if (step.op === "free-nth") yield* free([...referee.leases.keys()].at(step.pick % referee.leases.size));
    else if (!referee.allocator!.reserve)
      for (const [at, size] of step.bytes.entries()) yield* allocate(name(step.ids?.[at]), size);
    else {
      const ids = step.bytes.map((_size, at) => name(step.ids?.[at]));
      done.push({ op: "reserve", ids, bytes: step.bytes });
      yield* referee.reserve(ids, step.bytes.map(resolve));
    }
  }
  for (const id of [...referee.leases.keys()]) yield* free(id);
  if (!recovery) return;

  const { bytes, blocks } = refill;
  for (let granted = 0; granted < blocks; granted++) {
    if (!(yield* referee.allocate(name(), bytes))) throw notRecovered(bytes, granted, blocks);
  }
}

/** Runs scripts, each on a new allocator. */
export class Runner {
  hasBatches = false;
  hasStatistics = false;
  /** Whether a run ends by filling a pool of many slots to the last. It takes too long for every run. */
  fillsPools = true;
  /** The requests that this has cost, which are in no outcome's ops. */
  countedRequests = 0;
  private readonly refills = new Map<number, Refill>();

  constructor(
    private readonly make: MakeAllocator,
    readonly contract: Contract,
  ) {}

  *run({ capacity, steps }: Script): Task<Outcome> {
    const refill = this.refills.get(capacity) ?? (yield* this.measure(capacity));
    if ("violation" in refill) return refill;
    const isPool = refill.blocks === MOST_REFILL_BLOCKS && capacity / refill.bytes <= MOST_COUNTED_BLOCKS;
    if (!isPool || !this.fillsPools || !this.contract.recovery) {
      return yield* this.withAllocator(capacity, (referee, done) => play(referee, steps, done, refill));
    }

    if (refill.slots === undefined) {
      const fresh = yield* this.countSlots({ capacity, steps: [] }, refill);
      if (fresh.outcome.violation) return fresh.outcome;
      refill.slots = fresh.slots;
    }
    const { outcome, slots } = yield* this.countSlots({ capacity, steps }, refill);
    if (outcome.violation || slots >= refill.slots) return outcome;
    // The message tells of the refill, whose first ops would only bury the case.
    const ops = opsBeforeRefill(outcome);
    return { ...outcome, ops, blocks: [], violation: notRecovered(refill.bytes, slots, refill.slots) };
  }

  /** How many blocks a pool grants after the script. */
  private *countSlots({ capacity, steps }: Script, refill: Refill): Task<{ outcome: Outcome; slots: number }> {
    let slots = refill.blocks;
    const outcome = yield* this.withAllocator(capacity, function* (referee, done) {
      yield* play(referee, steps, done, refill);
      slots += yield* referee.countGrants(refill.bytes);
    });
    this.countedRequests += slots;
    return { outcome, slots };
  }

  private *withAllocator(capacity: number, work: (referee: Referee, done: Step[]) => Task<void>): Task<Outcome> {
    const referee = new Referee(capacity, this.contract);
    const steps: Step[] = [];
    let violation: Violation | undefined;
    const note = (error: unknown): void => {
      if (!(error instanceof Violation)) throw error;
      violation ??= error;
    };
    try {
      yield* referee.open(this.make);
      this.hasBatches = Boolean(referee.allocator!.reserve);
      this.hasStatistics = Boolean(referee.allocator!.statistics);
      yield* work(referee, steps);
    } catch (error) {
      note(error);
    }
    try {
      yield* referee.close();
    } catch (error) {
      note(error);
    }
    return { capacity, ops: referee.ops, steps, blocks: referee.heap.blocks, violation };
  }

  /** Headers and size classes make the largest request unknown, so it is found by bisection. That can fail too. */
  private *measure(capacity: number): Task<Refill | Outcome> {
    const { minBytes, maxBytes } = this.contract;
    const least = Math.max(minBytes, 1);
    let refill: Refill = { bytes: least - 1, blocks: 0 };
    let refusedBytes = Math.max(least, Math.min(capacity, maxBytes)) + 1;
    for (let bytes = refusedBytes - 1; bytes > refill.bytes; bytes = Math.floor((refill.bytes + refusedBytes) / 2)) {
      let blocks = 0;
      const outcome = yield* this.withAllocator(capacity, function* (referee, done) {
        for (; blocks < MOST_REFILL_BLOCKS; blocks++) {
          done.push({ op: "allocate", id: blockName(blocks), bytes });
          if (!(yield* referee.allocate(blockName(blocks), bytes))) break;
        }
        if (blocks > 0 || bytes > least) return;
        // Or else an allocator that refuses everything would pass every check.
        const advice = "If it needs a larger heap or larger requests, set minCapacity or minBytes.";
        throw new Violation("recovery", `A new heap refuses even a request of ${count(least, "byte")}. ${advice}`);
      });
      if (outcome.violation) return outcome;
      if (blocks > 0) refill = { bytes, blocks };
      else refusedBytes = bytes;
    }
    this.refills.set(capacity, refill);
    return refill;
  }
}
