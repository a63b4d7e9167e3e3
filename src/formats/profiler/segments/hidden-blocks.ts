import { MIN_BLOCK_BYTES, SMALL_BLOCK_BYTES } from "../../../pytorch/model/sizes.js";
import { type AddressRange, RangeSet } from "../../../pytorch/spans.js";
import { endOf, type Holding } from "./holding.js";

const MOST_PINS = 2 ** 14;

/** The parts of the segments that lie in no room. Both are by address. */
function stretchesOf(
  segments: readonly Holding[],
  rooms: readonly AddressRange[],
): (AddressRange & { small: boolean })[] {
  const roomSet = new RangeSet([...rooms]);
  const stretches: (AddressRange & { small: boolean })[] = [];
  for (const segment of segments) {
    for (let address = segment.address; address < endOf(segment);) {
      const room = roomSet.find(address, endOf(segment) - address);
      const bytes = (room?.address ?? endOf(segment)) - address;
      if (bytes > 0) stretches.push({ address, bytes, small: segment.small });
      address = room ? endOf(room) : endOf(segment);
    }
  }
  return stretches;
}

/**
 * The trace gives only the total size of the hidden blocks. This places them in the untouched parts of the segments
 * from before the trace, so that a replay does not allocate there either. Some bytes may be left over.
 */
export function hiddenBlocks(
  segments: readonly Holding[],
  rooms: readonly AddressRange[],
  hiddenBytes: number,
): AddressRange[] {
  // There may be too few bytes to fill every stretch. The small pool's are filled first, since space that is wrongly
  // left free there misleads a replay most.
  const stretches = stretchesOf(segments, rooms).sort(
    (one, other) => +other.small - +one.small || one.bytes - other.bytes,
  );
  // A _pin_ is a block of the smallest size. One in each MiB cuts the unfilled part of a stretch into pieces that are
  // too small for a request to the large pool.
  const pinBytes = ({ bytes }: AddressRange): number =>
    Math.min(bytes, MIN_BLOCK_BYTES * (1 + Math.ceil(bytes / SMALL_BLOCK_BYTES)));
  let keptBytes = stretches.reduce((total, stretch) => total + pinBytes(stretch), 0);
  const blocks: AddressRange[] = [];
  for (const stretch of stretches) {
    keptBytes -= pinBytes(stretch);
    let bytes = Math.min(stretch.bytes, hiddenBytes, Math.max(hiddenBytes - keptBytes, pinBytes(stretch)));
    hiddenBytes -= bytes;
    for (let end = endOf(stretch); stretch.address + bytes < end && bytes > MIN_BLOCK_BYTES; end -= SMALL_BLOCK_BYTES) {
      blocks.push({ address: end - MIN_BLOCK_BYTES, bytes: MIN_BLOCK_BYTES });
      bytes -= MIN_BLOCK_BYTES;
      if (blocks.length >= MOST_PINS) break;
    }
    if (bytes > 0) blocks.push({ address: stretch.address, bytes });
  }
  return blocks;
}
