import { alignDown, alignUp } from "../arithmetic";
import { NONE, Problem } from "../problem";
import { Column, Region } from "../region";
import { Stack } from "./stack";

export enum State {
  /** Not placed. */
  OPEN,
  /** Not placed, and some other buffer that is not placed must go under it. */
  DEFERRED,
  PLACED,
}

/** An entry of the undo trail: a buffer's state before a move changed it. */
@unmanaged
export class Change {
  lowest: i64;
  buffer: i32;
  state: State;
}

/** A partial layout, built from the bottom up to fit a target. Its moves can be undone in reverse order. */
@unmanaged
export class Partial {
  problem: Problem;
  /** Counted by all parts of the search, and cleared by its owner. */
  work: i64;
  targetBytes: i64;
  /** The target, rounded down to the unit. */
  roof: i64;
  /** The first section that has a buffer left to place. */
  start: i32;
  /** The sections of the buffers whose `lowest` the last `lift` changed. */
  liftedFirst: i32;
  liftedEnd: i32;
  trail: Stack<Change>;

  // `floor` to `lastPlaced` are indexed by section. `load`, `crossing` and `overhanging` count only unplaced buffers.
  floor: Column<i64>;
  load: Column<i64>;
  /** How many buffers are also in the previous section. Where there are none, the problem splits in two. */
  crossing: Column<i32>;
  /** How many buffers may pass the roof; see `mayOverhang`. */
  overhanging: Column<i32>;
  /** The first buffer that starts here or later. */
  firstBuffer: Column<i32>;
  /** The last placed buffer that starts here. */
  lastPlaced: Column<i32>;

  // This column and those below are indexed by buffer.
  state: Column<State>;
  /** The highest floor in its sections. */
  lowest: Column<i64>;
  offsets: Column<i64>;
  placedBefore: Column<i32>;

  static create(region: Region, problem: Problem, trailRoom: i32): Partial {
    const partial = region.record<Partial>();
    partial.problem = problem;
    partial.trail = Stack.create<Change>(region, trailRoom);
    partial.floor = region.column<i64>(problem.sections + 1);
    partial.load = region.column<i64>(problem.sections + 1);
    partial.crossing = region.column<i32>(problem.sections + 1);
    partial.overhanging = region.column<i32>(problem.sections + 1);
    partial.firstBuffer = region.column<i32>(problem.sections + 1);
    partial.lastPlaced = region.column<i32>(problem.sections + 1);
    partial.state = region.column<State>(problem.count);
    partial.lowest = region.column<i64>(problem.count);
    partial.offsets = region.column<i64>(problem.count);
    partial.placedBefore = region.column<i32>(problem.count);
    for (let buffer = problem.count - 1; buffer >= 0; buffer--) partial.firstBuffer[problem.first[buffer]] = buffer;
    partial.firstBuffer[problem.sections] = problem.count;
    return partial;
  }

  clear(targetBytes: i64): void {
    const problem = this.problem;
    const sections = problem.sections;
    this.targetBytes = targetBytes;
    this.roof = alignDown(targetBytes, problem.unit);
    this.start = this.trail.length = 0;
    this.floor.fill(0, 0, sections + 1);
    this.load.fill(0, 0, sections + 1);
    this.crossing.fill(0, 0, sections + 1);
    this.overhanging.fill(0, 0, sections + 1);
    this.lastPlaced.fill(NONE, 0, sections);
    this.state.fill(State.OPEN, 0, problem.count);
    this.lowest.fill(0, 0, problem.count);
    // Write each sum as differences between neighbouring sections, and then accumulate them.
    for (let buffer = 0; buffer < problem.count; buffer++) {
      const first = problem.first[buffer];
      const end = problem.end[buffer];
      this.load[first] += problem.size[buffer];
      this.load[end] -= problem.size[buffer];
      this.crossing[first + 1] += 1;
      this.crossing[end] -= 1;
      this.overhanging[first] += <i32>this.mayOverhang(buffer);
      this.overhanging[end] -= <i32>this.mayOverhang(buffer);
    }
    for (let section = 1; section <= sections; section++) {
      this.load[section] += this.load[section - 1];
      this.crossing[section] += this.crossing[section - 1];
      this.overhanging[section] += this.overhanging[section - 1];
    }
    this.work += 8 * problem.count;
  }

