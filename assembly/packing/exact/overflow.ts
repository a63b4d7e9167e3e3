import { Column, Region } from "../region";
import { sortBy } from "../sort";
import { Conflict } from "./conflict";
import { Partial, State } from "./partial";
import { Preferences } from "./preferences";

/**
 * Finds dead ends early. For any section and height, the buffers in that section that cannot go below that height must
 * fit between it and the roof.
 */
@unmanaged
export class Overflow {
  partial: Partial;
  conflict: Conflict;
  preferences: Preferences;
  /** For each section, the total size of the buffers that cannot go below the height being tested. */
  above: Column<i64>;
  between: Column<i32>;
  scratch: Column<i32>;

  static create(region: Region, partial: Partial, conflict: Conflict, preferences: Preferences): Overflow {
    const overflow = region.record<Overflow>();
    overflow.partial = partial;
    overflow.conflict = conflict;
    overflow.preferences = preferences;
    overflow.above = region.column<i64>(partial.problem.sections + 1);
    overflow.between = region.column<i32>(partial.problem.count);
    overflow.scratch = region.column<i32>(partial.problem.count);
    return overflow;
  }

  /** Whether one of these sections has too little room over its own floor. If so, it sets the conflict. */
  isWithin(first: i32, end: i32): bool {
    for (let section = first; section < end; section++) {
      if (!this.isTight(section, this.partial.floor[section])) continue;
      this.conflict.set(section, section + 1, section);
      return true;
    }
    return false;
  }

  /** Whether the last lift, from `floor` to `height`, pushed up buffers that overflow some other section. */
  isAround(floor: i64, height: i64): bool {
    const partial = this.partial;
    let first = partial.liftedFirst;
    let end = partial.liftedEnd;
    partial.work += end - first;
    while (first < end && !this.isTight(first, height)) first++;
    while (first < end && !this.isTight(end - 1, height)) end--;
    if (first == end) return false;

    const above = this.above;
    const betweenCount = this.sumFrom(first, end, floor, height);
    let sum: i64 = 0;
    for (let section = first; section < end; section++) {
      above[section] = sum += above[section];
      if (sum && height + sum > partial.roofOver(section)) return this.blame(section, height);
    }
    sortBy(partial.lowest, this.between, this.scratch, betweenCount);
    for (let place = betweenCount - 1; place >= 0; place--) {
      const buffer = this.between[place];
      const lowest = partial.lowest[buffer];
      const size = partial.problem.size[buffer];
      const room = partial.roof - lowest;
      const from = max(partial.problem.first[buffer], first);
      const to = min(partial.problem.end[buffer], end);
      partial.work += to - from + 16;
      for (let section = from; section < to; section++) {
        const total = above[section] + size;
        above[section] = total;
        if (total > room && lowest + total > partial.roofOver(section)) return this.blame(section, lowest);
      }
    }
    return false;
  }

  @inline private isTight(section: i32, height: i64): bool {
    const load = this.partial.load[section];
    return load != 0 && height + load > this.partial.roofOver(section);
  }

  /** Fills `above` for `height`, as differences. Lists the buffers between the two heights, and returns how many. */
  private sumFrom(first: i32, end: i32, floor: i64, height: i64): i32 {
    const partial = this.partial;
    const problem = partial.problem;
    const from = partial.firstBuffer[partial.start];
    const to = partial.firstBuffer[end];
    let betweenCount = 0;
    this.above.fill(0, first, end + 1);
    for (let buffer = from; buffer < to; buffer++) {
      if (problem.end[buffer] <= first || partial.state[buffer] == State.PLACED) continue;
      if (partial.lowest[buffer] >= height) {
        this.above[max(problem.first[buffer], first)] += problem.size[buffer];
        this.above[min(problem.end[buffer], end)] -= problem.size[buffer];
      } else if (partial.lowest[buffer] > floor) this.between[betweenCount++] = buffer;
    }
    partial.work += 2 * (to - from + end - first);
    return betweenCount;
  }

  /** Sets the conflict: the section, and the nearest floors on either side that hold its buffers too high. */
  private blame(section: i32, height: i64): bool {
    const partial = this.partial;
    const problem = partial.problem;
    const highestThatFits = partial.roofOver(section) - this.above[section];
    let left = section;
    let right = section;
    while (left >= partial.start && partial.floor[left] <= highestThatFits) left--;
    while (right < problem.sections && partial.floor[right] <= highestThatFits) right++;
    const conflict = this.conflict;
    conflict.set(section, section + 1, section);
    const from = partial.firstBuffer[partial.start];
    const to = partial.firstBuffer[section + 1];
    for (let buffer = from; buffer < to; buffer++) {
      if (problem.end[buffer] <= section || partial.state[buffer] == State.PLACED) continue;
      if (partial.lowest[buffer] < height) continue;
      this.preferences.blameBuffer(buffer);
      const leftIsCheaper = conflict.first == left || (conflict.end <= right && section - left < right - section);
      const takesLeft = left >= problem.first[buffer] && (right >= problem.end[buffer] || leftIsCheaper);
      if (takesLeft) conflict.widen(left, section);
      else conflict.widen(section, right + 1);
    }
    partial.work += to - from + right - left;
    return true;
  }
}
