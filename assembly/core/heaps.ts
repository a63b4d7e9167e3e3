import { Heap, NO_FIT as NOTHING_FITS } from "../extents/heap";
import { Hole } from "../extents/hole";
import { Lease } from "../extents/lease";
import { NARROW, Record, WIDE } from "../memory/record";
import { BAD_ALIGN, BAD_HANDLE, BAD_POINTER, BAD_SIZE, isAlign, isSize, Kind, NO_FIT, NO_MEMORY, OK } from "./checks";
import { holds, itemOf } from "./exchange";

@unmanaged
class Request {
  bytes: i64;
  block: i64;
  offset: i64;
}

@unmanaged
class Statistics {
  capacity: i64;
  leasedBytes: i64;
  freeBytes: i64;
  largestFreeExtent: i64;
}

@unmanaged
class FreeExtent {
  offset: i64;
  bytes: i64;
}

function heapOf(handle: i64): Heap {
  return changetype<Heap>(Record.resolve(WIDE, Kind.HEAP, handle));
}

/** The lease of a block. Its address is 0 unless both handles are live, and the block belongs to the heap. */
function leaseOf(heap: Heap, block: i64): Lease {
  return Lease.at(heap.address ? Record.resolve(NARROW, heap.address, block) : 0);
}

export function heap_create(capacity: i64, align: i64): i64 {
  if (!isSize(capacity)) return BAD_SIZE;
  if (!isAlign(align) || capacity % align != 0) return BAD_ALIGN;
  const heap = Heap.create(capacity, align);
  return heap.address ? heap.issue(Kind.HEAP) : NO_MEMORY;
}

export function heap_dispose(handle: i64): i64 {
  const heap = heapOf(handle);
  if (!heap.address) return BAD_HANDLE;
  heap.dispose();
  return OK;
}

export function heap_grow(handle: i64, capacity: i64): i64 {
  const heap = heapOf(handle);
  if (!heap.address) return BAD_HANDLE;
  if (!isSize(capacity) || capacity < heap.toBytes(heap.capacity)) return BAD_SIZE;
  if (capacity % heap.toBytes(1) != 0) return BAD_ALIGN;
  return heap.grow(capacity) ? OK : NO_MEMORY;
}

export function heap_allocate(handle: i64, bytes: i64): i64 {
  const heap = heapOf(handle);
  if (!heap.address) return BAD_HANDLE;
  if (!isSize(bytes)) return BAD_SIZE;
  const block = heap.allocate(bytes);
  if (block > 0) return block;
  return block == NOTHING_FITS ? NO_FIT : NO_MEMORY;
}

export function heap_reserve(handle: i64, at: u32, count: u32): i64 {
  if (!heapOf(handle).address) return BAD_HANDLE;
  if (!holds<Request>(at, count)) return BAD_POINTER;
  for (let index: u32 = 0; index < count; index++) if (!isSize(itemOf<Request>(at, index).bytes)) return BAD_SIZE;
  for (let index: u32 = 0; index < count; index++) {
    const request = itemOf<Request>(at, index);
    const block = heap_allocate(handle, request.bytes);
    if (block < 0) {
      // Freeing merges fully, so this restores exactly the earlier free extents.
      while (index > 0) heap_free(handle, itemOf<Request>(at, --index).block);
      return block;
    }
    request.block = block;
    request.offset = heap_offset(handle, block);
  }
  return OK;
}

export function heap_free(handle: i64, block: i64): i64 {
  const heap = heapOf(handle);
  const lease = leaseOf(heap, block);
  if (!lease.address) return BAD_HANDLE;
  heap.free(lease);
  return OK;
}

export function heap_offset(handle: i64, block: i64): i64 {
  const heap = heapOf(handle);
  const lease = leaseOf(heap, block);
  return lease.address ? heap.toBytes(lease.offset) : BAD_HANDLE;
}

export function heap_size(handle: i64, block: i64): i64 {
  const heap = heapOf(handle);
  const lease = leaseOf(heap, block);
  return lease.address ? heap.toBytes(lease.size) : BAD_HANDLE;
}

export function heap_statistics(handle: i64, at: u32): i64 {
  const heap = heapOf(handle);
  if (!heap.address) return BAD_HANDLE;
  if (!holds<Statistics>(at, 1)) return BAD_POINTER;
  const statistics = itemOf<Statistics>(at, 0);
  statistics.capacity = heap.toBytes(heap.capacity);
  statistics.leasedBytes = heap.toBytes(heap.leased);
  statistics.freeBytes = heap.toBytes(heap.capacity - heap.leased);
  statistics.largestFreeExtent = heap.toBytes(heap.largestSize());
  return OK;
}

export function heap_free_extents(handle: i64, at: u32, room: u32): i64 {
  const heap = heapOf(handle);
  if (!heap.address) return BAD_HANDLE;
  if (!holds<FreeExtent>(at, room)) return BAD_POINTER;
  let count: u32 = 0;
  for (let hole = heap.holeAfter(Hole.none); hole.address; hole = heap.holeAfter(hole), count++) {
    if (count >= room) continue;
    itemOf<FreeExtent>(at, count).offset = heap.toBytes(hole.offset);
    itemOf<FreeExtent>(at, count).bytes = heap.toBytes(hole.size);
  }
  return count;
}
