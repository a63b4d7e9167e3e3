import { Problem } from "../problem";
import { Region } from "../region";
import { Conflict } from "./conflict";
import { chooseMove, Kind, Move } from "./moves";
import { Overflow } from "./overflow";
import { Change, Partial } from "./partial";
import { Preferences } from "./preferences";
import { Stack } from "./stack";
import { Valley } from "./valley";

export enum Phase {
  BUILDING,
  BACKING_UP,
  RESTARTING,
  /** `partial.offsets` is within the target. */
  SOLVED,
  /** No layout is within the target. */
  EXHAUSTED,
}

const DEAD_ENDS_PER_RUN: i64 = 50;

/** 1, 1, 2, 1, 1, 2, 4, 1, …: Luby's lengths of runs, for when the best length is not known. */
function luby(run: i32): i64 {
  const bits = 32 - clz(run);
  return run == (1 << bits) - 1 ? 1 << (bits - 1) : luby(run - (1 << (bits - 1)) + 1);
}

// Room for the undo trail. A small problem gets enough for its deepest search; a large one restarts if it runs out.
function trailRoom(count: i32): i32 {
  return <i32>min<i64>(4 * <i64>count * count, 1 << 20) + 2 * count + 2;
}

function movesRoom(count: i32): i32 {
  return <i32>min<i64>(<i64>count * count, 1 << 16) + 4 * count + 2;
}

/** A depth-first search for a layout within a target. It restarts often, with runs that grow, so it is complete. */
@unmanaged
export class Search {
  phase: Phase;
  runs: i32;
  deadEndsLeft: i64;
  partial: Partial;
  preferences: Preferences;
  conflict: Conflict;
  overflow: Overflow;
  valley: Valley;
  moves: Stack<Move>;

  /** An upper bound on what `create` takes from its region. */
  static bytesFor(count: i32): u32 {
    return 2048 + 160 * count + trailRoom(count) * <u32>offsetof<Change>() + movesRoom(count) * <u32>offsetof<Move>();
  }

  static create(region: Region, problem: Problem, seed: u64): Search {
    const search = region.record<Search>();
    search.partial = Partial.create(region, problem, trailRoom(problem.count));
    search.preferences = Preferences.create(region, problem, seed);
    search.conflict = region.record<Conflict>();
    search.overflow = Overflow.create(region, search.partial, search.conflict, search.preferences);
    search.valley = Valley.create(region, search.partial, search.preferences);
    search.moves = Stack.create<Move>(region, movesRoom(problem.count));
    return search;
  }

  /** Restarts with a new target, and keeps the preferences learnt so far. */
  aimAt(targetBytes: i64): void {
    this.partial.clear(targetBytes);
    this.settle();
    this.phase = this.overflow.isWithin(0, this.partial.problem.sections) ? Phase.EXHAUSTED : Phase.BUILDING;
  }

  /** Does about `work` steps, or fewer if the search ends. Returns the steps done. */
  advance(work: i64): i64 {
    const partial = this.partial;
    while (this.phase < Phase.SOLVED && partial.work < work) {
      partial.work += 16;
      if (this.phase == Phase.BUILDING) this.build();
      else if (this.phase == Phase.BACKING_UP) this.backUp();
      else if (this.moves.length) this.undo();
      else this.beginRun();
    }
    const done = partial.work;
    partial.work = 0;
    return done;
  }

  private build(): void {
    const partial = this.partial;
    const moves = this.moves;
    while (partial.start < partial.problem.sections && !partial.load[partial.start]) partial.start++;
    const reach = moves.length ? moves.top.reach : 0;
    if (partial.start == partial.problem.sections) this.phase = Phase.SOLVED;
    else if (moves.length && reach <= partial.start) this.settle();
    else if (!this.runs) this.beginRun();
    else if (!moves.hasRoomFor(1) || !partial.trail.hasRoomFor(partial.problem.count)) this.phase = Phase.RESTARTING;
    else {
      const move = moves.push();
      if (!chooseMove(this.valley, move, this.conflict)) {
        moves.pop();
        this.meetDeadEnd();
        return;
      }
      move.trailLength = partial.trail.length;
      move.reach = max(reach, move.end);
      if (!this.make(move)) this.meetDeadEnd();
      else if (move.kind == Kind.FOUND && moves.length == 1) this.settle();
    }
  }

  /** False at a dead end. */
  private make(move: Move): bool {
    const partial = this.partial;
    const buffer = move.buffer;
    if (move.kind == Kind.FILL) partial.lift(move.first, move.end, this.valley.lowerSide, false);
    else {
      partial.place(buffer);
      this.preferences.lastFloor[buffer] = move.floor;
      if (partial.offsets[buffer] + partial.problem.bytes[buffer] > partial.targetBytes) {
        this.conflict.set(move.first, move.end);
        return false;
      }
    }
    const overflow = this.overflow;
    return !overflow.isWithin(move.first, move.end) && !overflow.isAround(move.floor, partial.floor[move.first]);
  }

  private meetDeadEnd(): void {
    this.preferences.blameSections(this.conflict);
    this.deadEndsLeft--;
    this.phase = Phase.BACKING_UP;
  }

  /** Takes back one move. A move that had no part in the conflict is not worth making another way. */
  private backUp(): void {
    if (!this.moves.length) {
      this.phase = Phase.EXHAUSTED;
      return;
    }
    const conflict = this.conflict;
    const move = this.undo();
    if (!conflict.touches(move.first, move.end)) return;
    conflict.widen(move.causeFirst, move.causeEnd);
    if (move.kind != Kind.TRY) return;
    this.moves.push();
    move.kind = Kind.DEFER;
    move.causeFirst = conflict.first;
    move.causeEnd = conflict.end;
    this.partial.defer(move.buffer);
    this.preferences.forgetFloor(move.buffer);
    this.phase = this.deadEndsLeft > 0 ? Phase.BUILDING : Phase.RESTARTING;
  }

  private undo(): Move {
    const move = this.moves.pop();
    this.partial.undo(move.trailLength, move.first, move.end, move.floor);
    return move;
  }

  /** Makes the moves so far final. Call it when none of them can affect what is left to place. */
  private settle(): void {
    this.moves.length = this.partial.trail.length = this.runs = 0;
  }

  private beginRun(): void {
    const partial = this.partial;
    const first = partial.start;
    let end = first + 1;
    while (partial.crossing[end]) end++;
    const from = partial.firstBuffer[first];
    const to = partial.firstBuffer[end];
    if (this.runs) this.preferences.loosen(end - first, from, to);
    this.preferences.shuffle(first, end, from, to);
    partial.work += 12 * (to - from);
    this.deadEndsLeft = DEAD_ENDS_PER_RUN * luby(++this.runs);
    this.phase = Phase.BUILDING;
  }
}
