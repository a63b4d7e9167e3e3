import type { AllocatorRequest } from "../../core/allocators/allocator.js";
import { count, InputError } from "../../core/support/index.js";
import { type Adapter, isRefusal, type Traits } from "./adapter.js";
import { type BlockInUse, Gpu } from "./gpu/gpu.js";
import { Auditor } from "./heap/conservation.js";
import { endOf, roundUp } from "./heap/extent.js";
import { HeapModel } from "./heap/heap-model.js";
import { checkBlock } from "./heap/placement.js";
import { checkPlacement, checkRefusal } from "./heap/policy.js";
import type { Contract } from "./options.js";
import type { Task } from "./task.js";
import { type AllocatorOp, Violation } from "./types.js";

/** Late in a long run, statistics are checked only around batches and periodically, since an error persists. */
const AUDITS = { firstOps: 5000, laterPeriod: 17 };

type OpOf<Name> = Extract<AllocatorOp, { op: Name }>;

export interface Lease extends BlockInUse, AllocatorRequest {
  readonly handle: unknown;
  readonly requestedBytes: number;
  holders: number;
}

/** Carries out ops on one allocator, and throws a `Violation` at the first answer that breaks its contract. */
export class Referee {
  readonly traits: Traits;
  readonly heap: HeapModel;
  /** Only for an allocator with streams or segments. */
  readonly gpu: Gpu | undefined;
  readonly auditor: Auditor;
  /** Oldest first. */
  readonly leases = new Map<string, Lease>();
  /** The latest op, with as much of its answer as has come. */
  latest: AllocatorOp | undefined;
  /** Whether the allocator's statistics may still count a block that was freed. */
  private readonly holdsBlocksBack: boolean;
  private requestedBytes = 0;
  private ops = 0;

  /** With `placementOnly`, it asks for no statistics and looks for no races. */
  constructor(
    private readonly adapter: Adapter,
    capacity: number,
    readonly contract: Contract,
    private readonly placementOnly = false,
  ) {
    const traits = (this.traits = adapter.traits);
    if (contract.policy && (traits.caches || traits.align)) {
      throw new InputError(
        `${contract.spell("policy")} is for one plain heap, with no "streams", "segments" or "align".`,
      );
    }
    this.heap = new HeapModel(capacity);
    if (!traits.segments) this.heap.addSegment({ id: "heap", offset: 0, bytes: capacity });
    this.gpu = traits.caches ? new Gpu(this.heap, contract, traits, !placementOnly) : undefined;
    this.holdsBlocksBack = traits.caches || traits.trim;
    this.auditor = new Auditor(this.heap, contract.policy ? "exact" : this.holdsBlocksBack ? "cached" : "padded");
  }

  *start(): Task<void> {
    if (this.gpu) yield* this.watching(this.adapter.tell("connect", this.gpu.driver));
    yield* this.audit(false);
  }

  /** Returns false for a refused request. The op must name live blocks, and need only what the allocator supports. */
  *apply(op: AllocatorOp): Task<boolean> {
    this.latest = op;
    const isLate = ++this.ops > AUDITS.firstOps;
    if (isLate && op.op === "reserve") yield* this.audit(false);
    const isGranted = (yield* this.watching(this.carryOut(op))) !== false;
    const isDue = !isLate || op.op === "reserve" || this.leases.size === 0 || this.ops % AUDITS.laterPeriod === 0;
    if (isDue) yield* this.audit(op.op === "reserve" && !isGranted);
    return isGranted;
  }

  /**
   * Counts the blocks of this size that the allocator grants before it refuses. They are not checked or tracked, so no
   * op may follow.
   */
  *countGrants(bytes: number): Task<number> {
    let granted = 0;
    while (this.requestedBytes + granted * bytes <= this.heap.capacity) {
      this.gpu?.driver.takeCalls();
      if (isRefusal(yield* this.adapter.allocate(bytes, this.requestOf({})))) return granted;
      granted++;
    }
    const gives = `It grants ${count(this.leases.size + granted, "block")} of ${count(bytes, "byte")} at once`;
    throw new Violation("bounds", `${gives}, which is more than the heap holds.`);
  }

  /** Runs a task and notes its driver calls. A bad call is the violation, even if the allocator caught it. */
  private *watching<Result>(task: Task<Result>): Task<Result> {
    const driver = this.gpu?.driver;
    try {
      const result = yield* task;
      if (driver?.fault) throw driver.fault;
      return result;
    } catch (error) {
      throw driver?.fault ?? error;
    } finally {
      const driverCalls = driver?.takeCalls();
      if (driverCalls && this.latest) this.latest = { ...this.latest, driverCalls };
    }
  }

