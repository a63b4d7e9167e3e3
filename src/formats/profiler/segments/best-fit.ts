// Estimates the free memory that a trace never touches. PyTorch takes the smallest free block that fits. So if it
// passed over a block that seems a better fit, that block must be larger than the trace shows. Rooms (see rooms.ts)
// start as small as the trace allows, and are widened until they explain every choice.
import type { Moves } from "../moves.js";
import { Evidence } from "./evidence.js";
import type { Holding } from "./holding.js";
import type { Room } from "./rooms.js";
import { Widening } from "./widening.js";

const MOST_PASSES = 16;
/** Bounds the moves and rooms that are visited, over all passes of all attempts. */
const MOST_WORK = 2 ** 20;
/** A long run repeats itself, so its first steps are enough. */
const MOST_MOVES = MOST_WORK / 4;

/** `spareBytes` is the most that the rooms can grow by. */
export function widenRooms(
  moves: Moves,
  rooms: Room[],
  later: readonly Holding[],
  spareBytes: number,
  expandable = false,
): Room[] {
  if (rooms.length === 0) return rooms;
  // Once the cache has been emptied, it is not known which rooms are left.
  const firstFall = moves.growth.findIndex((bytes) => bytes < 0);
  const evidence = new Evidence(
    moves,
    Math.min(firstFall < 0 ? moves.length : firstFall, MOST_MOVES),
    rooms,
    later,
    expandable,
  );
  const refuted = new Set<number>();
  let best: Widening | undefined;
  let passesLeft = MOST_WORK / (evidence.length + rooms.length + moves.firstFrees.length);
  do {
    const attempt = new Widening(evidence, rooms, spareBytes, refuted);
    for (let passes = 1; attempt.pass() && passes < MOST_PASSES && passesLeft > 1; passes++) passesLeft--;
    if (!best || attempt.contradictions < best.contradictions) best = attempt;
    if (attempt.suspect === undefined || refuted.has(attempt.suspect)) break;
    refuted.add(attempt.suspect);
  } while (--passesLeft > 0);
  return best.rooms.ranges;
}
