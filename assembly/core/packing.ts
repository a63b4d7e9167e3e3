// The packing calls of core.wasm. They check everything that assembly/modules/packing.ts leaves to its caller.
import { Record, WIDE } from "../memory/record";
import {
  add,
  create,
  dispose,
  lowerBoundBytes,
  MAX_BUFFERS,
  NO_CAPACITY,
  offsetOf,
  peakBytes,
  run,
} from "../modules/packing";
import { Packer } from "../packing/packer";
import { BAD_ALIGN, BAD_ARGUMENT, BAD_HANDLE, BAD_SIZE, NO_MEMORY, OK, OUT_OF_ORDER, OVERFLOW } from "./checks";
import { isAlign, isSize, Kind, MAX_SIZE } from "./checks";

@unmanaged
class Packing extends Record {
  /** The arena that the buffers would need one above another, at the worst padding. */
  stackedBytes: i64;
  packer: Packer;
  room: u32;
  count: u32;
  hasRun: bool;
}

function packingOf(handle: i64): Packing {
  return changetype<Packing>(Record.resolve(WIDE, Kind.PACKING, handle));
}

export function pack_create(room: u32, capacity: i64): i64 {
  if (room > <u32>MAX_BUFFERS) return BAD_ARGUMENT;
  if (!isSize(capacity) && capacity != <i64>NO_CAPACITY) return BAD_SIZE;
  const packing = changetype<Packing>(Record.take(WIDE));
  if (!packing.address) return NO_MEMORY;
  const packer = create(room, <f64>capacity);
  if (!packer) {
    packing.giveBack(WIDE);
    return NO_MEMORY;
  }
  packing.packer = changetype<Packer>(packer);
  packing.stackedBytes = 0;
  packing.room = room;
  packing.count = 0;
  packing.hasRun = false;
  return packing.issue(Kind.PACKING);
}

export function pack_dispose(handle: i64): i64 {
  const packing = packingOf(handle);
  if (!packing.address) return BAD_HANDLE;
  dispose(packing.packer);
  packing.giveBack(WIDE);
  return OK;
}

export function pack_add(handle: i64, bytes: i64, start: i64, end: i64, align: i64): i64 {
  const packing = packingOf(handle);
  if (!packing.address) return BAD_HANDLE;
  if (!isSize(bytes)) return BAD_SIZE;
  if (!isAlign(align)) return BAD_ALIGN;
  if (start < -MAX_SIZE || end > MAX_SIZE || end <= start) return BAD_ARGUMENT;
  if (packing.hasRun || packing.count == packing.room) return OUT_OF_ORDER;
  const stackedBytes = packing.stackedBytes + bytes + align - 1;
  if (stackedBytes > MAX_SIZE) return OVERFLOW;
  add(packing.packer, <f64>bytes, <f64>start, <f64>end, <f64>align);
  packing.stackedBytes = stackedBytes;
  return packing.count++;
}

export function pack_run(handle: i64, steps: i32): i64 {
  const packing = packingOf(handle);
  if (!packing.address) return BAD_HANDLE;
  if (steps < 0) return BAD_ARGUMENT;
  packing.hasRun = true;
  return run(packing.packer, steps);
}

export function pack_peak(handle: i64): i64 {
  const packing = packingOf(handle);
  if (!packing.address) return BAD_HANDLE;
  return packing.hasRun ? <i64>peakBytes(packing.packer) : OUT_OF_ORDER;
}

export function pack_lower_bound(handle: i64): i64 {
  const packing = packingOf(handle);
  if (!packing.address) return BAD_HANDLE;
  return packing.hasRun ? <i64>lowerBoundBytes(packing.packer) : OUT_OF_ORDER;
}

export function pack_offset(handle: i64, index: u32): i64 {
  const packing = packingOf(handle);
  if (!packing.address) return BAD_HANDLE;
  if (index >= packing.count) return BAD_ARGUMENT;
  return packing.hasRun ? <i64>offsetOf(packing.packer, index) : OUT_OF_ORDER;
}