  /** Whether it can end one unit past the roof, with only its padding past the target. */
  @inline mayOverhang(buffer: i32): bool {
    const problem = this.problem;
    return this.roof + problem.unit - (problem.size[buffer] - problem.bytes[buffer]) <= this.targetBytes;
  }

  /** What the rest of a section's buffers must stay under. */
  @inline roofOver(section: i32): i64 {
    return this.roof + select<i64>(this.problem.unit, 0, this.overhanging[section] != 0);
  }

  /** Puts a buffer on its floor, which must be level. */
  place(buffer: i32): void {
    const problem = this.problem;
    const first = problem.first[buffer];
    this.offsets[buffer] = alignUp(this.floor[first], problem.align[buffer]);
    this.placedBefore[buffer] = this.lastPlaced[first];
    this.lastPlaced[first] = buffer;
    this.note(buffer);
    this.state[buffer] = State.PLACED;
    this.count(buffer, -1);
    this.lift(first, problem.end[buffer], this.offsets[buffer] + problem.size[buffer], true);
  }

  defer(buffer: i32): void {
    this.note(buffer);
    this.state[buffer] = State.DEFERRED;
  }

  /** Raises a level floor to `height`. If a placed buffer raised it, the deferred buffers above become open again. */
  lift(first: i32, end: i32, height: i64, byBuffer: bool): void {
    const ends = this.problem.end;
    const states = this.state;
    const from = this.firstBuffer[this.start];
    const to = this.firstBuffer[end];
    this.floor.fill(height, first, end);
    this.liftedFirst = first;
    this.liftedEnd = end;
    for (let buffer = from; buffer < to; buffer++) {
      if (ends[buffer] <= first || states[buffer] == State.PLACED) continue;
      const rises = this.lowest[buffer] < height;
      if (rises || (byBuffer && states[buffer] == State.DEFERRED)) this.note(buffer);
      if (byBuffer) states[buffer] = State.OPEN;
      if (!rises) continue;
      this.lowest[buffer] = height;
      this.liftedFirst = min(this.liftedFirst, this.problem.first[buffer]);
      this.liftedEnd = max(this.liftedEnd, ends[buffer]);
    }
    this.work += to - from + end - first;
  }

  /** Undoes every change since the trail had `trailLength` entries, and resets these sections to `floor`. */
  undo(trailLength: i32, first: i32, end: i32, floor: i64): void {
    this.work += this.trail.length - trailLength + end - first;
    this.floor.fill(floor, first, end);
    this.start = min(this.start, first);
    while (this.trail.length > trailLength) {
      const change = this.trail.pop();
      const buffer = change.buffer;
      if (this.state[buffer] == State.PLACED) {
        this.count(buffer, 1);
        this.lastPlaced[first] = this.placedBefore[buffer];
      }
      this.state[buffer] = change.state;
      this.lowest[buffer] = change.lowest;
    }
  }

  @inline private note(buffer: i32): void {
    const change = this.trail.push();
    change.buffer = buffer;
    change.state = this.state[buffer];
    change.lowest = this.lowest[buffer];
  }

  private count(buffer: i32, times: i32): void {
    const first = this.problem.first[buffer];
    const end = this.problem.end[buffer];
    const size = this.problem.size[buffer] * times;
    const overhangs = <i32>this.mayOverhang(buffer) * times;
    for (let section = first; section < end; section++) {
      this.load[section] += size;
      this.crossing[section] += times;
      this.overhanging[section] += overhangs;
    }
    this.crossing[first] -= times;
    this.work += end - first;
  }
}
