import { NONE, Problem } from "../problem";
import { Column, Region } from "../region";
import { sortBy } from "../sort";

/** Puts a 0 bit after each bit. */
function spread(value: i32): i64 {
  let bits = <i64>value;
  bits = (bits | (bits << 16)) & 0x0000ffff0000ffff;
  bits = (bits | (bits << 8)) & 0x00ff00ff00ff00ff;
  bits = (bits | (bits << 4)) & 0x0f0f0f0f0f0f0f0f;
  bits = (bits | (bits << 2)) & 0x3333333333333333;
  return (bits | (bits << 1)) & 0x5555555555555555;
}

/**
 * The buffers that a greedy pass has yet to place. It finds the most urgent one that lies within a range of sections.
 *
 * It is a binary tree in an array: node n has the children 2n and 2n + 1. The leaves follow a Z-shaped curve through
 * the plane of (first, end), so a subtree holds like lifetimes, and most subtrees are all in a range or all out of it.
 */
@unmanaged
export class Waiting {
  problem: Problem;
  /** Higher goes first. Call `refill` after changing it. */
  urgency: Column<f64>;
  /** Nodes visited, for the owner to count and clear. */
  work: i64;
  leaves: i32;
  leafOf: Column<i32>;
  mostUrgent: Column<i32>;
  latestFirst: Column<i32>;
  earliestEnd: Column<i32>;

  static create(region: Region, problem: Problem): Waiting {
    const waiting = region.record<Waiting>();
    const count = problem.count;
    const leaves = (waiting.leaves = 1 << (32 - clz(count - 1)));
    waiting.problem = problem;
    waiting.urgency = region.column<f64>(count);
    waiting.leafOf = region.column<i32>(count);
    waiting.mostUrgent = region.column<i32>(2 * leaves);
    waiting.latestFirst = region.column<i32>(2 * leaves);
    waiting.earliestEnd = region.column<i32>(2 * leaves);

    // Borrow columns that are still unused as scratch space for the sort.
    const curve = waiting.urgency;
    const order = waiting.mostUrgent;
    for (let buffer = 0; buffer < count; buffer++) {
      curve[buffer] = <f64>((spread(problem.first[buffer]) << 1) | spread(problem.end[buffer]));
      order[buffer] = buffer;
    }
    sortBy(curve, order, waiting.latestFirst, count);
    for (let place = 0; place < count; place++) waiting.leafOf[order[place]] = leaves + place;
    return waiting;
  }

  @inline get isEmpty(): bool {
    return this.mostUrgent[1] == NONE;
  }

  refill(): void {
    for (let leaf = this.leaves + this.problem.count; leaf < 2 * this.leaves; leaf++) this.clear(leaf);
    for (let buffer = 0; buffer < this.problem.count; buffer++) {
      const leaf = this.leafOf[buffer];
      this.mostUrgent[leaf] = buffer;
      this.latestFirst[leaf] = this.problem.first[buffer];
      this.earliestEnd[leaf] = this.problem.end[buffer];
    }
    for (let node = this.leaves - 1; node > 0; node--) this.summarise(node);
  }

  remove(buffer: i32): void {
    this.clear(this.leafOf[buffer]);
    for (let node = this.leafOf[buffer] >> 1; node > 0; node >>= 1) this.summarise(node);
  }

  /** Gives `NONE` if no buffer lies within the sections. */
  @inline mostUrgentWithin(first: i32, end: i32): i32 {
    return this.search(1, first, end, NONE);
  }

  private search(node: i32, first: i32, end: i32, found: i32): i32 {
    this.work++;
    if (this.latestFirst[node] < first || this.earliestEnd[node] > end) return found;
    const buffer = this.mostUrgent[node];
    if (!this.beats(buffer, found)) return found;
    if (this.problem.first[buffer] >= first && this.problem.end[buffer] <= end) return buffer;
    const likelier = 2 * node + <i32>(this.mostUrgent[2 * node] != buffer);
    return this.search(likelier ^ 1, first, end, this.search(likelier, first, end, found));
  }

  @inline private beats(buffer: i32, other: i32): bool {
    return other == NONE || (buffer != NONE && this.urgency[buffer] > this.urgency[other]);
  }

  @inline private clear(leaf: i32): void {
    this.mostUrgent[leaf] = NONE;
    this.latestFirst[leaf] = -1;
    this.earliestEnd[leaf] = i32.MAX_VALUE;
  }

  @inline private summarise(node: i32): void {
    const left = this.mostUrgent[2 * node];
    const right = this.mostUrgent[2 * node + 1];
    this.work++;
    this.mostUrgent[node] = this.beats(right, left) ? right : left;
    this.latestFirst[node] = max(this.latestFirst[2 * node], this.latestFirst[2 * node + 1]);
    this.earliestEnd[node] = min(this.earliestEnd[2 * node], this.earliestEnd[2 * node + 1]);
  }
}
