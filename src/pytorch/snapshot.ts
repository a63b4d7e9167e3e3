import { Action } from "../core/wasm/generated/snapshot.js";
import type { AllocatorSettings } from "./model/settings.js";
import type { VersionRange } from "./model/versions.js";
import type { Span } from "./spans.js";

/** The codes in `TraceEvents.action`. `other` is a marker, or an action that has no bearing on memory. */
export const TRACE_ACTION = Action;

export const NO_STACK = -1;
export const DEFAULT_POOL = 0;
export const UNKNOWN_POOL = -1;
/** A value in `Snapshot.streams`: the stream of memory that predates a profiler's trace and that no event touches. */
export const UNKNOWN_STREAM = -1;

/** In a profiler's trace, the `file` of the frames that are not Python's. A `node` is a function of the backward pass. */
export const PROFILED_FILE = {
  operator: "(operator)",
  node: "(backward)",
  annotation: "(annotation)",
  module: "(module)",
} as const;

/** One device's history, a column for each field. Addresses are exact, since the reader refuses any past 2^53. */
export interface TraceEvents {
  readonly action: Uint8Array;
  /** For an `oom`, the bytes that the device had free. */
  readonly address: Float64Array;
  readonly bytes: Float64Array;
  /** Indices into `Snapshot.streams`. */
  readonly stream: Uint16Array;
  /** For `stackFrames`; -1 where none was recorded. */
  readonly stack: Int32Array;
  /** Indices into `Snapshot.pools`; -1 where the file does not say. */
  readonly pool: Int16Array;
}

export interface SnapshotBlock {
  readonly address: number;
  readonly bytes: number;
  readonly requestedBytes: number;
  /** Freed by the program, but waiting for another stream. */
  readonly pending: boolean;
  readonly stack: number;
}

export interface SnapshotSegment extends Readonly<Omit<Span, "startEvent" | "endEvent">> {
  /** The blocks in use. */
  readonly blocks: readonly SnapshotBlock[];
}

/** A range that the program named, as `record_function` does. It covers events from `startEvent` up to `endEvent`. */
export interface Annotation {
  readonly name: string;
  readonly startEvent: number;
  readonly endEvent: number;
}

/** PyTorch's own counters, which a profiler's trace gives with each event. */
export interface ProfiledTotals {
  readonly peakAllocatedBytes: number;
  readonly peakReservedBytes: number;
  /** How often the allocated total changed with no event, as when a thread that was not profiled allocates. */
  readonly gaps: number;
}

export interface DeviceTrace {
  readonly device: number;
  readonly events: TraceEvents;
  /** The state after the last event. */
  readonly segments: readonly SnapshotSegment[];
  /** In the order in which they start. */
  readonly annotations?: readonly Annotation[];
  readonly totals?: ProfiledTotals;
}

export interface StackFrame {
  readonly file: string;
  readonly line: number;
  readonly name: string;
}

/** Stack i is `frameIds` from `starts[i]` up to `starts[i + 1]`, innermost first. */
export interface StackTable {
  readonly frames: readonly StackFrame[];
  readonly starts: Int32Array;
  readonly frameIds: Int32Array;
}

/** A PyTorch memory snapshot, as `readSnapshot` from `memtwin/formats` gives it. It is plain data. */
export interface Snapshot {
  /** The devices that have events or segments. */
  readonly devices: readonly DeviceTrace[];
  /** Older files do not record them. */
  readonly settings: AllocatorSettings | undefined;
  /** The environment variable that held the settings, as the file gives it. */
  readonly variable?: { readonly name: string | undefined; readonly value: string };
  /** CUDA stream handles. The first is 0, the default stream. */
  readonly streams: readonly number[];
  /** Pool ids as PyTorch prints them. The first is `(0, 0)`, the default pool. */
  readonly pools: readonly string[];
  readonly stacks: StackTable;
  /** The PyTorch releases that could have written the file. */
  readonly versions?: VersionRange;
  /**
   * Whether the file is a profiler's trace. Such a trace gives each block's size instead of the requested size, and its
   * segments are inferred from the changes in total reserved bytes.
   */
  readonly fromProfiler?: boolean;
  /** Whether it is from an Intel GPU. If so, its addresses are shifted below 2^53, keeping order and distances. */
  readonly fromXpu?: boolean;
  /** The first few names of actions that no known PyTorch writes. Their events are `other`. */
  readonly unknownActions?: readonly string[];
}

export function stackFrames({ stacks }: Snapshot, stack: number): StackFrame[] {
  if (stack === NO_STACK) return [];
  return Array.from(
    stacks.frameIds.subarray(stacks.starts[stack], stacks.starts[stack + 1]),
    (id) => stacks.frames[id],
  );
}

export function hasHistory({ events }: DeviceTrace): boolean {
  return events.action.some((action) => action !== TRACE_ACTION.other);
}
