// The one part of linear memory that the host may use. Lists and results of several numbers pass through it.
import { LINE_BYTES, takeLines } from "../memory/bump";
import { BAD_SIZE, isWithin, NO_MEMORY } from "./checks";

const MAX_BYTES: i64 = 1 << 28;

let start: u32 = 0;
let end: u32 = 0;
let lines: u32 = 0;

export function exchange_buffer(bytes: i64): i64 {
  if (!isWithin(bytes, 1, MAX_BYTES)) return BAD_SIZE;
  const linesNeeded = (<u32>bytes + LINE_BYTES - 1) / LINE_BYTES;
  if (linesNeeded > lines) {
    // Old buffers are never reclaimed. Growing by powers of two keeps their total below the size of the new one.
    const longer: u32 = 1 << (32 - clz(linesNeeded - 1));
    const address = takeLines(longer);
    if (!address) return NO_MEMORY;
    start = address;
    lines = longer;
  }
  end = start + <u32>bytes;
  return start;
}

/** Whether a list of `count` items at `at` lies inside the buffer. An empty one may be anywhere. */
export function holds<Item>(at: u32, count: u32): bool {
  return count == 0 || (at >= start && <u64>at + <u64>count * <u64>offsetof<Item>() <= <u64>end);
}

export function itemOf<Item>(at: u32, index: u32): Item {
  return changetype<Item>(at + index * <u32>offsetof<Item>());
}
