import type { Span } from "./spans.js";

/** Every block of a run, a column for each field. Event -1 is before the first, and `eventCount` after the last. */
export interface BlockColumns {
  readonly address: Float64Array;
  /** The block's size, rounding included. It is 0 for a request that got no memory. */
  readonly bytes: Float64Array;
  readonly requestedBytes: Float64Array;
  readonly startEvent: Int32Array;
  /** When the program freed it. */
  readonly freedEvent: Int32Array;
  /** When its memory could be used again, which is later if another stream was still using it. */
  readonly endEvent: Int32Array;
  /** Indices into `Snapshot.streams`. */
  readonly stream: Uint16Array;
  /** For `stackFrames` and `callSite`. */
  readonly stack: Int32Array;
}

export interface Peak {
  bytes: number;
  /** The first event after which it stood this high. */
  event: number;
}

export interface Peaks {
  readonly requested: Peak;
  readonly allocated: Peak;
  readonly reserved: Peak;
}

export interface FailedRequest {
  readonly event: number;
  /** The rounded request. */
  readonly bytes: number;
  /** Its row in the block columns. */
  readonly block: number;
}

/** Where everything lay, and when, by the snapshot's event numbers. It is plain data. */
export interface MemoryHistory {
  readonly eventCount: number;
  readonly blocks: BlockColumns;
  readonly segments: readonly Span[];
  readonly ooms: readonly FailedRequest[];
  readonly peaks: Peaks;
}

/** PyTorch's three counters, after each event. */
export interface MemoryOverTime {
  readonly requestedBytes: Float64Array;
  readonly allocatedBytes: Float64Array;
  readonly reservedBytes: Float64Array;
}

type Ranges = (add: (startEvent: number, endEvent: number, bytes: number) => void) => void;

/** The total before the first event, and then after each. */
function totals(eventCount: number, ranges: Ranges): Float64Array {
  const sums = new Float64Array(eventCount + 2);
  ranges((startEvent, endEvent, bytes) => {
    sums[startEvent + 1] += bytes;
    sums[endEvent + 1] -= bytes;
  });
  for (let at = 1; at <= eventCount; at++) sums[at] += sums[at - 1];
  return sums.subarray(0, eventCount + 1);
}

function counters({ blocks, segments }: Pick<MemoryHistory, "blocks" | "segments">): Record<keyof Peaks, Ranges> {
  const { bytes, requestedBytes, startEvent, freedEvent, endEvent } = blocks;
  return {
    requested(add) {
      for (let id = 0; id < bytes.length; id++)
        if (bytes[id] > 0) add(startEvent[id], endEvent[id], requestedBytes[id]);
    },
    allocated(add) {
      for (let id = 0; id < bytes.length; id++) add(startEvent[id], freedEvent[id], bytes[id]);
    },
    reserved(add) {
      for (const span of segments) add(span.startEvent, span.endEvent, span.bytes);
    },
  };
}

export function memoryOverTime(history: MemoryHistory): MemoryOverTime {
  const { requested, allocated, reserved } = counters(history);
  const series = (ranges: Ranges): Float64Array => totals(history.eventCount, ranges).subarray(1);
  return { requestedBytes: series(requested), allocatedBytes: series(allocated), reservedBytes: series(reserved) };
}

export function peaksOf(history: Pick<MemoryHistory, "eventCount" | "blocks" | "segments">): Peaks {
  const { requested, allocated, reserved } = counters(history);
  const peakOf = (ranges: Ranges): Peak => {
    const sums = totals(history.eventCount, ranges);
    let highest = 0;
    for (let at = 1; at < sums.length; at++) if (sums[at] > sums[highest]) highest = at;
    return { bytes: sums[highest], event: highest - 1 };
  };
  return { requested: peakOf(requested), allocated: peakOf(allocated), reserved: peakOf(reserved) };
}
