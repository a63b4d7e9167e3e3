import { NONE, WALL } from "../problem";
import { Conflict } from "./conflict";
import { Valley } from "./valley";

export enum Kind {
  /** Place a buffer. If that fails, defer it. */
  TRY,
  DEFER,
  /** Place a foundation: a buffer that can go first with no loss, so no alternative is tried. */
  FOUND,
  /** Give up the room in a valley, up to its lower side. */
  FILL,
}

/** One step of the search, with what it takes to undo it. */
@unmanaged
export class Move {
  /** The floor of its sections before the move. */
  floor: i64;
  kind: Kind;
  buffer: i32;
  first: i32;
  end: i32;
  /** The sections that forced it. */
  causeFirst: i32;
  causeEnd: i32;
  trailLength: i32;
  /** The furthest `end` of this move and those before it. */
  reach: i32;

  set(kind: Kind, buffer: i32, first: i32, end: i32, floor: i64): void {
    this.kind = kind;
    this.buffer = buffer;
    this.causeFirst = this.first = first;
    this.causeEnd = this.end = end;
    this.floor = floor;
  }
}

/**
 * Looks at each valley in the first independent part of the remaining problem, and writes the next move: a forced one
 * if any, or else one in the lowest valley. At a dead end it sets the conflict, and returns false.
 */
export function chooseMove(valley: Valley, move: Move, conflict: Conflict): bool {
  const partial = valley.partial;
  const problem = partial.problem;
  const floors = partial.floor;
  const crossing = partial.crossing;
  let chosenFloor = WALL;
  let chosenEase = Infinity;
  for (let first = partial.start, end = first; first == partial.start || crossing[first]; first = end) {
    const floor = floors[first];
    do end++;
    while (floors[end] == floor && crossing[end]);
    partial.work += end - first + 2;
    const leftHeight = crossing[first] ? floors[first - 1] : WALL;
    const rightHeight = crossing[end] ? floors[end] : WALL;
    if (leftHeight < floor || rightHeight < floor) continue;
    valley.first = first;
    valley.end = end;
    valley.floor = floor;
    valley.leftHeight = leftHeight;
    valley.rightHeight = rightHeight;

    const foundation = valley.lowerSide == WALL ? valley.symmetry.foundation(first, end) : NONE;
    if (foundation != NONE) {
      move.set(Kind.FOUND, foundation, first, end, floor);
      return true;
    }
    conflict.set(first - <i32>(leftHeight != WALL), end + <i32>(rightHeight != WALL));
    const bareHeight = min(valley.findCandidates(), valley.lowerSide);
    if (valley.candidateCount && !valley.findPaths(bareHeight)) return false;
    const buffer = valley.candidateCount ? valley.choose() : NONE;
    if (buffer == NONE) {
      // If a buffer would fit in the room that is given up, a layout with it there is no worse, and is tried elsewhere.
      if (valley.lowestTop <= valley.lowerSide) return false;
      move.set(Kind.FILL, NONE, first, end, floor);
      move.causeFirst = conflict.first;
      move.causeEnd = conflict.end;
      return true;
    }
    const rank = valley.ease ? floor : -1;
    if (rank > chosenFloor || (rank == chosenFloor && valley.ease >= chosenEase)) continue;
    chosenFloor = rank;
    chosenEase = valley.ease;
    move.set(Kind.TRY, buffer, problem.first[buffer], problem.end[buffer], floor);
  }
  return true;
}
