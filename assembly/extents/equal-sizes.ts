// The holes of one size, with the lowest offset on top. Thousands may share a small size, and most are merged away
// before any request reaches them. So only the low ones are kept in order, in a pairing heap. Those at or above the
// offset `waitingFrom` wait in a plain list, which joins the heap if the heap's top ever passes that offset.
//
// `waitingFrom` is the lowest offset among the first few holes to arrive. Whatever its value, the top is exact, and a
// hole leaves the list only once: joining takes O(1), and leaving amortised O(log n).
import { Hole } from "./hole";

const SAMPLES: u8 = 16;

export class EqualSizes {
  /** Starts an empty waiting list on a new top. */
  @inline static start(top: Hole): void {
    top.waiting = Hole.none;
    top.waitingFrom = u64.MAX_VALUE;
    top.samples = SAMPLES;
  }

  /** Adds a hole whose offset is higher than the top's. It does not branch, since offsets cannot be predicted. */
  @inline static join(top: Hole, hole: Hole): void {
    const samples = top.samples;
    const from = select<u64>(hole.offset, top.waitingFrom, u32(samples != 0) & u32(hole.offset < top.waitingFrom));
    top.waitingFrom = from;
    top.samples = samples - u8(samples != 0);
    const slot = select<u32>(top.waitingSlot, top.childSlot, hole.offset >= from);
    Hole.in(slot).hangIn(hole.siblingSlot);
    hole.hangIn(slot);
  }

  /** Moves the waiting list to a new top. */
  @inline static handOver(top: Hole, successor: Hole): void {
    top.waiting.hangIn(successor.waitingSlot);
    successor.waitingFrom = top.waitingFrom;
    successor.samples = top.samples;
  }

  /** Removes a top that is not alone, and gives the new one. */
  @inline static removeTop(top: Hole): Hole {
    let successor = EqualSizes.successorOf(top);
    if (successor.address && successor.offset < top.waitingFrom) {
      EqualSizes.handOver(top, successor);
      return successor;
    }
    if (top.waiting.address) {
      const rival = meldSiblings(top.waiting);
      successor = successor.address ? EqualSizes.meld(successor, rival) : rival;
    }
    EqualSizes.start(successor);
    return successor;
  }

  /** Makes `hole`, whose offset is higher, the first child of `parent`. */
  @inline static adopt(parent: Hole, hole: Hole): void {
    parent.child.hangIn(hole.siblingSlot);
    hole.hangIn(parent.childSlot);
  }

  /** Melds the children of `hole` into one heap, and gives its top. */
  @inline static successorOf(hole: Hole): Hole {
    const first = hole.child;
    return first.address && first.sibling.address ? meldSiblings(first) : first;
  }

  /** Removes a hole that is not on top. */
  @inline static removeInner(hole: Hole): void {
    const successor = EqualSizes.successorOf(hole);
    let slot = hole.slot;
    if (successor.address) {
      successor.hangIn(slot);
      slot = successor.siblingSlot;
    }
    hole.sibling.hangIn(slot);
  }

  @inline static meld(one: Hole, other: Hole): Hole {
    const isLower = one.offset < other.offset;
    const top = select<Hole>(one, other, isLower);
    EqualSizes.adopt(top, select<Hole>(other, one, isLower));
    return top;
  }
}

/** The two passes of a pairing heap: pairs from left to right, then the pairs from right to left. */
function meldSiblings(first: Hole): Hole {
  let pairs = Hole.none;
  let next = first;
  do {
    let pair = next;
    next = pair.sibling;
    if (next.address) {
      const partner = next;
      next = partner.sibling;
      pair = EqualSizes.meld(pair, partner);
    }
    pair.sibling = pairs;
    pairs = pair;
  } while (next.address);

  let top = pairs;
  for (next = top.sibling; next.address;) {
    const pair = next;
    next = pair.sibling;
    top = EqualSizes.meld(top, pair);
  }
  return top;
}
