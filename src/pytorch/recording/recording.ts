import { aboutToUseHeap } from "../../core/support/heap-use.js";
import { type AllocatorSettings, defaultSettings } from "../model/settings.js";
import type { DeviceTrace, Snapshot, TraceEvents } from "../snapshot.js";
import type { Span } from "../spans.js";
import { indexActions } from "./actions.js";
import { nameDeletedPools } from "./deleted-pools.js";
import { type FirstBlock, firstBlocks } from "./first-blocks.js";
import { type InferredLimit, inferLimit } from "./limit.js";
import { readRequests, type Requests } from "./requests.js";
import { readSegments } from "./segments.js";
import { type Dealings, walkRecording } from "./walk.js";

/** The objects that a replay and its report make for each. */
const [DRIVER_EVENT_BYTES, LIVE_BLOCK_BYTES] = [768, 384];

/** One device's history, turned into what a replay needs. */
export interface Recording extends Dealings {
  readonly events: TraceEvents;
  readonly settings: AllocatorSettings;
  readonly requests: Requests;
  /** By the event that they start at. */
  readonly spans: readonly Span[];
  readonly firstBlocks: readonly FirstBlock[];
  readonly firstReservedBytes: number;
  readonly limit: InferredLimit;
}

export function readRecording(snapshot: Snapshot, trace: DeviceTrace): Recording {
  const { events } = trace;
  const stated = snapshot.settings ?? defaultSettings();
  const index = indexActions(events.action);
  aboutToUseHeap(DRIVER_EVENT_BYTES * index.driverEvents.length);
  const spans = readSegments(trace, index.driverEvents, stated);
  // Older files have no settings, and where expandable segments are not supported PyTorch ignores the setting.
  const settings = {
    ...stated,
    expandable: spans.length > 0 ? spans.some((span) => span.expandable) : stated.expandable,
  };
  nameDeletedPools(events, spans, snapshot.pools.length);
  const requests = readRequests(trace, index);
  aboutToUseHeap(LIVE_BLOCK_BYTES * requests.mostLive);
  const dealings = walkRecording(events, index.driverEvents, requests, spans, settings);
  return {
    ...dealings,
    events,
    settings,
    requests,
    spans,
    firstBlocks: firstBlocks(requests, spans, settings),
    firstReservedBytes: spans.reduce((total, span) => total + (span.startEvent < 0 ? span.bytes : 0), 0),
    limit: inferLimit(dealings, events, settings),
  };
}
