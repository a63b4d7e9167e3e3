import type { MemoryHistory } from "../history.js";
import type { AddressRange, Span } from "../spans.js";

/** A segment at one moment. Mapped pages that touch count as one. */
export interface SegmentState extends Span {
  /** Rows of the block columns, by address. */
  readonly blocks: number[];
  readonly gaps: AddressRange[];
}

/** The rows of the blocks that hold memory after this event. */
export function blocksAt({ blocks }: MemoryHistory, event: number): number[] {
  const { bytes, startEvent, endEvent } = blocks;
  const live: number[] = [];
  for (let id = 0; id < bytes.length; id++)
    if (startEvent[id] <= event && event < endEvent[id] && bytes[id] > 0) live.push(id);
  return live;
}

function continues(span: Span, before: Span): boolean {
  const samePool = span.stream === before.stream && span.pool === before.pool && span.small === before.small;
  return span.expandable && before.expandable && samePool && span.address === before.address + before.bytes;
}

export function segmentsAt(history: MemoryHistory, event: number): SegmentState[] {
  const { address, bytes } = history.blocks;
  const segments: SegmentState[] = [];
  const spans = history.segments.filter((span) => span.startEvent <= event && event < span.endEvent);
  for (const span of spans.sort((one, other) => one.address - other.address)) {
    const before = segments.at(-1);
    if (before && continues(span, before)) before.bytes += span.bytes;
    else segments.push({ ...span, blocks: [], gaps: [] });
  }

  const live = blocksAt(history, event).sort((one, other) => address[one] - address[other]);
  let next = 0;
  for (const segment of segments) {
    const end = segment.address + segment.bytes;
    let from = segment.address;
    for (; next < live.length && address[live[next]] < end; next++) {
      const id = live[next];
      if (address[id] < from) continue;
      if (address[id] > from) segment.gaps.push({ address: from, bytes: address[id] - from });
      segment.blocks.push(id);
      from = address[id] + bytes[id];
    }
    if (from < end) segment.gaps.push({ address: from, bytes: end - from });
  }
  return segments;
}
