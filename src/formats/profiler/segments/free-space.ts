import { FreeList } from "../../../pytorch/model/free-list.js";
import { entryOf } from "../../../core/support/index.js";
import { type AddressRange, RangeSet } from "../../../pytorch/spans.js";
import { endOf } from "./holding.js";
import type { Room } from "./rooms.js";

export interface Gap extends AddressRange {
  readonly room: Room;
  readonly segment: { readonly rank: number };
}

/** All free blocks share this rank, so the free list orders blocks of equal size by address. */
const UNRANKED = { rank: 0 };

/** The free blocks of some rooms, while a trace's blocks come and go at their recorded addresses. */
export class FreeSpace {
  private readonly gaps = new RangeSet<Gap>();
  private readonly pools = new Map<number, FreeList<Gap>>();

  poolOf({ stream, small }: Room): FreeList<Gap> {
    return entryOf(this.pools, 2 * stream + Number(small), () => new FreeList());
  }

  gapAt(address: number): Gap | undefined {
    return this.gaps.find(address);
  }

  /** Frees a range, which joins its free neighbours in the room. */
  free(room: Room, address: number, end: number): void {
    if (end <= address || this.gaps.find(address, end - address)) return;
    const [before, after] = [this.gaps.find(address - 1), this.gaps.find(end)];
    if (before && address > room.address) address = this.remove(before).address;
    if (after && end < endOf(room)) end = endOf(this.remove(after));
    const gap = { address, bytes: end - address, room, segment: UNRANKED };
    this.gaps.add(gap);
    this.poolOf(room).add(gap);
  }

  take(gap: Gap, room: Room, address: number, end: number): void {
    this.remove(gap);
    if (address > gap.address) this.free(room, gap.address, address);
    this.free(room, end, endOf(gap));
  }

  remove(gap: Gap): Gap {
    this.poolOf(gap.room).remove(gap);
    this.gaps.cut(gap.address, gap.bytes);
    return gap;
  }
}
