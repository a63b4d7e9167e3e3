import { callSite } from "../call-sites.js";
import type { FailedRequest, MemoryHistory } from "../history.js";
import { SEGMENT_STEP_BYTES, segmentBytes, SMALL_BLOCK_BYTES } from "../model/sizes.js";
import type { Scenario } from "../replay/scenario.js";
import { DEFAULT_POOL, type Snapshot } from "../snapshot.js";
import { totalBytes } from "../spans.js";
import { breakDown, type ReservedBreakdown } from "./losses.js";
import { segmentsAt } from "./moment.js";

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
   * `full` if the live tensors and the request together exceed the limit, so that no allocator could have served it,
   * and `fragmented` if they do not. `unknown` if the limit is inferred, and is too uncertain to decide.
   */
  readonly cause: "full" | "fragmented" | "unknown";
  /** Whether the request was made in a graph's capture or a `MemPool`. */
  readonly inPrivatePool: boolean;
  readonly limitBytes: number;
  readonly reservedBytes: number;
  /** The largest free block that this request was allowed to take: one of its stream, pool and size class. */
  readonly largestFreeBlockBytes: number;
  readonly breakdown: ReservedBreakdown;
  readonly pinnedSegmentCount: number;
  /** The partly used segments with the most free bytes. Their live blocks keep them from being released. */
  readonly pinnedSegments: readonly PinnedSegment[];
}

const SEGMENTS_LISTED = 10;
const BLOCKS_LISTED = 5;

export function explainOom(
  snapshot: Snapshot,
  scenario: Scenario,
  history: MemoryHistory,
  { event, bytes, block }: FailedRequest,
  limitIsGuess: boolean,
): OomReport {
  const { recording, settings } = scenario;
  const release = recording.releases.find((each) => each.requestEvent === event);
  const limitBytes = release ? scenario.limitAt(release) : scenario.limitBytes;
  // An inferred limit lies below the refused total. Segments are rounded up, so the last step below that total counts
  // as full.
  const mostLimitBytes = limitIsGuess ? recording.limit.refusedBytes - SEGMENT_STEP_BYTES : limitBytes;
  const { blocks } = history;
  const siteOf = (id: number): string | null => callSite(snapshot, blocks.stack[id]) ?? null;
  const segments = segmentsAt(history, event);
  const [stream, pool, small] = [blocks.stream[block], recording.requests.pool[block], bytes <= SMALL_BLOCK_BYTES];
  const breakdown = breakDown(history, segments, event, scenario, stream);
  const neededBytes = breakdown.inUseBytes + blocks.requestedBytes[block];
  const pinned = segments
    .filter((segment) => segment.blocks.length > 0 && segment.gaps.length > 0)
    .sort((one, other) => totalBytes(other.gaps) - totalBytes(one.gaps));
  return {
    event,
    bytes,
    segmentBytes: segmentBytes(bytes, settings),
    site: siteOf(block),
    cause: neededBytes <= limitBytes ? "fragmented" : neededBytes > mostLimitBytes ? "full" : "unknown",
    inPrivatePool: pool !== DEFAULT_POOL,
    limitBytes,
    reservedBytes: totalBytes(segments),
    largestFreeBlockBytes: segments
      .filter((segment) => segment.stream === stream && segment.pool === pool && segment.small === small)
      .flatMap((segment) => segment.gaps)
      .reduce((largest, gap) => Math.max(largest, gap.bytes), 0),
    breakdown,
    pinnedSegmentCount: pinned.length,
    pinnedSegments: pinned.slice(0, SEGMENTS_LISTED).map((segment) => ({
      address: segment.address,
      bytes: segment.bytes,
      freeBytes: totalBytes(segment.gaps),
      blockCount: segment.blocks.length,
      blocks: segment.blocks
        .toSorted((one, other) => blocks.bytes[other] - blocks.bytes[one])
        .slice(0, BLOCKS_LISTED)
        .map((id) => ({ bytes: blocks.bytes[id], event: blocks.startEvent[id], site: siteOf(id) })),
    })),
  };
}
