import { LINE_BYTES, takeLines } from "../memory/bump";
import { Lease, TO_HOLE } from "./lease";

const HOLES_AT_ONCE: u32 = 1024;

let firstSpare: u32 = 0;
/**
 * Freeing may need a hole record, and must not fail. A free never adds a member to a heap's ring of leases and holes,
 * and at most every second member is a hole. So the pool keeps one hole for every two members, and this counts how many
 * more members it has holes for.
 */
let roomInRings: u32 = 0;

/**
 * A free extent. Offsets and sizes count units of the heap's alignment. Both its neighbours are leases.
 *
 *   0        8      16       20      24     28      32        36        40
 *   ┌────────┬──────┬────────┬───────┬──────┬───────┬─────────┬─────────┬────────┐
 *   │ offset │ size │ before │ after │ slot │ child │ sibling │ smaller │ larger │
 *   └────────┴──────┴────────┴───────┴──────┴───────┴─────────┴─────────┴────────┘
 *   44        48            56          58        59
 *   ┌─────────┬─────────────┬───────────┬─────────┬────────┐
 *   │ waiting │ waitingFrom │ sizeClass │ samples │ inTrie │
 *   └─────────┴─────────────┴───────────┴─────────┴────────┘
 *
 * Address 0 stands for "none". The first line of memory is unused, so a store through it is harmless and saves a branch.
 */
@unmanaged
export class Hole {
  offset: u64;
  size: u64;
  before: Lease;
  after: Lease;
  /** The address of the one link in the index that points here. In a spare hole, the next spare one. */
  slot: u32;
  child: Hole;
  sibling: Hole;
  smaller: Hole;
  larger: Hole;
  /** Only the lowest hole of a size keeps this, `waitingFrom` and `samples`. See EqualSizes. */
  waiting: Hole;
  waitingFrom: u64;
  sizeClass: u16;
  samples: u8;
  inTrie: bool;

  /** Call this before adding `members` to a ring. Returns false if memory cannot grow. */
  @inline static makeRoom(members: u32): bool {
    if (roomInRings < members && !addSpares()) return false;
    roomInRings -= members;
    return true;
  }

  @inline static returnRoom(members: u32): void {
    roomInRings += members;
  }

  @inline static take(): Hole {
    const hole = Hole.at(firstSpare);
    firstSpare = hole.slot;
    return hole;
  }

  @inline static at(address: u32): Hole {
    return changetype<Hole>(address);
  }

  @inline static get none(): Hole {
    return Hole.at(0);
  }

  @inline static in(slot: u32): Hole {
    return load<Hole>(slot);
  }

  @inline static linkedBy(link: u32): Hole {
    return Hole.at(link - TO_HOLE);
  }

  /** Starts to fetch the hole that a link leads to, if it does lead to one. WebAssembly has no prefetch but a load. */
  @inline static touch(link: u32): u32 {
    return load<u32>((link - TO_HOLE) * (link & TO_HOLE));
  }

  @inline get address(): u32 {
    return changetype<u32>(this);
  }

  @inline get childSlot(): u32 {
    return this.address + <u32>offsetof<Hole>("child");
  }

  @inline get waitingSlot(): u32 {
    return this.address + <u32>offsetof<Hole>("waiting");
  }

  @inline get siblingSlot(): u32 {
    return this.address + <u32>offsetof<Hole>("sibling");
  }

  /** The link to the smaller sizes for bit 0, and to the larger ones for bit 1. */
  @inline branchSlot(bit: u32): u32 {
    return this.address + <u32>offsetof<Hole>("smaller") + bit * 4;
  }

  @inline hangIn(slot: u32): void {
    store<u32>(slot, this.address);
    this.slot = slot;
  }

  @inline follow(before: Lease): void {
    before.after = this.address + TO_HOLE;
    this.before = before;
  }

  @inline precede(after: Lease): void {
    after.before = this.address + TO_HOLE;
    this.after = after;
  }

  @inline giveBack(): void {
    this.slot = firstSpare;
    firstSpare = this.address;
  }
}

function addSpares(): bool {
  const start = takeLines(HOLES_AT_ONCE);
  if (!start) return false;
  for (let index = HOLES_AT_ONCE; index > 0; index--) Hole.at(start + (index - 1) * LINE_BYTES).giveBack();
  roomInRings += 2 * HOLES_AT_ONCE;
  return true;
}
