import { roundedBytes, segmentBytes } from "../model/sizes.js";
import { DEFAULT_POOL, TRACE_ACTION, UNKNOWN_POOL } from "../snapshot.js";
import { type AddressRange, RangeSet, type Span } from "../spans.js";
import { type Context, describeRelease, endOfReleases, type Release, requestAfter } from "./releases.js";
import { isGrowth, isRelease } from "./segments.js";

/** What the driver granted and took back. */
export interface Dealings {
  readonly releases: readonly Release[];
  readonly peakReservedBytes: number;
  /** The lowest memory fraction, in bytes, that would have allowed every segment that was granted. */
  readonly grantedBytes: number;
  /** The most reserved bytes at which the allocator grew without garbage-collecting its idle large segments. */
  readonly uncollectedBytes: number;
}

interface Held extends AddressRange {
  readonly span: Span;
  liveBlocks: number;
}

/**
 * The size that PyTorch checked against its memory fraction before this driver call. For mapped pages it is the size of
 * the segment that the request would have needed, not the size of the pages.
 */
function wantedAt({ events, settings }: Context, event: number): number {
  if (events.action[event] === TRACE_ACTION.segment_alloc) return events.bytes[event];
  const request = requestAfter(events, event);
  return request < 0 ? 0 : segmentBytes(roundedBytes(events.bytes[request], settings), settings);
}

/** Goes through the recorded segments and blocks together. It also gives each request the pool of its segment. */
export function walkRecording(context: Context, driverEvents: readonly number[], spans: readonly Span[]): Dealings {
  const { events, requests, settings } = context;
  const eventCount = events.action.length;
  const held = new RangeSet<Held>();
  const byEnd = spans.filter((span) => span.endEvent < eventCount).sort((one, other) => one.endEvent - other.endEvent);
  const releases: Release[] = [];
  const hasPrivatePools = spans.some((span) => span.pool > DEFAULT_POOL);
  const hasOom = driverEvents.some((event) => events.action[event] === TRACE_ACTION.oom);
  // Blocks need to be matched to segments only if there are releases, OOMs, or pools to tell apart.
  const followsBlocks = byEnd.length > 0 || hasOom || hasPrivatePools || events.pool[0] !== UNKNOWN_POOL;
  const endsKeptBlock = new Uint8Array(eventCount + 1);
  let [reached, nextRow] = [0, 0];
  const idle = { small: 0, large: 0 };
  let [started, ended, reservedBytes, peakReservedBytes, uncollectedBytes] = [0, 0, 0, 0, 0];

  /** Counts the segments that `empty_cache()` would release. */
  function countIdle({ span, liveBlocks }: Held, change: number): void {
    const releasable = span.pool === DEFAULT_POOL && !span.expandable;
    if (releasable && liveBlocks === 0) idle[span.small ? "small" : "large"] += change;
  }
  function useSegment(id: number, change: number): void {
    const segment = held.find(requests.address[id]);
    if (!segment) return;
    if (requests.pool[id] === UNKNOWN_POOL) requests.pool[id] = segment.span.pool;
    countIdle(segment, -1);
    segment.liveBlocks += change;
    countIdle(segment, 1);
  }
  function keepBlock(id: number): void {
    useSegment(id, 1);
    endsKeptBlock[requests.endEvent[id]] = 1;
  }
  /** Advances to a driver event. A block that is both allocated and freed on the way is only given its pool. */
  function goTo(event: number): void {
    if (!followsBlocks) return;
    const { ofEvent, startEvent, endEvent } = requests;
    const from = reached;
    let id = nextRow;
    for (; id < startEvent.length && startEvent[id] < event; id++) {
      if (startEvent[id] < from) continue;
      if (endEvent[id] >= event) keepBlock(id);
      else if (hasPrivatePools && requests.pool[id] === UNKNOWN_POOL) {
        requests.pool[id] = held.find(requests.address[id])?.span.pool ?? UNKNOWN_POOL;
      }
    }
    const ends = endsKeptBlock.subarray(from, event);
    for (let at = ends.indexOf(1); at >= 0; at = ends.indexOf(1, at + 1)) {
      if (endEvent[ofEvent[from + at]] === from + at) useSegment(ofEvent[from + at], -1);
    }
    nextRow = id;
    reached = event;
  }
  function startSpans(event: number): void {
    for (; started < spans.length && spans[started].startEvent <= event; started++) {
      const span = spans[started];
      if (span.pool === UNKNOWN_POOL) span.pool = DEFAULT_POOL;
      const segment = { address: span.address, bytes: span.bytes, span, liveBlocks: 0 };
      held.add(segment);
      countIdle(segment, 1);
      peakReservedBytes = Math.max(peakReservedBytes, (reservedBytes += span.bytes));
    }
  }
  function endSpans(event: number): void {
    for (; ended < byEnd.length && byEnd[ended].endEvent <= event; ended++) {
      for (const segment of held.cut(byEnd[ended].address, byEnd[ended].bytes)) countIdle(segment, -1);
      reservedBytes -= byEnd[ended].bytes;
    }
  }

  startSpans(-1);
  // With expandable segments, the last page mapped before the trace may have taken the total past the memory fraction.
  let grantedBytes = reservedBytes - (settings.expandable ? settings.largeSegmentBytes : 0);
  for (const id of requests.first) keepBlock(id);
  let run = { event: -1, nextEvent: -1, endedBefore: 0 };
  let isRunOpen = false;

  function closeRunBy(event: number): void {
    if (!isRunOpen || event < run.nextEvent) return;
    isRunOpen = false;
    goTo(run.nextEvent);
    const facts = { ...run, spans: byEnd.slice(run.endedBefore, ended), reservedAfterBytes: reservedBytes };
    releases.push(describeRelease(context, { ...facts, complete: idle.small + idle.large === 0 }));
  }

  for (const event of [...driverEvents, eventCount]) {
    const action = event < eventCount ? events.action[event] : TRACE_ACTION.other;
    closeRunBy(event);
    goTo(event);
    reached++;
    if (event > run.nextEvent && (isRelease(action) || action === TRACE_ACTION.oom)) {
      run = { event, nextEvent: endOfReleases(events, event), endedBefore: ended };
      isRunOpen = true;
      closeRunBy(event);
    }
    if (isRelease(action)) {
      endSpans(event);
    } else if (isGrowth(action)) {
      if (!isGrowth(events.action[event - 1])) {
        grantedBytes = Math.max(grantedBytes, reservedBytes + wantedAt(context, event));
        if (followsBlocks && idle.large > 0) uncollectedBytes = Math.max(uncollectedBytes, reservedBytes);
      }
      endSpans(event);
      startSpans(event);
    }
  }
  const { pool } = requests;
  if (!followsBlocks) pool.fill(DEFAULT_POOL);
  for (let id = pool.indexOf(UNKNOWN_POOL); id >= 0; id = pool.indexOf(UNKNOWN_POOL, id + 1)) pool[id] = DEFAULT_POOL;
  return { releases, peakReservedBytes, grantedBytes, uncollectedBytes };
}
