import type { AllocatorSettings } from "../model/settings.js";
import { mayServe, roundedBytes, segmentBytes, SMALL_BLOCK_BYTES } from "../model/sizes.js";
import { DEFAULT_POOL, NO_STACK, TRACE_ACTION, type TraceEvents } from "../snapshot.js";
import { type Span, totalBytes } from "../spans.js";
import type { Requests } from "./requests.js";
import { isGrowth, isRelease } from "./segments.js";

/**
 * A moment when segments went back to the driver, or a request failed. A trace does not say whether the program
 * emptied its cache or the allocator was making room, so this holds what tells them apart.
 */
export interface Release {
  /** The first event that gave memory back, or else the failure. */
  readonly event: number;
  /** The request that it may have made room for; -1 if the program certainly caused the release. */
  readonly requestEvent: number;
  readonly reservedBeforeBytes: number;
  readonly reservedAfterBytes: number;
  /** The segment that the request needed. */
  readonly wantedBytes: number;
  /** The pools that gave memory back. */
  readonly pools: readonly number[];
  /** Whether no idle segment of the default pool was kept, as after `empty_cache()`. */
  readonly complete: boolean;
  /** Whether it released only large, non-expandable segments, which are all that garbage collection can release. */
  readonly onlyLargeSegments: boolean;
  readonly failed: boolean;
  /** Whether the trace itself shows that the allocator, not the program, caused the release. */
  readonly forced: boolean;
  /** Blocks whose frees may have completed only because a retry waited for their streams. */
  readonly completed: readonly number[];
  /** Those that were certainly waiting. The others completed straight after they were freed. */
  readonly delayed: readonly number[];
}

const NO_COMPLETIONS = { completed: [], delayed: [] };

/** What every step of reading a recording works from. */
export interface Context {
  readonly events: TraceEvents;
  readonly requests: Requests;
  readonly settings: AllocatorSettings;
}

interface ReleaseFacts extends Pick<Release, "event" | "reservedAfterBytes" | "complete"> {
  /** The first event after those that gave memory back. */
  readonly nextEvent: number;
  readonly spans: readonly Span[];
}

/**
 * The event after a series of releases. Completed frees do not end the series, since a retry that follows garbage
 * collection puts some in the middle.
 */
export function endOfReleases({ action }: TraceEvents, event: number): number {
  let end = event;
  for (let at = event; isRelease(action[at]) || action[at] === TRACE_ACTION.free_completed; at++) {
    if (isRelease(action[at]) || action[at + 1] === TRACE_ACTION.oom) end = at + 1;
  }
  return end;
}

/** The `alloc` or `oom` event that the driver calls starting at this event were made for, or -1. */
export function requestAfter({ action }: TraceEvents, event: number): number {
  let at = event;
  while (isGrowth(action[at])) at++;
  return action[at] === TRACE_ACTION.oom || (action[at] === TRACE_ACTION.alloc && at > event) ? at : -1;
}

function completionsBefore({ events, requests }: Context, firstEvent: number, requestEvent: number) {
  const [completed, delayed]: number[][] = [[], []];
  for (let at = requestEvent - 1; at >= firstEvent || events.action[at] === TRACE_ACTION.free_completed; at--) {
    if (events.action[at] !== TRACE_ACTION.free_completed) continue;
    const id = requests.ofEvent[at];
    completed.push(id);
    if (requests.freedEvent[id] < at - 1) delayed.push(id);
  }
  return { completed, delayed };
}

/**
 * Tells from stacks whether the program or the allocator released these spans; undefined if the stacks do not show it.
 * A release made for a request carries that request's stack. A release with no stack of its own carries the stack that
 * allocated its segment, which proves nothing.
 */
function authorByStacks({ events, requests }: Context, spans: readonly Span[], requestEvent: number) {
  const requestStack = events.stack[requestEvent];
  const stackOf = (span: Span): number => events.stack[span.endEvent];
  const isBorrowed = (span: Span): boolean => span.startEvent < 0 || stackOf(span) === events.stack[span.startEvent];
  const own = spans.filter((span) => stackOf(span) !== NO_STACK && !isBorrowed(span));
  if (own.some((span) => stackOf(span) !== requestStack)) return "program";
  if (requestStack === NO_STACK || spans.some((span) => stackOf(span) !== requestStack)) return undefined;
  return own.length > 0 || requests.freesHaveStacks ? "allocator" : undefined;
}

export function describeRelease(context: Context, facts: ReleaseFacts): Release {
  const { events, settings } = context;
  const { event, nextEvent, spans, reservedAfterBytes, complete } = facts;
  let requestEvent = requestAfter(events, nextEvent);
  // With expandable segments and max_split_size_mb, a retry can serve a request without mapping any page: it unmaps
  // part of a free block that was too large for the request to use.
  const mayMapNothing = settings.expandable && settings.maxSplitBytes < Infinity;
  if (mayMapNothing && events.action[nextEvent] === TRACE_ACTION.alloc) {
    if (authorByStacks(context, spans, nextEvent) === "allocator") requestEvent = nextEvent;
  }
  const pools = [...new Set(spans.map((span) => span.pool))];
  const release = {
    event,
    requestEvent,
    reservedBeforeBytes: reservedAfterBytes + totalBytes(spans),
    reservedAfterBytes,
    pools,
    complete,
    onlyLargeSegments: spans.every((span) => !span.small && !span.expandable),
  };
  const failed = events.action[requestEvent] === TRACE_ACTION.oom;
  const author = requestEvent < 0 ? "program" : authorByStacks(context, spans, requestEvent);
  if (author === "program" && !failed) {
    return { ...release, requestEvent: -1, wantedBytes: 0, failed, forced: false, ...NO_COMPLETIONS };
  }

  const bytes = roundedBytes(events.bytes[requestEvent], settings);
  const isOwn = (span: Span): boolean => span.stream === events.stream[requestEvent];
  // Before it retries, the allocator may collect garbage or release oversize blocks. Neither waits for a stream.
  const mayBeNoRetry =
    !failed &&
    release.onlyLargeSegments &&
    !events.action.subarray(event, nextEvent).includes(TRACE_ACTION.free_completed) &&
    (settings.collectionThreshold > 0 || spans.every((span) => isOwn(span) && span.bytes >= settings.maxSplitBytes)) &&
    !spans.some(
      (span) =>
        isOwn(span) && bytes > SMALL_BLOCK_BYTES && span.bytes >= bytes && mayServe(span.bytes, bytes, settings),
    );
  // Garbage collection that releases every idle segment looks like `empty_cache()`. If it is enabled, assume it ran.
  const collects = settings.collectionThreshold > 0 && settings.memoryFraction !== undefined;
  return {
    ...release,
    wantedBytes: segmentBytes(bytes, settings),
    failed,
    forced:
      failed || author === "allocator" || (mayBeNoRetry && (collects || !complete) && pools.includes(DEFAULT_POOL)),
    ...(mayBeNoRetry ? NO_COMPLETIONS : completionsBefore(context, event, requestEvent)),
  };
}
