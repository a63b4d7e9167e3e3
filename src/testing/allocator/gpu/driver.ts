import type { AllocatorDriver } from "../../../core/allocators/allocator.js";
import { count, describeValue } from "../../../core/support/index.js";
import { placeOf, spanOf } from "../heap/extent.js";
import type { HeapModel } from "../heap/heap-model.js";
import { type AllocatorCheck, Violation } from "../types.js";
import { eventName, streamName } from "./judge.js";
import type { Segments } from "./segments.js";
import type { Streams } from "./streams.js";

/** All work ends some time, so an allocator that polls an event this often within one call sees it complete. */
const POLLS_UNTIL_DONE = 100;
/** Past either of these within one call, the allocator is taken to loop for ever. */
const MOST_REFUSED_SEGMENTS = 1000;
const MOST_CALLS = 2_000_000;
const MOST_LISTED_CALLS = 8;

/** The driver that an allocator is given. It checks each call, and notes it for the report. */
export class CheckedDriver implements AllocatorDriver {
  /** The first bad call. It is thrown too, but the allocator might catch that. */
  fault: Violation | undefined;
  private listed: string[] = [];
  private calls = 0;
  private refusedSegments = 0;
  private readonly polls = new Map<number, number>();

  constructor(
    private readonly heap: HeapModel,
    private readonly streams: Streams,
    private readonly segments: Segments | undefined,
  ) {}

  /** Returns the calls made since the last `takeCalls`, if any, and resets the limits for the next allocator call. */
  takeCalls(): string[] | undefined {
    const { listed, calls } = this;
    if (calls === 0) return undefined;
    if (calls > listed.length) listed.push(`and ${count(calls - listed.length, "more call")}`);
    [this.listed, this.calls, this.refusedSegments] = [[], 0, 0];
    this.polls.clear();
    return listed;
  }

  record(stream: number, event?: number): number {
    this.checkStream("record", stream);
    if (event !== undefined) this.checkEvent("record", event);
    const recorded = this.streams.record(stream, event);
    this.note(() => `record(${streamName(stream)}) → ${eventName(recorded)}`);
    return recorded;
  }

  wait(stream: number, event: number): void {
    this.checkStream("wait", stream);
    this.checkEvent("wait", event);
    this.streams.wait(stream, event);
    this.note(() => `wait(${streamName(stream)}, ${eventName(event)})`);
  }

  query(event: number): boolean {
    this.checkEvent("query", event);
    const polls = (this.polls.get(event) ?? 0) + 1;
    this.polls.set(event, polls);
    if (polls === POLLS_UNTIL_DONE) this.streams.syncEvent(event);
    const isDone = this.streams.query(event);
    this.note(() => `query(${eventName(event)}) → ${isDone ? "done" : "pending"}`);
    return isDone;
  }

  syncEvent(event: number): void {
    this.checkEvent("syncEvent", event);
    this.streams.syncEvent(event);
    this.note(() => `syncEvent(${eventName(event)})`);
  }

  syncStream(stream: number): void {
    this.checkStream("syncStream", stream);
    this.streams.sync(stream);
    this.note(() => `syncStream(${streamName(stream)})`);
  }

  syncDevice(): void {
    this.streams.sync();
    this.note(() => "syncDevice()");
  }

  allocateSegment(bytes: number): number | null {
    if (!this.segments) this.fail(`It asks for a segment, but does not say that it supports "segments".`);
    if (!Number.isSafeInteger(bytes) || bytes < 1) this.fail(`It asks for a segment of ${describeValue(bytes)} bytes.`);
    const address = this.segments.allocate(bytes);
    this.note(() => `allocateSegment(${bytes}) → ${address === null ? "refused" : placeOf(address)}`);
    if (address === null && ++this.refusedSegments > MOST_REFUSED_SEGMENTS) {
      this.fail(`It was refused ${count(MOST_REFUSED_SEGMENTS, "segment")} in one call, and asks on.`, "hang");
    }
    return address;
  }

  freeSegment(address: number): void {
    const place = Number.isSafeInteger(address) ? placeOf(address) : describeValue(address);
    this.note(() => `freeSegment(${place})`);
    const segment = this.segments?.at(address);
    if (!segment) this.fail(`It frees ${place}, which is not the start of a segment that it holds.`);
    const block = this.heap.overlapping(segment);
    if (block) this.fail(`It frees ${segment.id}, in which ${block.id} (${spanOf(block)}) is still live.`);
    this.segments!.free(segment);
  }

  private note(describe: () => string): void {
    if (++this.calls <= MOST_LISTED_CALLS) this.listed.push(describe());
    if (this.calls > MOST_CALLS) this.fail(`It made ${count(MOST_CALLS, "call")} of the driver in one call.`, "hang");
  }

  private checkStream(call: string, stream: number): void {
    if (Number.isInteger(stream) && stream >= 0 && stream < this.streams.count) return;
    this.fail(
      `It calls ${call} with the stream ${describeValue(stream)}, but they go from 0 to ${this.streams.count - 1}.`,
    );
  }

  private checkEvent(call: string, event: number): void {
    if (this.streams.hasEvent(event)) return;
    this.fail(`It calls ${call} with the event ${describeValue(event)}, which no record gave.`);
  }

  private fail(message: string, check: AllocatorCheck = "driver-call"): never {
    throw (this.fault ??= new Violation(check, message));
  }
}
