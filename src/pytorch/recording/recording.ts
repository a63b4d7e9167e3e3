import { aboutToUseHeap } from "../../core/support/index.js";
import type { FailedRequest } from "../history.js";
import { defaultSettings } from "../model/settings.js";
import { type DeviceTrace, type Snapshot, UNKNOWN_STREAM } from "../snapshot.js";
import { type Span, totalBytes } from "../spans.js";
import { nameDeletedPools } from "./deleted-pools.js";
import { type FirstBlock, firstBlocks } from "./first-blocks.js";
import { type InferredLimit, inferLimit } from "./limit.js";
import { settleOomPools } from "./oom-pools.js";
import { readPools, type RecordedPools } from "./pools.js";
import type { Context } from "./releases.js";
import { indexActions, readRequests } from "./requests.js";
import { readSegments } from "./segments.js";
import { type SkippedAction, skippedActions } from "./skipped.js";
import { type Dealings, walkRecording } from "./walk.js";

/** Estimates of the heap that a replay and its report use for each driver event, and for each live block. */
const [DRIVER_EVENT_BYTES, LIVE_BLOCK_BYTES] = [768, 384];

/** One device's history, turned into what a replay needs. */
export interface Recording extends Context, Dealings, RecordedPools {
  /** The memory held from the driver over time, sorted by start event. */
  readonly spans: readonly Span[];
  /** The spans that were already held before the first event, sorted by address. */
  readonly firstSpans: readonly Span[];
  readonly firstBlocks: readonly FirstBlock[];
  readonly firstReservedBytes: number;
  readonly limit: InferredLimit;
  readonly ooms: readonly FailedRequest[];
  /** The index of `UNKNOWN_STREAM` in `Snapshot.streams`, or -1. */
  readonly unknownStream: number;
  /** For each OOM whose pool is in doubt, the second candidate, keyed by the OOM's row in the requests. */
  readonly otherOomPools: ReadonlyMap<number, number>;
  readonly skipped: readonly SkippedAction[];
}

export function readRecording(snapshot: Snapshot, trace: DeviceTrace): Recording {
  const { events } = trace;
  const stated = snapshot.settings ?? defaultSettings();
  const index = indexActions(events.action);
  aboutToUseHeap(DRIVER_EVENT_BYTES * index.driverEvents.length);
  const held = readSegments(trace, index.driverEvents, stated);
  const { spans } = held;
  // Older files have no settings, and where expandable segments are not supported PyTorch ignores the setting.
  const settings = {
    ...stated,
    expandable: spans.length > 0 ? spans.some((span) => span.expandable) : stated.expandable,
  };
  nameDeletedPools(events, spans, snapshot.pools.length);
  const requests = readRequests(trace, index);
  aboutToUseHeap(LIVE_BLOCK_BYTES * requests.mostLive);
  const context = { events, settings, requests };
  const skipped = skippedActions(context, index.driverEvents, held);
  const dealings = walkRecording(context, index.driverEvents, spans);
  const firstSpans = spans.filter((span) => span.startEvent < 0);
  const oomEvents = dealings.releases.filter((release) => release.failed).map((release) => release.requestEvent);
  // An idle segment at an OOM is no evidence if the segments are inferred (a profiler's trace) or events are missing.
  const showsIdleSegments = !snapshot.fromProfiler && skipped.length === 0 && requests.lostFrees === 0;
  const otherOomPools = settleOomPools(context, dealings.releases, showsIdleSegments);
  return {
    ...context,
    ...dealings,
    ...readPools(snapshot, context, spans, oomEvents),
    otherOomPools,
    skipped,
    unknownStream: snapshot.streams.indexOf(UNKNOWN_STREAM),
    spans,
    firstSpans,
    // A profiler's trace gives each block's size, so there is no need to infer sizes from the segments.
    firstBlocks: firstBlocks(context, snapshot.fromProfiler ? [] : firstSpans),
    firstReservedBytes: totalBytes(firstSpans),
    limit: inferLimit(context, dealings),
    ooms: oomEvents.map((event) => ({ event, bytes: events.bytes[event], block: requests.ofEvent[event] })),
  };
}
