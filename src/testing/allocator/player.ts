import { roundUp } from "./heap/extent.js";
import { SortedList } from "./heap/sorted-list.js";
import type { Referee } from "./referee.js";
import { blockName, bytesOf, type RunSoFar, type Script, type Size, type Step, type Which } from "./steps.js";
import type { Task } from "./task.js";
import type { AllocatorOp, Placing } from "./types.js";

/** The largest request that was granted, and whether all others took as much room. */
export interface LargestGrant {
  readonly bytes: number;
  readonly align: number | undefined;
  readonly isOnlySize: boolean;
}

interface LiveBlock {
  readonly id: string;
  readonly serial: number;
}

/** The program that uses the allocator. It turns steps into the referee's ops, and keeps both. */
export class Player implements RunSoFar {
  readonly ops: AllocatorOp[] = [];
  /** The step behind each op before the recovery check, with its blocks named but its sizes still relative. */
  readonly steps: Step[] = [];
  largestGrant: LargestGrant | undefined;
  readonly tally = { mostLiveBlocks: 0, longestBatch: 0, roomyRequests: 0, roomyRefusals: 0 };
  wasGranted = true;
  /** Blocks are named afresh in each run, so that those of a shrunk case are a, b, c. */
  private named = 0;
  private readonly renamed = new Map<string, string>();
  private readonly live = new Map<string, LiveBlock>();
  private readonly byAge = new SortedList<LiveBlock>((one, other) => one.serial - other.serial);

  constructor(
    readonly referee: Referee,
    private readonly maxOps = Infinity,
  ) {}

  get liveBlocks(): number {
    return this.live.size;
  }

  /** Runs the steps, and frees what is left. */
  *play(steps: Script["steps"]): Task<void> {
    for (const step of typeof steps === "function" ? steps(this) : steps) {
      if (this.ops.length >= this.maxOps) break;
      yield* this.take(step);
    }
    for (const block of this.byAge.toArray()) while (this.live.has(block.id)) yield* this.free(block, undefined);
  }

  /** Asks for a block that is never freed, and is no step of the script. */
  probe(bytes: number, placing: Placing = {}): Task<boolean> {
    return this.apply({ op: "allocate", id: blockName(this.named++), bytes, ...placing });
  }

  *apply(op: AllocatorOp, step?: Step): Task<boolean> {
    if (step) this.steps.push(step);
    try {
      return yield* this.referee.apply(op);
    } finally {
      this.ops.push(this.referee.latest!);
    }
  }

  private *take(step: Step): Task<void> {
    if (step.op === "allocate") yield* this.request(step, [step.bytes], [step.id]);
    else if (step.op === "reserve") {
      const { traits, contract } = this.referee;
      const length = traits.batches ? contract.maxBatch : 1;
      for (let at = 0; at < step.bytes.length && this.ops.length < this.maxOps; at += length) {
        yield* this.request(step, step.bytes.slice(at, at + length), step.ids?.slice(at, at + length) ?? []);
      }
    } else if (step.op === "free" || step.op === "use" || step.op === "retain") {
      const block = this.find(step);
      if (!block) return;
      if (step.op === "free") return yield* this.free(block, step.stream);
      const { id } = block;
      const op: AllocatorOp = step.op === "use" ? { op: "use", id, stream: step.stream } : { op: "retain", id };
      yield* this.apply(op, op);
    } else {
      const { driverCalls, ...op } = step;
      yield* this.apply(driverCalls ? op : step, op);
    }
  }

  private find(which: Which): LiveBlock | undefined {
    return "id" in which ? this.live.get(this.renamed.get(which.id)!) : this.byAge.nth(which.pick);
  }

  private *request(step: Step & Placing, sizes: readonly Size[], oldIds: readonly (string | undefined)[]): Task<void> {
    const { heap, contract, traits } = this.referee;
    const { align, minBytes, maxBytes, maxLiveBlocks } = contract;
    if (this.live.size + sizes.length > maxLiveBlocks) return;
    const bytes = sizes.map((size) => Math.min(maxBytes, Math.max(minBytes, bytesOf(size, heap, align))));
    const first = this.named;
    const ids = sizes.map(() => blockName(this.named++));
    for (const [at, id] of oldIds.entries()) if (id !== undefined) this.renamed.set(id, ids[at]);
    const placing: { -readonly [Field in keyof Placing]: number } = {};
    if (step.stream) placing.stream = step.stream;
    if (step.align !== undefined && step.align > align) placing.align = step.align;

    if (step.op === "reserve" && traits.batches) {
      const op = { op: "reserve", ids, bytes, ...placing } as const;
      this.wasGranted = yield* this.apply(op, { ...op, bytes: sizes });
      if (this.wasGranted) this.tally.longestBatch = Math.max(this.tally.longestBatch, ids.length);
    } else {
      const op = { op: "allocate", id: ids[0], bytes: bytes[0], ...placing } as const;
      const isRoomy = this.hasAmpleRoom(bytes[0] + (placing.align ?? align));
      this.wasGranted = yield* this.apply(op, { ...op, bytes: sizes[0] });
      if (isRoomy) this.tally.roomyRequests++;
      if (isRoomy && !this.wasGranted) this.tally.roomyRefusals++;
    }
    if (this.wasGranted) for (const [at, id] of ids.entries()) this.remember(id, first + at, bytes[at], placing);
  }

  /** Whether there is so much room that no header or size class could explain a refusal. */
  private hasAmpleRoom(bytes: number): boolean {
    const { heap, gpu } = this.referee;
    return heap.largestRoomBytes() >= Math.max(4 * bytes, heap.capacity / 2) && !gpu?.segments?.refusals;
  }

  private remember(id: string, serial: number, bytes: number, placing: Placing): void {
    const { align } = this.referee.contract;
    const before = this.largestGrant ?? { bytes, align: placing.align, isOnlySize: true };
    const isAlike = roundUp(bytes, align) === roundUp(before.bytes, align) && placing.align === before.align;
    const largest = bytes > before.bytes ? { bytes, align: placing.align } : before;
    this.largestGrant = { bytes: largest.bytes, align: largest.align, isOnlySize: before.isOnlySize && isAlike };

    const block = { id, serial };
    this.live.set(id, block);
    this.byAge.add(block);
    this.tally.mostLiveBlocks = Math.max(this.tally.mostLiveBlocks, this.live.size);
  }

  private *free(block: LiveBlock, stream: number | undefined): Task<void> {
    const { leases, contract } = this.referee;
    const { id } = block;
    const isElsewhere = contract.freeOnAnyStream && stream !== undefined && stream !== leases.get(id)!.stream;
    const op: AllocatorOp = isElsewhere ? { op: "free", id, stream } : { op: "free", id };
    yield* this.apply(op, op);
    if (leases.has(id)) return;
    this.live.delete(id);
    this.byAge.remove(block);
  }
}
