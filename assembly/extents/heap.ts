import { NARROW, Record, WIDE } from "../memory/record";
import { FreeIndex } from "./free-index";
import { Hole } from "./hole";
import { Lease, TO_HOLE } from "./lease";

/** What `allocate` gives in place of a handle. */
export const NO_FIT: i64 = 0;
export const NO_MEMORY: i64 = -1;

/**
 *   0      8          16       24           32      36      40       44
 *   ┌──────┬──────────┬────────┬────────────┬───────┬───────┬────────┐
 *   │Record│ capacity │ leased │ alignShift │ index │ fence │ carved │
 *   └──────┴──────────┴────────┴────────────┴───────┴───────┴────────┘
 *
 * `fence` is a lease with no owner that closes the ring, so nothing merges past either end.
 *
 * `carved` is the hole that the last allocation shortened, perhaps to nothing. It is still filed under its old size, and
 * the lease before the new one still links to it, so whatever reads the index or the ring calls `settle` first. Putting
 * that off gives the processor work to do while a `free` waits for its records to come from memory.
 */
@unmanaged
export class Heap extends Record {
  capacity: u64;
  leased: u64;
  alignShift: u64;
  index: FreeIndex;
  fence: Lease;
  carved: Hole;

  /** Its address is 0 if memory cannot grow. */
  static create(capacityBytes: u64, alignBytes: u64): Heap {
    const heap = changetype<Heap>(Record.take(WIDE));
    const fence = Lease.at(Record.take(NARROW));
    const index = FreeIndex.take(capacityBytes >> ctz(alignBytes));
    if (!heap.address || !fence.address || !index.address || !Hole.makeRoom(2)) {
      if (heap.address) heap.giveBack(WIDE);
      if (fence.address) fence.giveBack(NARROW);
      if (index.address) index.giveBack();
      return changetype<Heap>(0);
    }
    heap.owner = fence.owner = 0;
    heap.capacity = heap.leased = 0;
    heap.alignShift = ctz(alignBytes);
    heap.index = index;
    heap.fence = fence;
    heap.carved = Hole.none;
    fence.follow(fence);
    heap.extendTo(capacityBytes >> heap.alignShift);
    return heap;
  }

  dispose(): void {
    this.settle();
    let link = this.fence.address;
    do {
      if (link & TO_HOLE) {
        Hole.linkedBy(link).giveBack();
        link = Hole.linkedBy(link).after.address;
      } else {
        Lease.at(link).giveBack(NARROW);
        link = Lease.at(link).after;
      }
      Hole.returnRoom(1);
    } while (link != this.fence.address);
    this.index.giveBack();
    this.giveBack(WIDE);
  }

  /** Grows to a capacity that is no smaller. Returns false, and changes nothing, if memory cannot grow. */
  grow(capacityBytes: u64): bool {
    const capacity = capacityBytes >> this.alignShift;
    if (capacity == this.capacity) return true;
    this.settle();
    if (!Hole.makeRoom(1)) return false;
    const index = this.index.grownFor(capacity);
    if (!index.address) {
      Hole.returnRoom(1);
      return false;
    }
    this.index = index;
    this.extendTo(capacity);
    return true;
  }

  @inline allocate(bytes: i64): i64 {
    const size = ((<u64>(max<i64>(bytes, 1) - 1)) >> this.alignShift) + 1;
    if (size > this.capacity) return NO_FIT;
    if (this.carved.address) this.settle();
    const hole = this.index.bestFit(size);
    if (!hole.address) return NO_FIT;
    if (!Hole.makeRoom(1)) return NO_MEMORY;
    const lease = Lease.at(Record.take(NARROW));
    if (!lease.address) {
      Hole.returnRoom(1);
      return NO_MEMORY;
    }

    lease.offset = hole.offset;
    lease.size = size;
    lease.before = hole.before.address;
    hole.follow(lease);
    hole.offset += size;
    hole.size -= size;
    this.carved = hole;
    this.leased += size;
    return lease.issue(this.address);
  }

  /** Needs no memory, so it cannot fail. */
  @inline free(lease: Lease): void {
    // Prefetch both neighbours. The sum goes to the unused first line of memory, or the compiler would drop the loads.
    store<u32>(0, Hole.touch(lease.before) + Hole.touch(lease.after));
    this.settleInline();
    this.leased -= lease.size;
    this.addHole(lease.offset, lease.size, lease.before, lease.after);
    lease.giveBack(NARROW);
  }

  largestSize(): u64 {
    this.settle();
    return this.index.largestSize();
  }

  /** The next hole by offset, or `Hole.none` after the last. Pass `Hole.none` to get the first. */
  holeAfter(hole: Hole): Hole {
    this.settle();
    let link = hole.address ? hole.after.address : this.fence.after;
    while (!(link & TO_HOLE) && link != this.fence.address) link = Lease.at(link).after;
    return link & TO_HOLE ? Hole.linkedBy(link) : Hole.none;
  }

  @inline toBytes(units: u64): i64 {
    return <i64>(units << this.alignShift);
  }

  private settle(): void {
    this.settleInline();
  }

  @inline private settleInline(): void {
    const hole = this.carved;
    if (!hole.address) return;
    this.carved = Hole.none;
    const lease = hole.before;
    Lease.at(lease.before).after = lease.address;
    const index = this.index;
    index.remove(hole);
    if (hole.size) return index.insert(hole);
    hole.after.follow(lease);
    hole.giveBack();
    Hole.returnRoom(1);
  }

  private extendTo(capacity: u64): void {
    this.addHole(this.capacity, capacity - this.capacity, this.fence.before, this.fence.address);
    this.capacity = capacity;
  }

  /**
   * Puts a free extent between two members of the ring. A neighbouring hole is extended rather than replaced, so that
   * the lease on its far side, which is seldom in the cache, need not be updated.
   */
  @inline private addHole(offset: u64, size: u64, before: u32, after: u32): void {
    const index = this.index;
    let hole: Hole;
    if (after & TO_HOLE) {
      hole = Hole.linkedBy(after);
      index.remove(hole);
      size += hole.size;
      if (before & TO_HOLE) {
        const lower = Hole.linkedBy(before);
        index.remove(lower);
        offset = lower.offset;
        size += lower.size;
        before = lower.before.address;
        lower.giveBack();
        Hole.returnRoom(1);
      }
      hole.offset = offset;
      hole.follow(Lease.at(before));
      Hole.returnRoom(1);
    } else {
      if (before & TO_HOLE) {
        hole = Hole.linkedBy(before);
        index.remove(hole);
        size += hole.size;
        Hole.returnRoom(1);
      } else {
        hole = Hole.take();
        hole.offset = offset;
        hole.follow(Lease.at(before));
      }
      hole.precede(Lease.at(after));
    }
    hole.size = size;
    index.insert(hole);
  }
}
