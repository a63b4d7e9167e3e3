import { eventName, type Judge, PROGRAM_EVENT, streamName } from "./judge.js";

/** A vector clock: for each stream, how many of its event records come before some point. */
type Clock = readonly number[];

interface EventRecord {
  readonly stream: number;
  readonly clock: Clock;
}

const latestOf = (one: Clock, other: Clock): Clock => one.map((records, at) => Math.max(records, other[at]));

/**
 * Tracks which events have completed. None completes until something forces it to, so each is as late as CUDA allows.
 * Every record and wait is also passed to the `Judge`.
 */
export class Streams {
  /** The latest record of each event. Events count from 1, so that none is falsy. */
  private readonly events = new Map<number, EventRecord>();
  private readonly clocks: Clock[];
  /** For each stream, the clock of each of its records. */
  private readonly records: Clock[][];
  private completed: Clock;

  /** With no judge, work takes no time: every event completes as it is recorded. */
  constructor(
    readonly count: number,
    private readonly judge: Judge | undefined,
  ) {
    this.completed = new Array<number>(count).fill(0);
    this.clocks = this.completed.map(() => this.completed);
    this.records = this.completed.map(() => []);
  }

  hasEvent(event: number): boolean {
    return this.events.has(event);
  }

  record(stream: number, event = this.events.size + 1): number {
    const clock = this.clocks[stream].with(stream, this.records[stream].length + 1);
    this.records[stream].push((this.clocks[stream] = clock));
    this.events.set(event, { stream, clock });
    if (this.judge) this.judge.apply({ op: "record", event: eventName(event), stream: streamName(stream) });
    else this.reach(clock);
    return event;
  }

  wait(stream: number, event: number): void {
    this.clocks[stream] = latestOf(this.clocks[stream], this.events.get(event)!.clock);
    this.judge?.apply({ op: "wait", event: eventName(event), stream: streamName(stream) });
  }

  /** The program's own wait, for all that is queued on the other stream so far. */
  waitForStream(stream: number, other: number): void {
    if (stream === other) return;
    this.clocks[stream] = latestOf(this.clocks[stream], this.clocks[other]);
    this.judge?.apply({ op: "record", event: PROGRAM_EVENT, stream: streamName(other) });
    this.judge?.apply({ op: "wait", event: PROGRAM_EVENT, stream: streamName(stream) });
  }

  /** An answer of "done" orders later work just as a wait by the host does. */
  query(event: number): boolean {
    const { stream, clock } = this.events.get(event)!;
    const isDone = this.completed[stream] >= clock[stream];
    if (isDone) this.syncEvent(event);
    return isDone;
  }

  syncEvent(event: number): void {
    this.reach(this.events.get(event)!.clock);
    this.judge?.apply({ op: "sync", event: eventName(event) });
  }

  /** With no stream, the host waits for all. */
  sync(stream?: number): void {
    for (const clock of stream === undefined ? this.clocks : [this.clocks[stream]]) this.reach(clock);
    this.judge?.apply(stream === undefined ? { op: "sync" } : { op: "sync", stream: streamName(stream) });
  }

  /** Completes the stream's oldest pending records, unknown to the host. */
  complete(stream: number, count: number): void {
    const records = this.records[stream];
    if (records.length > 0) this.reach(records[Math.min(this.completed[stream] + count, records.length) - 1]);
  }

  /** Marks a point as completed, along with everything that it waits for. */
  private reach(clock: Clock): void {
    this.completed = latestOf(this.completed, clock);
  }
}
