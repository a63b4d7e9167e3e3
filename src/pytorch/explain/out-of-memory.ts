import { callSite } from "../call-sites.js";
import type { FailedRequest, MemoryHistory } from "../history.js";
import type { AllocatorSettings } from "../model/settings.js";
import { segmentBytes, SMALL_BLOCK_BYTES } from "../model/sizes.js";
import type { Baseline } from "../replay/baseline.js";
import { breakDown, type ReservedBreakdown } from "./losses.js";
import { type SegmentState, segmentsAt } from "./moment.js";

export interface PinnedSegment {
  readonly address: number;
  readonly bytes: number;
  readonly freeBytes: number;
  readonly blockCount: number;
  /** The largest of the blocks that keep it from going back to the driver. */
  readonly blocks: readonly { readonly bytes: number; readonly event: number; readonly site: string | null }[];
}

export interface OomReport {
  readonly event: number;
  /** The rounded request. */
  readonly bytes: number;
  /** What the allocator asked the driver for. */
  readonly segmentBytes: number;
  readonly site: string | null;
  /**
   * `full` if the live tensors and the request exceed the limit, so that no allocator could have served it. It is
   * `unknown` if that depends on where in its range an inferred limit lay.
   */
  readonly cause: "full" | "fragmented" | "unknown";
  readonly limitBytes: number;
  readonly reservedBytes: number;
  /** Among the blocks that this request was allowed to take. */
  readonly largestFreeBlockBytes: number;
  readonly breakdown: ReservedBreakdown;
  readonly pinnedSegmentCount: number;
  /** Those with the most free bytes. */
  readonly pinnedSegments: readonly PinnedSegment[];
}

const SEGMENTS_LISTED = 10;
const BLOCKS_LISTED = 5;

function freeBytesOf({ gaps }: SegmentState): number {
  return gaps.reduce((total, gap) => total + gap.bytes, 0);
}

export function explainOom(
  { snapshot, recording }: Baseline,
  history: MemoryHistory,
  { event, bytes, block }: FailedRequest,
  settings: AllocatorSettings,
  { limitBytes, mostLimitBytes }: { limitBytes: number; mostLimitBytes: number },
): OomReport {
  const { blocks } = history;
  const siteOf = (id: number): string | null => callSite(snapshot, blocks.stack[id]) ?? null;
  const segments = segmentsAt(history, event);
  const [stream, pool, small] = [blocks.stream[block], recording.requests.pool[block], bytes <= SMALL_BLOCK_BYTES];
  const breakdown = breakDown(history, segments, event, settings, stream);
  const neededBytes = breakdown.inUseBytes + blocks.requestedBytes[block];
  const pinned = segments
    .filter((segment) => segment.blocks.length > 0 && segment.gaps.length > 0)
    .sort((one, other) => freeBytesOf(other) - freeBytesOf(one));
  return {
    event,
    bytes,
    segmentBytes: segmentBytes(bytes, settings),
    site: siteOf(block),
    cause: neededBytes <= limitBytes ? "fragmented" : neededBytes > mostLimitBytes ? "full" : "unknown",
    limitBytes,
    reservedBytes: segments.reduce((total, segment) => total + segment.bytes, 0),
    largestFreeBlockBytes: segments
      .filter((segment) => segment.stream === stream && segment.pool === pool && segment.small === small)
      .flatMap((segment) => segment.gaps)
      .reduce((largest, gap) => Math.max(largest, gap.bytes), 0),
    breakdown,
    pinnedSegmentCount: pinned.length,
    pinnedSegments: pinned.slice(0, SEGMENTS_LISTED).map((segment) => ({
      address: segment.address,
      bytes: segment.bytes,
      freeBytes: freeBytesOf(segment),
      blockCount: segment.blocks.length,
      blocks: segment.blocks
        .toSorted((one, other) => blocks.bytes[other] - blocks.bytes[one])
        .slice(0, BLOCKS_LISTED)
        .map((id) => ({ bytes: blocks.bytes[id], event: blocks.startEvent[id], site: siteOf(id) })),
    })),
  };
}
