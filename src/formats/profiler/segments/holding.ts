import { aboutToUseHeap } from "../../../core/support/index.js";
import type { AddressRange } from "../../../pytorch/spans.js";

const HOLDING_BYTES = 512;
/** The `start` of a holding that was reserved before the trace began. */
export const FROM_BEFORE = -1;

/** A segment, or a page of an expandable one, as far as a trace shows it. Its times are numbers of moves. */
export interface Holding extends AddressRange {
  readonly small: boolean;
  readonly expandable: boolean;
  /** Any number that tells streams apart. */
  stream: number;
  readonly start: number;
  /** The last move at which a block lies in it. */
  busyUntil: number;
  /** The move at which it went back to the driver; infinite if it did not. */
  end: number;
}

export function holding(fields: AddressRange & Partial<Holding>): Holding {
  aboutToUseHeap(HOLDING_BYTES);
  const { address, bytes, small = false, expandable = false, stream = 0, start = FROM_BEFORE } = fields;
  return { address, bytes, small, expandable, stream, start, busyUntil: fields.busyUntil ?? start, end: Infinity };
}

export const endOf = ({ address, bytes }: AddressRange): number => address + bytes;

export const byAddress = (one: AddressRange, other: AddressRange): number => one.address - other.address;

/** The memory that the allocator reserved from the driver. */
export interface Holdings {
  /** Those from before the trace, by address. */
  readonly first: Holding[];
  readonly later: Holding[];
  /** The parts of `first` in which no hidden block lies. */
  readonly rooms: readonly AddressRange[];
}
