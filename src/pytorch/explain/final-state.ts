import { aboutToUseHeap, count, formatSize, InputError } from "../../core/support/index.js";
import { HOW_TO_RECORD } from "../devices.js";
import type { DeviceTrace, Snapshot } from "../snapshot.js";
import { totalBytes } from "../spans.js";
import { type SiteTotal, totalsBySite } from "./sites.js";

const LISTED_BLOCK_BYTES = 48;

/** A device's memory when the snapshot was taken. */
export interface FinalState {
  readonly device: number;
  readonly segments: number;
  readonly blocks: number;
  readonly requestedBytes: number;
  readonly allocatedBytes: number;
  readonly reservedBytes: number;
  /** In segments with no block in use. */
  readonly cachedSegmentBytes: number;
  readonly live: readonly SiteTotal[];
}

/** A snapshot with no events cannot be replayed, but its final state still says something. */
export class NoHistoryError extends InputError {
  override name = "NoHistoryError";

  constructor(readonly finalState: FinalState) {
    const { device, reservedBytes, allocatedBytes, segments } = finalState;
    super(
      `The snapshot has no history for device ${device}, only its final state: ${count(reservedBytes, "byte")} ` +
        `(${formatSize(reservedBytes)}) reserved in ${count(segments, "segment")}, ${formatSize(allocatedBytes)} of it ` +
        `allocated. ${HOW_TO_RECORD}`,
    );
  }
}

export function finalStateOf(snapshot: Snapshot, { device, segments }: DeviceTrace): FinalState {
  aboutToUseHeap(segments.reduce((total, { blocks }) => total + LISTED_BLOCK_BYTES * blocks.length, 0));
  const blocks = segments.flatMap((segment) => segment.blocks);
  return {
    device,
    segments: segments.length,
    blocks: blocks.length,
    requestedBytes: blocks.reduce((total, { requestedBytes }) => total + requestedBytes, 0),
    allocatedBytes: totalBytes(blocks.filter((block) => !block.pending)),
    reservedBytes: totalBytes(segments),
    cachedSegmentBytes: totalBytes(segments.filter((segment) => segment.blocks.length === 0)),
    live: totalsBySite(snapshot, blocks),
  };
}
