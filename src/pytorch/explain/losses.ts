import type { MemoryHistory } from "../history.js";
import { wholePages } from "../model/cache.js";
import { pageBytes, roundedBytes } from "../model/sizes.js";
import type { Scenario } from "../replay/scenario.js";
import { DEFAULT_POOL } from "../snapshot.js";
import type { SegmentState } from "./moment.js";

/** Where the reserved bytes were at one moment. The fields add up to them. */
export interface ReservedBreakdown {
  /** The bytes that live tensors requested. */
  inUseBytes: number;
  /** The bytes added by rounding requests up. */
  roundingBytes: number;
  /** What is left of segments that are partly in use, which cannot go back to the driver. */
  splitRemainderBytes: number;
  /** Idle segments, or idle pages of expandable ones. */
  cachedSegmentBytes: number;
  /** Free, but cached for a stream other than the one making the request. */
  otherStreamBytes: number;
  /** Freed by the program, but waiting for another stream to finish with them. */
  pendingFreeBytes: number;
  /** Free, but kept for a graph or a `MemPool`. */
  privatePoolBytes: number;
}

/** `stream` is the one that is asking for memory. Without it, no free memory counts as kept for other streams. */
export function breakDown(
  { blocks }: MemoryHistory,
  segments: readonly SegmentState[],
  event: number,
  { settings, recording }: Scenario,
  stream: number | undefined,
): ReservedBreakdown {
  const parts: ReservedBreakdown = {
    inUseBytes: 0,
    roundingBytes: 0,
    splitRemainderBytes: 0,
    cachedSegmentBytes: 0,
    otherStreamBytes: 0,
    pendingFreeBytes: 0,
    privatePoolBytes: 0,
  };
  for (const segment of segments) {
    for (const id of segment.blocks) {
      const [bytes, requestedBytes] = [blocks.bytes[id], blocks.requestedBytes[id]];
      if (blocks.freedEvent[id] <= event) {
        parts.pendingFreeBytes += bytes;
        continue;
      }
      const rounded = Math.min(roundedBytes(requestedBytes, settings), bytes);
      parts.inUseBytes += requestedBytes;
      parts.roundingBytes += rounded - requestedBytes;
      parts.splitRemainderBytes += bytes - rounded;
    }
    for (const gap of segment.gaps) {
      if (segment.pool !== DEFAULT_POOL) parts.privatePoolBytes += gap.bytes;
      else if (stream !== undefined && segment.stream !== stream && segment.stream !== recording.unknownStream)
        parts.otherStreamBytes += gap.bytes;
      else {
        const unitBytes = segment.expandable ? pageBytes(segment.small, settings) : segment.bytes;
        const idleBytes = wholePages(gap.address, gap.bytes, segment.address, unitBytes).bytes;
        parts.cachedSegmentBytes += idleBytes;
        parts.splitRemainderBytes += gap.bytes - idleBytes;
      }
    }
  }
  return parts;
}
