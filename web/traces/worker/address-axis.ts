import { lastAtMost } from "../../ui/numbers.js";

interface Reserved {
  readonly address: number;
  readonly bytes: number;
  readonly startEvent: number;
}

/**
 * The addresses that were ever reserved, with the gaps between them closed. CUDA mostly hands out falling addresses,
 * and an expandable segment rising ones, so the axis runs whichever way makes memory grow upward.
 */
export class AddressAxis {
  readonly bytes: number = 0;
  private readonly starts: number[] = [];
  private readonly positions: number[] = [];
  private readonly falls: boolean = false;

  constructor(ranges: readonly Reserved[]) {
    let end = -1;
    for (const { address, bytes } of ranges.toSorted((one, other) => one.address - other.address)) {
      if (address > end) {
        this.starts.push((end = address));
        this.positions.push(this.bytes);
      }
      this.bytes += Math.max(0, address + bytes - end);
      end = Math.max(end, address + bytes);
    }
    const aboveMiddle = ({ address, bytes }: Reserved): number =>
      this.positionOf(address, bytes) + (bytes - this.bytes) / 2;
    // The axis is turned over if, weighted by size, later ranges lie at lower addresses.
    this.falls = ranges.reduce((sum, range) => sum + range.startEvent * range.bytes * aboveMiddle(range), 0) < 0;
  }

  /** Where a range of addresses starts on the axis, in bytes from its bottom. */
  positionOf(address: number, bytes: number): number {
    const range = lastAtMost(this.starts.length, (at) => this.starts[at], address);
    const rising = range < 0 ? 0 : this.positions[range] + (address - this.starts[range]);
    return this.falls ? this.bytes - rising - bytes : rising;
  }
}
