import { count, LimitError } from "../core/support/index.js";

/** Enough for 256 GiB of the smallest segments. Inserting into a sorted array stays cheap up to this length. */
const MAX_SEGMENTS = 2 ** 17;

export interface AddressRange {
  address: number;
  bytes: number;
}

/** A range of addresses that is reserved from `startEvent` up to, but not including, `endEvent`. */
export interface Span extends AddressRange {
  /** -1 if it was there before the first event. */
  startEvent: number;
  /** The number of events, if the range is still reserved after the last one. */
  endEvent: number;
  stream: number;
  /** 0 for the default pool. The pools of deleted graphs are numbered past the end of `Snapshot.pools`. */
  pool: number;
  small: boolean;
  expandable: boolean;
}

export function totalBytes(ranges: readonly AddressRange[]): number {
  return ranges.reduce((total, { bytes }) => total + bytes, 0);
}

/** Ranges that do not overlap, by address. */
export class RangeSet<Range extends AddressRange> {
  /** The end of each range. Range objects have many hidden classes, so searching numbers is several times faster. */
  private readonly ends: number[];

  constructor(readonly ranges: Range[] = []) {
    this.ends = ranges.map(({ address, bytes }) => address + bytes);
  }

  /** The index of the first range that ends after the address. */
  private seek(address: number): number {
    let low = 0;
    for (let high = this.ranges.length; low < high;) {
      const middle = (low + high) >> 1;
      if (this.ends[middle] <= address) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** The lowest range that shares a byte with this one. */
  find(address: number, bytes = 1): Range | undefined {
    const index = this.seek(address);
    return index < this.ranges.length && this.ranges[index].address < address + bytes ? this.ranges[index] : undefined;
  }

  add(range: Range): void {
    if (this.ranges.length >= MAX_SEGMENTS) {
      throw new LimitError(`The run is over the limit of ${count(MAX_SEGMENTS, "segment")} held at once.`);
    }
    const index = this.seek(range.address);
    this.ranges.splice(index, 0, range);
    this.ends.splice(index, 0, range.address + range.bytes);
  }

  /** Removes these addresses, and returns the pieces removed. The rest of a range that is cut stays, as a copy. */
  cut(address: number, bytes: number): Range[] {
    const end = address + bytes;
    const first = this.seek(address);
    let last = first;
    while (last < this.ranges.length && this.ranges[last].address < end) last++;
    const pieces = this.ranges.splice(first, last - first);
    this.ends.splice(first, last - first);
    for (const piece of pieces) {
      const pieceEnd = piece.address + piece.bytes;
      if (piece.address < address) this.add({ ...piece, bytes: address - piece.address });
      if (pieceEnd > end) this.add({ ...piece, address: end, bytes: pieceEnd - end });
      piece.address = Math.max(piece.address, address);
      piece.bytes = Math.min(pieceEnd, end) - piece.address;
    }
    return pieces;
  }
}
