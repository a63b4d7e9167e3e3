// When a Device runs its callbacks. JavaScript cannot run on the driver's thread, and a stream that waited for this thread
// would hang whenever this thread waited for it. So each callback has an event, and runs when that fires, when the host
// has waited past it, or just before work is queued that needs its buffers.
import { type Op, streamOf } from "../../core/plan/op-table.js";
import { type Accesses, isDeviceOnly, isLegacy, type RecordedEvent, type Span } from "../../core/simulator/index.js";
import { entryOf } from "../../core/support/index.js";
import type { Session, Watcher } from "../session/session.js";
import { SpanIndex } from "./span-index.js";

export interface Callback extends Accesses {
  readonly record: RecordedEvent;
  /** Never throws: a failure rejects the callback's promise. */
  run(): void;
}

/**
 * Ops that need no driver call, so a callback may make them. `callsDriver` also allows host accesses to host-visible
 * memory, and frees of leases and blocks.
 */
const BOOKKEEPING: ReadonlySet<string> = new Set(["reserve", "block", "view", "stamp", "check"]);

const QUEUES_WORK: ReadonlySet<string> = new Set(["fill", "copy", "call", "callback"]);

const hasBuffers = ({ reads, writes }: Callback): boolean => reads.length + writes.length > 0;

function callsDriver(op: Op, [target]: readonly Span[]): boolean {
  if (op.op === "read" || op.op === "write") return isDeviceOnly(target.memory.kind);
  if (op.op === "free") return target.block.created.op.op === "alloc" || target.block.created.op.op === "arena";
  if (op.op === "destroy") return (op.scope ?? op.stamp) === undefined;
  return !BOOKKEEPING.has(op.op) && !(op.op === "call" && op.verdict);
}

export class CallbackQueue implements Watcher {
  /** The pending callbacks of each stream, in order, keyed by the stream's slot. */
  private readonly lanes = new Map<number, Set<Callback>>();
  private readonly byBytes = { reads: new SpanIndex<Callback>(), writes: new SpanIndex<Callback>() };
  private phase: "idle" | "own ops" | "function" = "idle";

  constructor(private readonly session: Session) {}

  add(callback: Callback): void {
    entryOf(this.lanes, callback.record.moment!.slot, () => new Set()).add(callback);
    this.index("add", callback);
    this.session.watchers.add(this);
  }

  has(callback: Callback): boolean {
    return !this.session.closed && this.lanes.get(callback.record.moment!.slot)?.has(callback) === true;
  }

  /** Waits for these callbacks' events, then runs every callback whose event the host has waited past, oldest first. */
  finish(callbacks: Iterable<Callback> = this.all()): void {
    if (this.phase !== "idle") return;
    this.phase = "own ops";
    try {
      this.session.log.apart(() => {
        for (const { record } of callbacks) this.session.apply({ op: "sync", event: record.event.name });
        for (let next; !this.session.closed && (next = this.takeFinished());) next.run();
      });
    } finally {
      this.phase = "idle";
      if (this.lanes.size === 0) this.session.watchers.delete(this);
    }
  }

  /** Runs the user's callback function. Meanwhile, any op that needs the driver is a finding. */
  guarding<Result>(body: () => Result): Result {
    this.phase = "function";
    try {
      return body();
    } finally {
      this.phase = "own ops";
    }
  }

  before(op: Op, targets: readonly Span[]): void {
    if (this.phase === "function" && callsDriver(op, targets)) {
      const because = "a callback uses the Device, and CUDA allows no call of its own there";
      const instead = "Do it after awaiting the callback's promise. A callback may free leases and blocks.";
      this.session.apply({ op: "call", name: op.op, verdict: "call-in-callback", because, instead });
    }
    if (this.phase === "idle" && !this.session.capturing) this.finish(this.neededBy(op, targets));
  }

  /**
   * Runs the callbacks that are due. Not after a `write`, whose caller still has to save its bytes under the latest
   * line of the plan; `before` runs the callbacks that an upload waits for.
   */
  after({ op }: Op): void {
    if (op !== "write" && !this.session.capturing) this.finish([]);
  }

  private all(): Callback[] {
    return [...this.lanes.values()].flatMap((lane) => [...lane]);
  }

  private neededBy(op: Op, targets: readonly Span[]): Callback[] {
    const isOrdered = (callback: Callback): boolean => this.comesAfter(streamOf(op), callback);
    if (op.op === "write" && callsDriver(op, targets)) return this.all().filter(isOrdered);
    if (this.byBytes.reads.isEmpty && this.byBytes.writes.isEmpty) return [];
    // Waiting is illegal during a capture, so callbacks with buffers must run before one begins.
    if (op.op === "capture") return this.all().filter(hasBuffers);
    if (op.op === "free") return this.rivalsOf({ reads: [], writes: targets });
    if (op.op === "launch")
      return this.rivalsOf(this.session.state.graphs.get(op.graph).launches.accesses).filter(isOrdered);
    const accesses = QUEUES_WORK.has(op.op) ? this.session.preview(op, targets) : undefined;
    return accesses ? this.rivalsOf(accesses).filter(isOrdered) : [];
  }

  private rivalsOf({ reads, writes }: Accesses): Callback[] {
    const { reads: readers, writes: writers } = this.byBytes;
    const ofWrites = writes.flatMap((span) => [...readers.over(span), ...writers.over(span)]);
    return ofWrites.concat(reads.flatMap((span) => [...writers.over(span)]));
  }

  private index(change: "add" | "delete", callback: Callback): void {
    for (const list of ["reads", "writes"] as const)
      for (const span of callback[list]) this.byBytes[list][change](span, callback);
  }

  /**
   * Whether new work on the named stream is ordered after the callback. If not, the two may race, and running the
   * callback early would hide that.
   */
  private comesAfter(name: string, { record: { moment } }: Callback): boolean {
    const { streams } = this.session.state;
    const stream = streams.get(name);
    if (stream.timeline.follows(moment!)) return true;
    const tied = stream.blocking ? [...streams.values()].filter(({ blocking }) => blocking) : [];
    return tied.some((other) => (isLegacy(stream) || isLegacy(other)) && other.timeline.follows(moment!));
  }

  /** Removes and returns the oldest callback whose event the host has waited for. */
  private takeFinished(): Callback | undefined {
    let oldest: Callback | undefined;
    for (const [first] of this.lanes.values()) {
      const isOlder = !oldest || first.record.recorded.line < oldest.record.recorded.line;
      if (isOlder && this.session.state.order.host.hasFinished(first.record.moment!)) oldest = first;
    }
    if (!oldest) return undefined;
    const { slot } = oldest.record.moment!;
    const lane = this.lanes.get(slot)!;
    if (lane.delete(oldest) && lane.size === 0) this.lanes.delete(slot);
    this.index("delete", oldest);
    return oldest;
  }
}
