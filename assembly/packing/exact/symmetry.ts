import { greatestCommonDivisor } from "../arithmetic";
import { NONE, Problem } from "../problem";
import { Column, Region } from "../region";
import { Partial, State } from "./partial";

const PAST_ANY_SIZE: i64 = (<i64>1) << 53;

/**
 * Symmetry breaking: of layouts that differ only by swapping buffers, these rules let one through. Each swap moves a
 * longer buffer down, or a larger one among buffers of one length, so the rules never exclude all such layouts.
 */
@unmanaged
export class Symmetry {
  partial: Partial;
  /** A shift by a multiple of this keeps every buffer aligned. */
  period: i64;
  /** For each buffer, the previous one with the same lifetime, size and alignment, or `NONE`. */
  twin: Column<i32>;

  static create(region: Region, partial: Partial): Symmetry {
    const symmetry = region.record<Symmetry>();
    const problem = partial.problem;
    symmetry.partial = partial;
    symmetry.twin = findTwins(region, problem);
    let period: i64 = 1;
    for (let buffer = 0; buffer < problem.count && period < PAST_ANY_SIZE; buffer++) {
      const factor = problem.align[buffer] / greatestCommonDivisor(problem.align[buffer], period);
      period = factor > PAST_ANY_SIZE / period ? PAST_ANY_SIZE : period * factor;
    }
    symmetry.period = period;
    return symmetry;
  }

  /** Whether a buffer should not be the next on its level floor. */
  @inline forbids(buffer: i32, floor: i64): bool {
    const partial = this.partial;
    const problem = partial.problem;
    const twin = this.twin[buffer];
    if (twin != NONE && partial.state[twin] != State.PLACED) return true;
    const under = partial.lastPlaced[problem.first[buffer]];
    if (under == NONE || problem.end[under] != problem.end[buffer]) return false;
    const offset = partial.offsets[under];
    if (offset + problem.size[under] != floor) return false;
    // The larger goes below, as the search would try first anyway.
    const isLarger = problem.size[buffer] > problem.size[under];
    return this.canSink(buffer, offset) && (isLarger || !this.canSink(under, offset));
  }

  /** A buffer that spans a whole level part of the problem, and can go first with no loss. Else `NONE`. */
  foundation(first: i32, end: i32): i32 {
    const partial = this.partial;
    for (let buffer = partial.firstBuffer[first]; buffer < partial.firstBuffer[first + 1]; buffer++) {
      partial.work++;
      if (partial.state[buffer] == State.PLACED || partial.problem.end[buffer] != end) continue;
      if (this.canSink(buffer, partial.floor[first])) return buffer;
    }
    return NONE;
  }

  /** Whether it could move down to that offset, and push up by its own size all that it passes. */
  private canSink(buffer: i32, offset: i64): bool {
    const keepsAlignment = offset % this.period == 0 && this.partial.problem.size[buffer] % this.period == 0;
    return keepsAlignment && !this.partial.mayOverhang(buffer);
  }
}

function findTwins(region: Region, problem: Problem): Column<i32> {
  const twin = region.column<i32>(problem.count);
  const slotBits = 33 - clz(problem.count);
  const slots = region.column<i32>(1 << slotBits);
  slots.fill(NONE, 0, 1 << slotBits);
  for (let buffer = 0; buffer < problem.count; buffer++) {
    const lifetime = ((<i64>problem.first[buffer]) << 32) | problem.end[buffer];
    const hash = mix(mix(mix(lifetime) + problem.bytes[buffer]) + problem.align[buffer]);
    let slot = <i32>(hash >>> (64 - slotBits));
    while (slots[slot] != NONE && !areTwins(problem, slots[slot], buffer)) slot = (slot + 1) & ((1 << slotBits) - 1);
    twin[buffer] = slots[slot];
    slots[slot] = buffer;
  }
  return twin;
}

function mix(value: i64): i64 {
  return (value ^ (value >>> 32)) * 0x9e3779b97f4a7c15;
}

function areTwins(problem: Problem, one: i32, other: i32): bool {
  const sameLifetime = problem.first[one] == problem.first[other] && problem.end[one] == problem.end[other];
  return sameLifetime && problem.bytes[one] == problem.bytes[other] && problem.align[one] == problem.align[other];
}
