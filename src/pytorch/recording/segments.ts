import { MIB } from "../../core/support/index.js";
import type { AllocatorSettings } from "../model/settings.js";
import { SMALL_BLOCK_BYTES, SMALL_SEGMENT_BYTES } from "../model/sizes.js";
import { type DeviceTrace, TRACE_ACTION, type TraceEvents } from "../snapshot.js";
import { RangeSet, type Span } from "../spans.js";

/**
 * Mapped ranges this close lie in one expandable segment, since each reserves more addresses than the device has bytes.
 */
const SAME_SEGMENT_BYTES = 512 * MIB;

export function isGrowth(action: number): boolean {
  return action === TRACE_ACTION.segment_alloc || action === TRACE_ACTION.segment_map;
}

export function isRelease(action: number): boolean {
  return action === TRACE_ACTION.segment_free || action === TRACE_ACTION.segment_unmap;
}

/** The span that a driver event names. Mapped pages get their size class (small or large) from the next request. */
function spanOf(events: TraceEvents, event: number, settings: AllocatorSettings): Span {
  const [action, bytes] = [events.action[event], events.bytes[event]];
  const expandable = action === TRACE_ACTION.segment_map || action === TRACE_ACTION.segment_unmap;
  let small = expandable ? bytes % settings.largeSegmentBytes !== 0 : bytes === SMALL_SEGMENT_BYTES;
  if (action === TRACE_ACTION.segment_map && events.action[event + 1] === TRACE_ACTION.alloc) {
    small = events.bytes[event + 1] <= SMALL_BLOCK_BYTES;
  }
  const [address, stream, pool] = [events.address[event], events.stream[event], events.pool[event]];
  return { address, bytes, startEvent: event, endEvent: event, stream, pool, small, expandable };
}

/**
 * Pages that were mapped before the history and unmapped during it have no request to show their size class (small or
 * large). They take the class of the nearest pages on the same stream.
 */
function classifyByNeighbours(spans: Span[], eventCount: number): void {
  const mapped = spans.filter((span) => span.expandable).sort((one, other) => one.address - other.address);
  const guessed = new Set(mapped.filter((span) => span.startEvent < 0 && span.endEvent < eventCount));
  for (const order of [mapped, mapped.toReversed()]) {
    let known: Span | undefined;
    for (const span of order) {
      if (guessed.has(span)) {
        if (known?.stream !== span.stream) continue;
        const gap = Math.max(span.address - known.address - known.bytes, known.address - span.address - span.bytes);
        if (gap > SAME_SEGMENT_BYTES) continue;
        span.small = known.small;
        guessed.delete(span);
      }
      known = span;
    }
  }
}

export interface HeldMemory {
  /** Sorted by start event. */
  readonly spans: Span[];
  /** How many spans were released with no event: their addresses were reused, or the final state lacks them. */
  readonly lostReleases: number;
}

/** The memory held from the driver, over time. Memory that no event allocates is taken to predate the history. */
export function readSegments(
  { events, segments }: DeviceTrace,
  driverEvents: readonly number[],
  settings: AllocatorSettings,
): HeldMemory {
  const eventCount = events.action.length;
  const live = new RangeSet<Span>();
  const first = new RangeSet<Span>();
  const ended: Span[] = [];
  const displaced: Span[] = [];

  function end(whole: Span, isFinal: boolean): void {
    let from = whole.address;
    const addFirst = (to: number): void => {
      if (to <= from || first.find(from, to - from)) return;
      first.add({ ...whole, address: from, bytes: to - from, startEvent: -1 });
    };
    for (const piece of live.cut(whole.address, whole.bytes)) {
      addFirst(piece.address);
      from = piece.address + piece.bytes;
      piece.endEvent = whole.endEvent;
      if (isFinal) [piece.pool, piece.small] = [whole.pool, whole.small];
      ended.push(piece);
    }
    addFirst(whole.address + whole.bytes);
  }

  for (const event of driverEvents) {
    const action = events.action[event];
    if (action === TRACE_ACTION.oom || events.bytes[event] === 0) continue;
    const span = spanOf(events, event, settings);
    if (isRelease(action)) {
      end(span, false);
      continue;
    }
    for (const piece of live.cut(span.address, span.bytes)) displaced.push({ ...piece, endEvent: event });
    span.endEvent = eventCount;
    live.add(span);
  }
  // Go from the highest address down, so that each cut removes the last element of the set and shifts no others.
  for (const { address, bytes, stream, pool, small, expandable } of segments.toReversed()) {
    if (bytes > 0) end({ address, bytes, startEvent: -1, endEvent: eventCount, stream, pool, small, expandable }, true);
  }

  const spans = [...first.ranges, ...ended, ...displaced, ...live.ranges];
  classifyByNeighbours(spans, eventCount);
  spans.sort((one, other) => one.startEvent - other.startEvent || one.address - other.address);
  return { spans, lostReleases: displaced.length + live.ranges.length };
}
