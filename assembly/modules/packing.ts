// Finds offsets for buffers with known lifetimes. It has no clock, so the caller runs it in slices:
//
//   packer = create(count, capacityBytes)
//   add(packer, bytes, start, end, align)               for each buffer
//   while (run(packer, steps) == SEARCHING && there is time) {}
//   peakBytes(packer), lowerBoundBytes(packer), offsetOf(packer, index)
//   dispose(packer)
//
// The layouts that it goes through depend on the set of buffers and the capacity, and not on their order or the slices.
//
// Sizes and times cross as f64. The caller has checked that:
// - `count` is at most MAX_BUFFERS, `add` is called at most `count` times, and never after `run`;
// - `bytes` is whole and at least 0, `align` is whole and at least 1, and start < end (which may be Infinity);
// - the sum of bytes + align - 1 over all buffers is at most 2^53 - 1, as is `capacityBytes`;
// - results are read only after a `run`, and `index` is below the number of buffers added.
import { Packer, Status } from "../packing/packer";

// SEARCHING (0): more steps may find a lower layout. Every other status is final.
// FITS (1): the layout is within the capacity.
// OPTIMAL (2): no layout is lower, and it is within the capacity if there is one.
// CANNOT_FIT (3): no layout is within the capacity.
export { Status };

export const MAX_BUFFERS: i32 = 1_000_000;
/** In place of a capacity, it asks for the lowest peak. */
export const NO_CAPACITY: f64 = -1;

/** A packer's address, or 0 if memory cannot grow. All the memory that the packer needs is taken here. */
export function create(count: i32, capacityBytes: f64): u32 {
  return Packer.create(count, <i64>capacityBytes);
}

/** Its memory serves later packers. */
export function dispose(packer: Packer): void {
  packer.region.giveBack();
}

/** The buffer is live from `start` up to but not including `end`. Indices count the calls, from 0. */
export function add(packer: Packer, bytes: f64, start: f64, end: f64, align: f64): void {
  packer.inputs.add(bytes, start, end, align);
}

/**
 * Works for about `steps` steps, of a few nanoseconds each. The first call makes a valid layout whatever `steps` is, in
 * O(n log n) time.
 */
export function run(packer: Packer, steps: i32): Status {
  return packer.run(steps);
}

/** The peak of the best layout so far, which is also the layout that `offsetOf` reads. */
export function peakBytes(packer: Packer): f64 {
  return <f64>packer.best.peakBytes;
}

export function offsetOf(packer: Packer, index: i32): f64 {
  return <f64>packer.best.offsets[index];
}

/** The most bytes that are live at once. */
export function lowerBoundBytes(packer: Packer): f64 {
  return <f64>packer.problem.mostLiveBytes;
}
