import { Extender, MOST_ROWS, type Place, type SizeScore } from "./extend.js";
import type { Moves } from "./moves.js";
import { Seeds } from "./seeds.js";
import { followMajority } from "./vote.js";

/** Seeds are looked up for this many moves from where two runs parted. */
const SEARCHED_MOVES = 16;
/** Every place is tried for the first few rows, and only the best of them for as long as they last. */
const [TRIAL_ROWS, TRIAL_MARGIN, FINALISTS] = [48, 12, 6];
/** What about eight moves score that are alike in every way. Chance gives less. */
const LEAST_SCORE = 32;
/** The cells that may be filled. Past that it skips ahead, so that runs with nothing in common are soon done with. */
const [WORK_FOR_A_MOVE, SPARE_WORK] = [200, 30_000_000];

/**
 * For each move of a run, the like move of another run of that program, or -1. It follows both for as long as they go on
 * alike, and then looks for another place to go on from. That may be an earlier one, since all steps of a loop are alike:
 * so the runs may differ in their numbers of steps, and start anywhere.
 */
export function alignMoves(own: Moves, other: Moves, sizeScore: SizeScore, batchProduct: number): Int32Array {
  const { length } = own.block;
  const partners = new Int32Array(length).fill(-1);
  const pair = (ownMove: number, otherMove: number): void => void (partners[ownMove] = otherMove);
  const extender = new Extender(own, other, sizeScore);
  const seeds = new Seeds(other, batchProduct);
  const rowsFrom = (place: Place, most: number): number => Math.min(most, length - place.own);
  const ranked = (places: Place[], rows: number) =>
    places
      .map((place) => ({ place, score: extender.extend(place, rowsFrom(place, rows)).score }))
      .sort((one, another) => another.score - one.score);

  function bestPlaceNear(from: Place): Place | undefined {
    const byOffset = new Map([[from.other - from.own, from]]);
    for (let move = from.own; move < Math.min(from.own + SEARCHED_MOVES, length); move++) {
      for (const place of seeds.placesLike(own, move, from.other)) {
        // All start at one move, so that their scores compare.
        const start = { own: from.own, other: Math.max(0, place - (move - from.own)) };
        byOffset.set(start.other - start.own, start);
      }
    }
    const tried = ranked([...byOffset.values()], TRIAL_ROWS);
    const finalists = tried.slice(0, FINALISTS).filter(({ score }) => score >= tried[0].score - TRIAL_MARGIN);
    const [best] = ranked(
      finalists.map(({ place }) => place),
      MOST_ROWS,
    );
    return best.score >= Math.min(LEAST_SCORE, 2 * length) ? best.place : undefined;
  }

  let at: Place = { own: 0, other: 0 };
  let [pairedUpTo, isOnTrack] = [0, false];
  while (at.own < length) {
    const maySearch = extender.work < WORK_FOR_A_MOVE * at.own + SPARE_WORK;
    const start: Place | undefined = isOnTrack ? at : maySearch ? bestPlaceNear(at) : undefined;
    if (!start) {
      at = { own: at.own + SEARCHED_MOVES, other: at.other };
      continue;
    }
    for (let back = start, rows = 1; back.own > pairedUpTo && rows > 0;) {
      const { end } = extender.extend(back, -Math.min(MOST_ROWS, back.own - pairedUpTo), pair);
      [back, rows] = [end, back.own - end.own];
    }
    at = extender.extend(start, rowsFrom(start, MOST_ROWS), pair).end;
    pairedUpTo = at.own;
    isOnTrack = at.own - start.own > MOST_ROWS - TRIAL_ROWS;
  }
  return followMajority(own, other, partners);
}
