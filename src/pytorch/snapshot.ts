import { InputError } from "../core/support/index.js";
import { Action } from "../core/wasm/generated/snapshot.js";
import type { AllocatorSettings } from "./model/settings.js";
import type { Span } from "./spans.js";

/** The codes in `TraceEvents.action`. `other` is a marker, or an action that has no bearing on memory. */
export const TRACE_ACTION = Action;

export const NO_STACK = -1;
export const DEFAULT_POOL = 0;
export const UNKNOWN_POOL = -1;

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

export interface DeviceTrace {
  readonly device: number;
  readonly events: TraceEvents;
  /** The state after the last event. */
  readonly segments: readonly SnapshotSegment[];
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
  /** CUDA stream handles. The first is 0, the default stream. */
  readonly streams: readonly number[];
  /** Pool ids as PyTorch prints them. The first is `(0, 0)`, the default pool. */
  readonly pools: readonly string[];
  readonly stacks: StackTable;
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

/** The device that was asked for, or else the busiest. */
export function selectDevice({ devices }: Snapshot, device?: number): DeviceTrace {
  if (device !== undefined) {
    const found = devices.find((each) => each.device === device);
    if (found) return found;
    const others = devices.length > 0 ? ` It has: ${devices.map((each) => each.device).join(", ")}.` : "";
    throw new InputError(`The snapshot holds nothing for device ${device}.${others}`);
  }
  if (devices.length === 0) throw new InputError(`The snapshot is empty: no segments and no events. ${HOW_TO_RECORD}`);
  const eventCount = (each: DeviceTrace): number => (hasHistory(each) ? each.events.action.length : 0);
  return devices.reduce((best, each) =>
    (eventCount(each) - eventCount(best) || each.segments.length - best.segments.length) > 0 ? each : best,
  );
}

export const HOW_TO_RECORD =
  "To record a history, call torch.cuda.memory._record_memory_history() before the work, and " +
  'torch.cuda.memory._dump_snapshot("snapshot.pickle") after it, while recording is still on.';
