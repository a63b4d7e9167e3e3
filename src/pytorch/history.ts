import type { Span } from "./spans.js";

/**
 * Every block of a run, as one array for each field. A block's index in the arrays is its row, or id. In the event
 * fields, -1 means before the first event, and `eventCount` means after the last.
 */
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
  /** The first event after which the counter had this value; -1 if it had it from the start. */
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

/** The address and lifetime of every block and segment, timed by the snapshot's event numbers. It is plain data. */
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

type Lifetimes = Pick<MemoryHistory, "eventCount" | "blocks" | "segments">;

/** A counter's value before the first event, followed by its value after each event. */
function totals({ eventCount, blocks, segments }: Lifetimes, counter: keyof Peaks): Float64Array {
  const sums = new Float64Array(eventCount + 2);
  const add = (from: number, to: number, bytes: number): void => {
    sums[from + 1] += bytes;
    sums[to + 1] -= bytes;
  };
  if (counter === "reserved") {
    for (const span of segments) add(span.startEvent, span.endEvent, span.bytes);
  } else {
    const [ends, sizes] =
      counter === "requested" ? [blocks.endEvent, blocks.requestedBytes] : [blocks.freedEvent, blocks.bytes];
    for (let id = 0; id < sizes.length; id++) if (blocks.bytes[id] > 0) add(blocks.startEvent[id], ends[id], sizes[id]);
  }
  for (let at = 1; at <= eventCount; at++) sums[at] += sums[at - 1];
  return sums.subarray(0, eventCount + 1);
}

export function memoryOverTime(history: MemoryHistory): MemoryOverTime {
  const after = (counter: keyof Peaks): Float64Array => totals(history, counter).subarray(1);
  return { requestedBytes: after("requested"), allocatedBytes: after("allocated"), reservedBytes: after("reserved") };
}

export function peaksOf(history: Lifetimes): Peaks {
  const peakOf = (counter: keyof Peaks): Peak => {
    const sums = totals(history, counter);
    let highest = 0;
    for (let at = 1; at < sums.length; at++) if (sums[at] > sums[highest]) highest = at;
    return { bytes: sums[highest], event: highest - 1 };
  };
  return { requested: peakOf("requested"), allocated: peakOf("allocated"), reserved: peakOf("reserved") };
}

/** Among the moments when the most bytes were reserved, the first at which the most were requested. */
export function fullestEventOf(history: Lifetimes): number {
  const [reserved, requested] = [totals(history, "reserved"), totals(history, "requested")];
  let fullest = 0;
  for (let at = 1; at < reserved.length; at++) {
    if ((reserved[at] - reserved[fullest] || requested[at] - requested[fullest]) > 0) fullest = at;
  }
  return fullest - 1;
}
