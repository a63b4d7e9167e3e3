import { aboutToUseHeap, LimitError } from "../../core/support/index.js";
import type { Pool, Segment } from "../model/blocks.js";
import type { Driver } from "../model/cache.js";
import { roundUp } from "../model/sizes.js";
import type { Recording } from "../recording/recording.js";
import { TRACE_ACTION } from "../snapshot.js";
import { RangeSet, type Span } from "../spans.js";

const TEBIBYTE = 2 ** 40;
const SPAN_BYTES = 192;

/** Stands in for CUDA's driver. It gives a segment its recorded address if it can, and logs each span's lifetime. */
export class ReplayDriver implements Driver {
  event = -1;
  /**
   * Whether the run has matched the recording so far. Only then may a new expandable segment take its recorded address:
   * it can grow without limit in the model, so in a different run it could overlap another segment.
   */
  onTrack = true;
  private readonly ended: Span[] = [];
  private readonly fixed = new RangeSet<Span>();
  private readonly expandable = new Map<Segment, RangeSet<Span>>();
  private readonly madeUpBases = new Map<Pool, number>();
  private readonly strideBytes: number;
  private lowestAddress = Infinity;
  private highestAddress = 0;

  constructor(private readonly recording: Recording) {
    for (const { address, bytes } of recording.spans) {
      this.lowestAddress = Math.min(this.lowestAddress, address);
      this.highestAddress = Math.max(this.highestAddress, address + bytes);
    }
    this.strideBytes = roundUp(8 * recording.peakReservedBytes + 1, TEBIBYTE);
    this.highestAddress = roundUp(this.highestAddress, TEBIBYTE);
    // Segments with no recorded address are placed downward, as the real driver mostly does, so leave room below.
    if (!(this.lowestAddress > 32 * TEBIBYTE && this.lowestAddress < Infinity)) {
      this.lowestAddress = this.highestAddress += 64 * TEBIBYTE;
    }
  }

  segmentAddress(bytes: number): number {
    const { events } = this.recording;
    const before = this.event - 1;
    const isRecorded = events.action[before] === TRACE_ACTION.segment_alloc && events.bytes[before] === bytes;
    if (isRecorded && !this.fixed.find(events.address[before], bytes)) return events.address[before];
    return (this.lowestAddress -= bytes);
  }

  expandableAddress(pool: Pool): number {
    const { events } = this.recording;
    if (this.onTrack && events.action[this.event - 1] === TRACE_ACTION.segment_map)
      return events.address[this.event - 1];
    if (!this.madeUpBases.has(pool)) this.madeUpBases.set(pool, (this.highestAddress += this.strideBytes));
    return this.madeUpBases.get(pool)!;
  }

  mapped(segment: Segment, address: number, bytes: number): void {
    // Past 2^53, neighbouring addresses round to the same number, and free lists would lose their order.
    if (Math.abs(address) + bytes > Number.MAX_SAFE_INTEGER) {
      throw new LimitError("The replay needs addresses past the limit of 2^53, since the trace's sizes are so large.");
    }
    const { stream, owner: pool, small } = segment.pool;
    const [startEvent, endEvent] = [this.event, this.recording.events.action.length];
    const expandable = segment.pageBytes > 0;
    aboutToUseHeap(SPAN_BYTES);
    this.spansOf(segment).add({ address, bytes, startEvent, endEvent, stream, pool, small, expandable });
  }

  unmapped(segment: Segment, address: number, bytes: number): void {
    for (const span of this.spansOf(segment).cut(address, bytes)) {
      span.endEvent = this.event;
      this.ended.push(span);
    }
  }

  spans(): Span[] {
    return [...this.ended, ...[this.fixed, ...this.expandable.values()].flatMap((set) => set.ranges)];
  }

  private spansOf(segment: Segment): RangeSet<Span> {
    if (segment.pageBytes === 0) return this.fixed;
    if (!this.expandable.has(segment)) this.expandable.set(segment, new RangeSet());
    return this.expandable.get(segment)!;
  }
}
