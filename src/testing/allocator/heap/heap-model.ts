import { endOf, type Extent, type NamedExtent } from "./extent.js";
import { SortedList } from "./sorted-list.js";

const byOffset = (one: Extent, other: Extent): number => one.offset - other.offset;

/** The item that holds all of `extent`, of items that do not overlap. */
function holderOf<Item extends Extent>(items: SortedList<Item>, extent: Extent): Item | undefined {
  const [before] = items.around(({ offset }) => offset > extent.offset);
  return before && endOf(extent) <= endOf(before) ? before : undefined;
}

/**
 * Where the allocator said that its blocks are, in its segments; a plain heap is one segment. It is naive on purpose,
 * and shares no code with `Extents`.
 */
export class HeapModel {
  readonly segments = new SortedList<NamedExtent>(byOffset);
  readonly blocks = new SortedList<NamedExtent>(byOffset);
  /** The gaps between blocks. None reaches from one segment into another. */
  readonly holes = new SortedList<Extent>(byOffset);
  takenBytes = 0;
  segmentBytes = 0;
  private readonly holesBySize = new SortedList<Extent>(
    (one, other) => one.bytes - other.bytes || byOffset(one, other),
  );

  constructor(readonly capacity: number) {}

  addSegment(segment: NamedExtent): void {
    this.segments.add(segment);
    this.addHole(segment.offset, endOf(segment));
    this.segmentBytes += segment.bytes;
  }

  /** The segment must hold no block. */
  removeSegment(segment: NamedExtent): void {
    this.segments.remove(segment);
    this.removeHole(this.holeAround(segment)!);
    this.segmentBytes -= segment.bytes;
  }

  segmentAround(extent: Extent): NamedExtent | undefined {
    return holderOf(this.segments, extent);
  }

  holeAround(extent: Extent): Extent | undefined {
    return holderOf(this.holes, extent);
  }

  /** The lowest of the smallest holes that have this many bytes. */
  smallestHole(bytes: number): Extent | undefined {
    return this.holesBySize.around((hole) => hole.bytes >= bytes)[1];
  }

  largestHoleBytes(): number {
    return this.holesBySize.nth(-1)?.bytes ?? 0;
  }

  /** The largest hole or, if more, the bytes that the device has left for a new segment. */
  largestRoomBytes(): number {
    return Math.max(this.largestHoleBytes(), this.capacity - this.segmentBytes);
  }

  overlapping(extent: Extent): NamedExtent | undefined {
    const [, next] = this.blocks.around((block) => endOf(block) > extent.offset);
    return next && next.offset < endOf(extent) ? next : undefined;
  }

  /** The block must lie in a hole. */
  add(block: NamedExtent): void {
    const hole = this.holeAround(block)!;
    this.removeHole(hole);
    this.addHole(hole.offset, block.offset);
    this.addHole(endOf(block), endOf(hole));
    this.blocks.add(block);
    this.takenBytes += block.bytes;
  }

  remove(block: NamedExtent): void {
    const segment = this.segmentAround(block)!;
    const [before, after] = this.holes.around(({ offset }) => offset > block.offset);
    let [start, end] = [block.offset, endOf(block)];
    if (before && endOf(before) === start && start > segment.offset) start = this.removeHole(before).offset;
    if (after && after.offset === end && end < endOf(segment)) end = endOf(this.removeHole(after));
    this.addHole(start, end);
    this.blocks.remove(block);
    this.takenBytes -= block.bytes;
  }

  private addHole(offset: number, end: number): void {
    if (end === offset) return;
    const hole = { offset, bytes: end - offset };
    this.holes.add(hole);
    this.holesBySize.add(hole);
  }

  private removeHole(hole: Extent): Extent {
    this.holes.remove(hole);
    this.holesBySize.remove(hole);
    return hole;
  }
}