  private *carryOut(op: AllocatorOp): Task<boolean | void> {
    if (op.op === "allocate") return yield* this.allocate(op);
    if (op.op === "reserve") return yield* this.reserve(op);
    if (op.op === "free") yield* this.free(op);
    else if (op.op === "use") yield* this.use(op);
    else if (op.op === "retain") yield* this.retain(op);
    else if (op.op === "trim") yield* this.adapter.tell("trim");
    else if (op.op === "sync") this.gpu!.streams.sync(op.stream);
    else if (op.op === "complete") this.gpu!.streams.complete(op.stream, op.count);
    else this.gpu!.segments!.refusals = op.count;
  }

  private requestOf({ stream = 0, align = this.contract.align }: Partial<AllocatorRequest>): AllocatorRequest {
    return { stream, align };
  }

  private *allocate(op: OpOf<"allocate">): Task<boolean> {
    const request = this.requestOf(op);
    const handle = yield* this.adapter.allocate(op.bytes, request);
    const offset = isRefusal(handle) ? null : yield* this.adapter.offsetOf(op.id, handle);
    this.latest = { ...op, offset };
    if (offset === null) this.checkRefused([op.bytes]);
    else yield* this.accept(op.id, handle, offset, op.bytes, request);
    return offset !== null;
  }

  private *reserve(op: OpOf<"reserve">): Task<boolean> {
    const { ids, bytes } = op;
    const request = this.requestOf(op);
    const answer = yield* this.adapter.reserve(bytes, request);
    if (isRefusal(answer)) {
      this.latest = { ...op, offsets: null };
      this.checkRefused(bytes);
      return false;
    }
    const handles = Array.from(answer as ArrayLike<unknown>).filter((each) => !isRefusal(each));
    if (handles.length !== ids.length) {
      const answered = `A batch of ${ids.length} was answered with ${count(handles.length, "block")}`;
      throw new Violation("atomic-batch", `${answered}. It must get all of them, or null.`);
    }
    const offsets: number[] = [];
    for (const [at, id] of ids.entries()) offsets.push(yield* this.adapter.offsetOf(id, handles[at]));
    this.latest = { ...op, offsets };
    for (const [at, id] of ids.entries()) yield* this.accept(id, handles[at], offsets[at], bytes[at], request);
    return true;
  }

  private *free({ id, stream }: OpOf<"free">): Task<void> {
    const lease = this.leases.get(id)!;
    const request = { stream: stream ?? lease.stream, align: lease.align };
    // End the block before calling `free`, since the allocator may release the block's segment in that call.
    if (--lease.holders === 0) {
      this.gpu?.release(lease, request.stream);
      this.leases.delete(id);
      this.heap.remove(lease.block);
      this.requestedBytes -= lease.requestedBytes;
    }
    yield* this.adapter.free(id, lease.handle, lease.requestedBytes, request);
  }

  private *use({ id, stream }: OpOf<"use">): Task<void> {
    const lease = this.leases.get(id)!;
    const tells = this.traits.recordStream && this.gpu!.isNewReader(lease, stream);
    if (tells) yield* this.adapter.recordStream(id, lease.handle, stream);
    this.gpu!.read(lease, stream);
  }

  private *retain({ id }: OpOf<"retain">): Task<void> {
    const lease = this.leases.get(id)!;
    lease.holders++;
    yield* this.adapter.retain(id, lease.handle);
  }

  private *accept(id: string, handle: unknown, offset: number, bytes: number, request: AllocatorRequest): Task<void> {
    const { align, policy } = this.contract;
    const roundedBytes = roundUp(bytes, align);
    const size = yield* this.adapter.sizeOf(id, handle);
    // A segment may be exactly the requested size, so the block's rounding stops at the end of the segment.
    const segment = this.traits.segments ? this.heap.segmentAround({ offset, bytes: Math.max(bytes, 1) }) : undefined;
    const takenBytes = segment ? Math.min(roundedBytes, endOf(segment) - offset) : roundedBytes;
    const block = { id, offset, bytes: Math.max(takenBytes, size ?? 0) };
    checkBlock(this.heap, block, { bytes, size, align: request.align, inSegments: this.traits.segments });
    if (policy) checkPlacement(policy, this.heap, roundedBytes, block);

    const lease = { handle, requestedBytes: bytes, block, stream: request.stream, align: request.align, holders: 1 };
    this.heap.add(block);
    this.leases.set(id, lease);
    this.requestedBytes += bytes;
    this.gpu?.write(lease);
  }

  private checkRefused(sizes: readonly number[]): void {
    const { align, policy } = this.contract;
    if (!policy) return;
    const rounded = sizes.map((bytes) => roundUp(bytes, align));
    checkRefusal(policy, this.heap, rounded);
  }

  private *audit(afterRefusedBatch: boolean): Task<void> {
    if (!this.traits.statistics || this.placementOnly) return;
    const statistics = yield* this.watching(this.adapter.tell("statistics"));
    this.auditor.audit(statistics, this.requestedBytes, afterRefusedBatch);
    if (this.leases.size === 0 && this.contract.recovery && !this.holdsBlocksBack) this.auditor.checkAsNew();
  }
}
