import type { MakeAllocator } from "../../core/allocators/allocator.js";
import { count } from "../../core/support/index.js";
import type { Traits } from "./adapter.js";
import type { Contract } from "./options.js";
import { Player } from "./player.js";
import { becomesAsNew, checkRecovery, notRecovered, type Refill } from "./recovery.js";
import { refereed, type Verdict } from "./refereed.js";
import type { Script, Step } from "./steps.js";
import type { Task } from "./task.js";
import { type AllocatorOp, Violation } from "./types.js";

/** The recovery check fully checks this many blocks. In a pool of small slots, any further blocks are only counted. */
const MOST_REFILL_BLOCKS = 256;
const MOST_COUNTED_BLOCKS = 2 ** 16;
/** The cost of a request that is only counted, relative to a checked op. */
const COUNTED_COST = 0.2;

export interface Outcome extends Verdict {
  readonly capacity: number;
  readonly ops: readonly AllocatorOp[];
  readonly steps: readonly Step[];
  readonly tally?: Player["tally"];
}

/** The ops of a run before its recovery check: its steps, with the sizes that they had in this run. */
export function opsBeforeRefill({ ops, steps }: Outcome): AllocatorOp[] {
  return ops.slice(0, steps.length);
}

/** Runs scripts, each on a new allocator. */
export class Runner {
  /** The traits of the latest allocator that was made. */
  traits: Traits | undefined;
  /** Whether a run ends by counting every slot of a pool. That is too slow to do in every run. */
  fillsPools = true;
  /** All the work done so far, counted in ops, including work that appears in no outcome. */
  cost = 0;
  private readonly refills = new Map<number, Refill>();

  constructor(
    private readonly make: MakeAllocator,
    readonly contract: Contract,
    private readonly maxOps = Infinity,
  ) {}

  /** Runs the steps, frees what is left, and checks that the heap has recovered. */
  *run(script: Script): Task<Outcome> {
    const { capacity } = script;
    const refill = this.refills.get(capacity) ?? (yield* this.measure(capacity));
    if ("ops" in refill) return refill;
    const mostSlots = Math.min(MOST_COUNTED_BLOCKS, this.contract.maxLiveBlocks);
    const isPool = refill.blocks === MOST_REFILL_BLOCKS && capacity / refill.bytes <= mostSlots;
    if (!isPool || !this.fillsPools || !this.contract.recovery) {
      return yield* this.withAllocator(capacity, (player) => this.play(player, script, refill));
    }

    if (refill.slots === undefined) {
      const fresh = yield* this.countSlots({ capacity, steps: [] }, refill);
      if (fresh.outcome.violation) return fresh.outcome;
      refill.slots = fresh.slots;
    }
    const { outcome, slots } = yield* this.countSlots(script, refill);
    if (outcome.violation || slots >= refill.slots) return outcome;
    // The message describes the refill, so leave out its ops, which would only bury the case.
    const ops = opsBeforeRefill(outcome);
    return { ...outcome, ops, violation: notRecovered(refill.bytes, slots, refill.slots) };
  }

  /** Makes an allocator, which sets `traits`, and asks nothing of it. */
  meet(capacity: number): Task<Outcome> {
    return this.withAllocator(capacity, (player) => player.play([]));
  }

  /** The first of `least`, twice that and so on, in which a new allocator does not refuse the smallest request. */
  *firstRoomyCapacity(least: number, most: number): Task<number | undefined> {
    const bytes = Math.max(this.contract.minBytes, 1);
    for (let capacity = least; capacity <= most; capacity *= 2) {
      const { ops, violation } = yield* this.withAllocator(capacity, function* (player) {
        yield* player.probe(bytes);
      });
      if (violation || (ops[0] as { offset: number | null }).offset !== null) return capacity;
    }
    return undefined;
  }

  private *play(player: Player, { steps }: Script, refill: Refill): Task<void> {
    const startBytes = player.referee.heap.segmentBytes;
    yield* player.play(steps);
    if (this.contract.recovery) yield* checkRecovery(player, refill, startBytes);
  }

  /** How many blocks a pool grants after the script. */
  private *countSlots(script: Script, refill: Refill): Task<{ outcome: Outcome; slots: number }> {
    let slots = refill.blocks;
    const play = (player: Player): Task<void> => this.play(player, script, refill);
    const outcome = yield* this.withAllocator(script.capacity, function* (player) {
      yield* play(player);
      slots += yield* player.referee.countGrants(refill.bytes);
    });
    this.cost += slots * COUNTED_COST;
    return { outcome, slots };
  }

  private *withAllocator(capacity: number, work: (player: Player) => Task<void>): Task<Outcome> {
    let player: Player | undefined;
    const verdict = yield* refereed({ make: this.make, capacity, contract: this.contract }, (referee) => {
      this.traits = referee.traits;
      return work((player = new Player(referee, this.maxOps)));
    });
    const { ops = [], steps = [], tally } = player ?? {};
    this.cost += ops.length + 1;
    return { ...verdict, capacity, ops, steps, tally };
  }

  /**
   * Finds the `Refill` of a new heap by bisection, since headers and size classes make the largest request unknown.
   * Returns an `Outcome` if the allocator fails a check meanwhile.
   */
  private *measure(capacity: number): Task<Refill | Outcome> {
    const { minBytes, maxBytes, maxLiveBlocks, spell } = this.contract;
    const isNeeded = !this.traits || becomesAsNew(this.traits);
    const mostBlocks = isNeeded ? Math.min(MOST_REFILL_BLOCKS, maxLiveBlocks) : 1;
    const least = Math.max(minBytes, 1);
    let refill: Refill = { bytes: least - 1, blocks: 0 };
    let refusedBytes = (isNeeded ? Math.max(least, Math.min(capacity, maxBytes)) : least) + 1;
    for (let bytes = refusedBytes - 1; bytes > refill.bytes; bytes = Math.floor((refill.bytes + refusedBytes) / 2)) {
      let blocks = 0;
      const outcome = yield* this.withAllocator(capacity, function* (player) {
        while (blocks < mostBlocks && (yield* player.probe(bytes))) blocks++;
        if (blocks > 0 || bytes > least) return;
        // Without this, an allocator that refuses everything would pass every check.
        const advice = `If it needs a larger heap or larger requests, set ${spell("minCapacity")} or ${spell("minBytes")}.`;
        throw new Violation("recovery", `A new heap refuses even a request of ${count(least, "byte")}. ${advice}`);
      });
      if (outcome.violation) return { ...outcome, steps: outcome.ops };
      if (blocks > 0) refill = { bytes, blocks };
      else refusedBytes = bytes;
      // What a pool loses shows in the segments that it keeps, so its largest request need not be exact.
      if (this.traits!.segments && refusedBytes <= 2 * refill.bytes) break;
    }
    this.refills.set(capacity, refill);
    return refill;
  }
}
