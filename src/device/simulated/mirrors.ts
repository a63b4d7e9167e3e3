import { type Op, specOf } from "../../core/plan/op-table.js";
import {
  type Block,
  type Command,
  type Memory,
  type Region,
  type Span,
  type Stream,
  workAwaitedBy,
} from "../../core/simulator/index.js";
import type { Session, Watcher } from "../session/session.js";
import { Mirror } from "./mirror.js";
import { type PendingRange, PendingRanges, type Touch, unionOf } from "./pending-ranges.js";

/** A few small pending ranges cost little to compare at every use, and a race is then reported nearer to its cause. */
const GLANCE = { ranges: 8, bytesEach: 1024 };

const everything = (): boolean => true;
const isWrite = (touch: Touch): boolean => touch.isWrite;

/** The op that is being applied. It was queued if its stream's tick has moved past `tickBefore`. */
interface Underway {
  readonly touches: readonly Touch[];
  readonly stream: Stream | undefined;
  readonly tickBefore: number;
  readonly waits: boolean;
}

/**
 * Keeps the caller's own arrays and the simulator in step, as zero-copy memory is on a GPU, and looks only at the bytes
 * that ops touch. A change by the caller becomes a `write` before an op touches those bytes, and before the wait that
 * ends the work on them, which is the last chance to see a race. The device's writes appear after that wait.
 */
export class Mirrors implements Watcher {
  /** Counts the ops before which arrays were compared, so that a scope can tell whether any came during it. */
  looks = 0;
  private readonly byMemory = new Map<Memory, Mirror>();
  private readonly pending = new PendingRanges();
  private latest: PendingRange[] = [];
  /** Cached for each graph, since most of a graph's buffers may not be arrays at all. */
  private readonly touchesOfGraphs = new WeakMap<object, readonly Touch[]>();
  private underway: Underway | undefined = undefined;
  private isAbsorbing = false;

  constructor(private readonly session: Session) {}

  add(block: Block, array: Uint8Array): void {
    this.byMemory.set(block.memory, new Mirror(this.session, block, array));
  }

  delete({ memory }: Block): void {
    this.byMemory.delete(memory);
  }

  before(op: Op, targets: readonly Span[]): void {
    if (this.isAbsorbing) return;
    // An op that threw had no `after`, and its work still counts as queued.
    this.after();
    const mayWait = specOf(op.op).mayBlock && !this.pending.isEmpty;
    const used = targets.filter(({ memory }) => this.byMemory.has(memory));
    if (used.length === 0 && !mayWait && op.op !== "launch") return;
    this.looks++;
    const { session } = this;
    const command = session.preview(op, targets);
    const touches = command ? this.touchesOf(command) : [];
    // Closing waits for everything even in a capture, where no `sync` would run.
    const isAwaited = command ? workAwaitedBy(session.state, command) : op.op === "sync" ? everything : undefined;
    const glanced = this.glance().filter(
      ({ memory }) => mayWait || op.op === "launch" || used.some((span) => span.memory === memory),
    );
    this.absorb([...touches, ...glanced, ...(isAwaited ? this.pending.filter(isAwaited) : [])]);
    if (!command || session.state.captureOn(command.stream)) return;
    const { stream } = command;
    this.underway = { touches, stream, tickBefore: stream?.timeline.tick ?? 0, waits: isAwaited !== undefined };
  }

  after(): void {
    const { underway, pending, session } = this;
    if (session.closed) return this.show(pending.remove(everything).filter(isWrite));
    if (!underway) return;
    this.underway = undefined;
    const { touches, stream, tickBefore, waits } = underway;
    if (!stream) this.show(touches.filter(isWrite));
    else if (stream.timeline.tick > tickBefore) for (const touch of touches) this.notePending(touch, stream);
    if (waits) this.show(pending.remove((work) => session.state.order.host.hasFinished(work)).filter(isWrite));
  }

  show(regions: readonly Region[]): void {
    for (const region of unionOf(regions)) this.byMemory.get(region.memory)?.show(region);
  }

  absorb(regions: readonly Region[]): void {
    this.isAbsorbing = true;
    try {
      for (const region of unionOf(regions))
        this.byMemory.get(region.memory)?.absorb(region, () => this.ignorePendingOn(region.memory));
    } finally {
      this.isAbsorbing = false;
    }
  }

  /** After one race in an array, ignores the other changes under pending work: they would only repeat the finding. */
  private ignorePendingOn(memory: Memory): void {
    const ranges = this.pending.filter(everything).filter((range) => range.memory === memory);
    for (const range of unionOf(ranges)) this.byMemory.get(memory)!.ignore(range);
  }

  private touchesOf(command: Command): readonly Touch[] {
    // A block or free changes no byte, but earlier changes must be absorbed first, or they would count for a new block.
    if (command.kind === "block") return this.touchesAmong([command.subject], []);
    if (command.kind === "free") return this.touchesAmong(command.writes, []);
    if (command.kind !== "launch") return this.touchesAmong(command.reads, command.writes);
    const { launches } = command.subject;
    const touches = this.touchesOfGraphs.get(launches) ?? this.touchesAmong(command.reads, command.writes);
    this.touchesOfGraphs.set(launches, touches);
    return touches;
  }

  private touchesAmong(reads: readonly Span[], writes: readonly Span[]): Touch[] {
    const touches: Touch[] = [];
    for (const spans of [reads, writes]) {
      for (const { memory, offset, bytes } of spans)
        if (bytes > 0 && this.byMemory.has(memory)) touches.push({ memory, offset, bytes, isWrite: spans === writes });
    }
    return touches;
  }

  private notePending({ memory, offset, bytes, isWrite }: Touch, { timeline: { slot, tick } }: Stream): void {
    const range = { memory, offset, bytes, isWrite, slot, tick };
    this.pending.add(range);
    if (bytes <= GLANCE.bytesEach && this.latest.push(range) > GLANCE.ranges) this.latest.shift();
  }

  private glance(): readonly PendingRange[] {
    const { host } = this.session.state.order;
    return (this.latest = this.latest.filter((range) => !host.hasFinished(range)));
  }
}
