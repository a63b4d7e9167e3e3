import { PAGE_BYTES } from "./bump";
import { Pages } from "./pages";

/** The two sizes of record, in bytes. All owners share one pool of each. */
export const NARROW: u32 = 32;
export const WIDE: u32 = 64;

// A handle is a whole number below 2^52 that names one life of one record:
//
//   51              26 25              0
//   ┌─────────────────┬────────────────┐
//   │   generation    │  address / 32  │
//   └─────────────────┴────────────────┘
//
// Generations start at 1, so no handle is 0 or a small number. A record that has used its last one is never used again.
const INDEX_BITS: i64 = 26;
const INDEX_MASK: u32 = (1 << 26) - 1;
const LAST_GENERATION: u32 = (1 << 26) - 1;

/** The first spare record of each pool. */
const firstSpares = memory.data(8, 4);

/**
 * The start of each record that a caller can hold a handle to.
 *
 *   0            4                8
 *   ┌────────────┬────────────────┬── … the subclass's 24 or 56 bytes
 *   │ generation │ owner          │
 *   └────────────┴────────────────┴──
 *
 * `owner` is the address of the heap or registry whose handle is live. In a spare record it links to the next spare
 * one, which is never an owner's address.
 */
@unmanaged
export class Record {
  generation: u32;
  owner: u32;

  /** The address of a spare record, with its other fields uninitialized, or 0 if memory cannot grow. */
  @inline static take(recordBytes: u32): u32 {
    let spare = load<u32>(poolOf(recordBytes));
    if (!spare) {
      spare = linkNewPage(recordBytes);
      if (!spare) return 0;
    }
    store<u32>(poolOf(recordBytes), changetype<Record>(spare).owner);
    return spare;
  }

  /** The address of the record that `handle` names, or 0 unless it is live and `owner`'s. */
  @inline static resolve(recordBytes: u32, owner: u32, handle: i64): u32 {
    const address = ((<u32>handle) & INDEX_MASK) * NARROW;
    if (!Pages.haveRecordAt(address, recordBytes)) return 0;
    const record = changetype<Record>(address);
    if (record.owner != owner) return 0;
    if (<i64>record.generation != handle >> INDEX_BITS) return 0;
    return address;
  }

  @inline get address(): u32 {
    return changetype<u32>(this);
  }

  /** Gives the handle of a record that has just come from `take`. */
  @inline issue(owner: u32): i64 {
    this.generation++;
    this.owner = owner;
    return this.handle;
  }

  @inline get handle(): i64 {
    return ((<i64>this.generation) << INDEX_BITS) | (<i64>(this.address / NARROW));
  }

  @inline giveBack(recordBytes: u32): void {
    if (this.generation == LAST_GENERATION) {
      this.owner = 0;
    } else {
      this.owner = load<u32>(poolOf(recordBytes));
      store<u32>(poolOf(recordBytes), this.address);
    }
  }
}

function poolOf(recordBytes: u32): usize {
  return firstSpares + (recordBytes / WIDE) * 4;
}

/** Gives the first of a list of new spare records, or 0 if memory cannot grow. */
function linkNewPage(recordBytes: u32): u32 {
  const page = Pages.take(recordBytes);
  if (!page) return 0;
  for (let next = page + recordBytes; next < page + PAGE_BYTES; next += recordBytes) {
    changetype<Record>(next - recordBytes).owner = next;
  }
  return page;
}
