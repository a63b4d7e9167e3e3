import { alignUp } from "../arithmetic";
import { NONE, WALL } from "../problem";
import { Column, Region } from "../region";
import { Partial, State } from "./partial";
import { Preferences } from "./preferences";
import { Symmetry } from "./symmetry";

/** Added to a buffer's urgency for each end that meets a side of the valley, and again if level with that side. */
const SNUG_BONUS: f64 = 2;
const OLD_PLACE_BONUS: f64 = 20;

/**
 * A level stretch of floor between higher ones. Each of its sections either gets a buffer right on the floor, or goes
 * bare and loses some room. So what lies on the floor is a path from one side to the other, over buffers and over
 * sections that have room to lose. A buffer that is on no such path is not worth a try.
 */
@unmanaged
export class Valley {
  partial: Partial;
  symmetry: Symmetry;
  preferences: Preferences;
  first: i32;
  end: i32;
  floor: i64;
  leftHeight: i64;
  rightHeight: i64;
  /** The lowest top that any buffer within the valley could have. */
  lowestTop: i64;
  /** The buffers that may go on the floor, in order of their first section. */
  candidates: Column<i32>;
  candidateCount: i32;
  /** The section to decide next. `ease` is its number of choices over its weight, or 0 if it has only one choice. */
  section: i32;
  ease: f64;
  mayGoBare: Column<bool>;
  reachedFromLeft: Column<bool>;
  reachedFromRight: Column<bool>;
  coverSteps: Column<i32>;

  static create(region: Region, partial: Partial, preferences: Preferences): Valley {
    const valley = region.record<Valley>();
    const edges = partial.problem.sections + 1;
    valley.partial = partial;
    valley.preferences = preferences;
    valley.symmetry = Symmetry.create(region, partial);
    valley.candidates = region.column<i32>(partial.problem.count);
    valley.mayGoBare = region.column<bool>(edges);
    valley.reachedFromLeft = region.column<bool>(edges);
    valley.reachedFromRight = region.column<bool>(edges);
    valley.coverSteps = region.column<i32>(edges);
    return valley;
  }

  @inline get lowerSide(): i64 {
    return min(this.leftHeight, this.rightHeight);
  }

  /** Lists the candidates of the valley that the fields describe. Gives the lowest top among them. */
  findCandidates(): i64 {
    const partial = this.partial;
    const problem = partial.problem;
    const from = partial.firstBuffer[this.first];
    const to = partial.firstBuffer[this.end];
    let lowestCandidateTop = WALL;
    this.candidateCount = 0;
    this.lowestTop = WALL;
    for (let buffer = from; buffer < to; buffer++) {
      if (partial.state[buffer] == State.PLACED || problem.end[buffer] > this.end) continue;
      const top = alignUp(this.floor, problem.align[buffer]) + problem.size[buffer];
      this.lowestTop = min(this.lowestTop, top);
      if (partial.state[buffer] == State.DEFERRED || this.symmetry.forbids(buffer, this.floor)) continue;
      this.candidates[this.candidateCount++] = buffer;
      lowestCandidateTop = min(lowestCandidateTop, top);
    }
    partial.work += 8 + to - from + 8 * this.candidateCount;
    return lowestCandidateTop;
  }

  /** Whether there is a path across, if all that is over a bare section must be at `bareHeight` or higher. */
  findPaths(bareHeight: i64): bool {
    const partial = this.partial;
    const problem = partial.problem;
    const fromLeft = this.reachedFromLeft;
    const fromRight = this.reachedFromRight;
    partial.work += 6 * (this.end - this.first);
    fromLeft.fill(false, this.first, this.end + 1);
    fromLeft[this.first] = true;
    for (let section = this.first, place = 0; section < this.end; section++) {
      this.mayGoBare[section] = bareHeight + partial.load[section] <= partial.roofOver(section);
      if (fromLeft[section] && this.mayGoBare[section]) fromLeft[section + 1] = true;
      for (; place < this.candidateCount && problem.first[this.candidates[place]] == section; place++) {
        if (fromLeft[section]) fromLeft[problem.end[this.candidates[place]]] = true;
      }
    }
    if (!fromLeft[this.end]) return false;
    fromRight[this.end] = true;
    for (let section = this.end - 1, place = this.candidateCount - 1; section >= this.first; section--) {
      fromRight[section] = fromRight[section + 1] && this.mayGoBare[section];
      for (; place >= 0 && problem.first[this.candidates[place]] == section; place--) {
        if (fromRight[problem.end[this.candidates[place]]]) fromRight[section] = true;
      }
    }
    return true;
  }

  /** Picks the section with the fewest choices for its weight, and then the buffer to try there, or `NONE`. */
  choose(): i32 {
    const problem = this.partial.problem;
    this.coverSteps.fill(0, this.first, this.end + 1);
    for (let place = 0; place < this.candidateCount; place++) {
      const buffer = this.candidates[place];
      if (!this.isOnPath(buffer)) continue;
      this.coverSteps[problem.first[buffer]] += 1;
      this.coverSteps[problem.end[buffer]] -= 1;
    }
    this.section = NONE;
    this.ease = Infinity;
    for (let section = this.first, covers = 0; section < this.end; section++) {
      covers += this.coverSteps[section];
      if (!covers) continue;
      const goesBare = this.mayGoBare[section] && this.reachedFromLeft[section] && this.reachedFromRight[section + 1];
      const choices = covers + <i32>goesBare;
      const ease = choices == 1 ? 0 : <f64>choices / this.preferences.sectionWeight(section);
      if (ease >= this.ease) continue;
      this.ease = ease;
      this.section = section;
    }
    return this.mostUrgent();
  }

  private mostUrgent(): i32 {
    const problem = this.partial.problem;
    let chosen = NONE;
    let highest = -Infinity;
    for (let place = 0; place < this.candidateCount; place++) {
      const buffer = this.candidates[place];
      if (problem.first[buffer] > this.section) break;
      if (problem.end[buffer] <= this.section || !this.isOnPath(buffer)) continue;
      const top = this.floor + problem.size[buffer];
      let urgency = this.preferences.urgency[buffer];
      if (problem.first[buffer] == this.first) urgency += top == this.leftHeight ? 2 * SNUG_BONUS : SNUG_BONUS;
      if (problem.end[buffer] == this.end) urgency += top == this.rightHeight ? 2 * SNUG_BONUS : SNUG_BONUS;
      if (this.preferences.lastFloor[buffer] == this.floor) urgency += OLD_PLACE_BONUS;
      if (urgency <= highest) continue;
      highest = urgency;
      chosen = buffer;
    }
    return chosen;
  }

  @inline private isOnPath(buffer: i32): bool {
    const problem = this.partial.problem;
    return this.reachedFromLeft[problem.first[buffer]] && this.reachedFromRight[problem.end[buffer]];
  }
}
