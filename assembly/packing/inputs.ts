import { Column, Region } from "./region";
import { sortBy } from "./sort";

/** The buffers as they were added. */
@unmanaged
export class Inputs {
  count: i32;
  bytes: Column<f64>;
  start: Column<f64>;
  end: Column<f64>;
  align: Column<f64>;

  static create(region: Region, room: i32): Inputs {
    const inputs = region.record<Inputs>();
    inputs.bytes = region.column<f64>(room);
    inputs.start = region.column<f64>(room);
    inputs.end = region.column<f64>(room);
    inputs.align = region.column<f64>(room);
    return inputs;
  }

  add(bytes: f64, start: f64, end: f64, align: f64): void {
    const index = this.count++;
    this.bytes[index] = bytes;
    this.start[index] = start;
    this.end[index] = end;
    this.align[index] = align;
  }

  /** Lists the buffers of nonzero size, in an order that does not depend on the input's order. Returns their number. */
  listCanonically(order: Column<i32>, scratch: Column<i32>): i32 {
    let length = 0;
    for (let index = 0; index < this.count; index++) if (this.bytes[index] > 0) order[length++] = index;
    sortBy(this.start, order, scratch, length);
    for (let from = 0, to = 0; from < length; from = to) {
      while (to < length && this.start[order[to]] == this.start[order[from]]) to++;
      const tied = changetype<Column<i32>>(changetype<usize>(order) + from * sizeof<i32>());
      sortBy(this.align, tied, scratch, to - from);
      sortBy(this.bytes, tied, scratch, to - from);
      sortBy(this.end, tied, scratch, to - from);
    }
    return length;
  }
}
