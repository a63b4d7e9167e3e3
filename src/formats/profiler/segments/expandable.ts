import { count, LimitError } from "../../../core/support/index.js";
import { type AddressRange, RangeSet, totalBytes } from "../../../pytorch/spans.js";
import { Move, type Moves } from "../moves.js";
import { widenRooms } from "./best-fit.js";
import { byAddress, endOf, FROM_BEFORE, type Holding, holding, type Holdings } from "./holding.js";
import { findOrigins, type Reach, reachesOf } from "./reaches.js";
import { touchedRooms } from "./rooms.js";

/** A page counts once for each time that it is mapped. */
const MAX_PAGES = 2 ** 21;
/** Bounds the sum, over all blocks, of the pages that each covers. */
const MAX_PAGE_VISITS = 2 ** 28;

function tooManyPages(limit: number): LimitError {
  return new LimitError(
    `The trace's expandable segments are over the limit of ${count(limit, "page")}. Profile fewer steps.`,
  );
}

/** Works out the pages of an allocator with expandable segments. */
export function expandableHoldings(moves: Moves, mostReservedBytes: number, widens: boolean): Holdings {
  const touched = touchedRooms(moves, () => true, true);
  const reaches = new RangeSet(reachesOf(touched, mostReservedBytes));
  findOrigins(moves, reaches);
  const all: Holding[] = [];
  let [visits, lastFall, firstBytes] = [0, -1, 0];

  /**
   * Makes sure that pages cover a range. The move's growth in reserved bytes says how many pages it mapped. Those are
   * taken to be the highest of the pages that are not known to be mapped already.
   */
  function cover(reach: Reach, { address, bytes }: AddressRange, move: number, until: number): void {
    const { origin, pageBytes, pages, small, stream } = reach;
    const [lowest, highest] = [address, address + bytes - 1].map((at) => Math.floor((at - origin) / pageBytes));
    if (highest - lowest >= MAX_PAGES || all.length > MAX_PAGES) throw tooManyPages(MAX_PAGES);
    if ((visits += highest - lowest + 1) > MAX_PAGE_VISITS) throw tooManyPages(MAX_PAGE_VISITS);
    const growth = move === FROM_BEFORE ? 0 : moves.growth[move];
    // Whether the page was surely unmapped. One from before the trace may stay mapped while it seems idle, since it may
    // hold hidden blocks.
    const isGone = (page: Holding | undefined): boolean =>
      page
        ? page.busyUntil < lastFall && page.start !== FROM_BEFORE
        : firstBytes + pageBytes > moves.firstReservedBytes;
    let unmapped = growth / pageBytes;
    for (let index = highest; index >= lowest && move !== FROM_BEFORE; index--) unmapped -= +isGone(pages.get(index));
    // Less growth than the block needed means that the cache was emptied just before.
    if (unmapped < 0 || !Number.isInteger(unmapped)) [lastFall, unmapped] = [move, Infinity];
    for (let index = highest; index >= lowest; index--) {
      let page = pages.get(index);
      const isSure = move !== FROM_BEFORE && isGone(page);
      const isNew = isSure || (unmapped > 0 && (!page || page.busyUntil < lastFall));
      if (isNew && !isSure) unmapped--;
      if (!isNew && !page) firstBytes += pageBytes;
      if (isNew || !page) {
        if (page) page.end = move;
        const start = isNew ? move : FROM_BEFORE;
        page = holding({
          address: origin + index * pageBytes,
          bytes: pageBytes,
          small,
          expandable: true,
          stream,
          start,
        });
        pages.set(index, page);
        all.push(page);
      }
      page.busyUntil = Math.max(page.busyUntil, until);
    }
  }

  for (const kind of [Move.firstFree, Move.alloc]) {
    for (let move = 0; move < moves.length; move++) {
      if (kind === Move.alloc && moves.growth[move] < 0) lastFall = move;
      if (moves.kind[move] !== kind) continue;
      const block = { address: moves.address[move], bytes: moves.bytes[move] };
      cover(reaches.find(block.address)!, block, kind === Move.alloc ? move : FROM_BEFORE, moves.until[move]);
    }
  }

  const later = all.filter(({ start }) => start !== FROM_BEFORE);
  const grows = new Set(later.map((page) => reaches.find(page.address, page.bytes)));
  // PyTorch treats the last free block of a segment that can grow as larger than any other, so that room is extended.
  const endless = touched.map((room, index) => {
    const reach = reaches.find(room.address)!;
    const isLast = grows.has(reach) && endOf(room) === endOf(reach);
    const end = Math.min(endOf(room) + (isLast ? mostReservedBytes : 0), touched.at(index + 1)?.address ?? Infinity);
    return { ...room, stream: reach.stream, bytes: end - room.address };
  });
  const spareBytes = moves.firstReservedBytes - moves.hiddenBytes - totalBytes(touched) + totalBytes(later);
  const rooms = widens && moves.firstReservedBytes > 0 ? widenRooms(moves, endless, [], spareBytes, true) : endless;
  for (const { address, bytes } of rooms) {
    const reach = reaches.find(address, bytes);
    if (!reach) continue;
    const end = grows.has(reach) ? Math.min(address + bytes, endOf(reach)) : address + bytes;
    cover(reach, { address, bytes: end - address }, FROM_BEFORE, FROM_BEFORE);
  }
  // Untouched pages between the touched ones must have been mapped too, or a replay would grow into them.
  for (const reach of grows)
    if (widens && reach && reach.bytes <= mostReservedBytes) cover(reach, reach, FROM_BEFORE, FROM_BEFORE);
  return { first: all.filter(({ start }) => start === FROM_BEFORE).sort(byAddress), later, rooms };
}
