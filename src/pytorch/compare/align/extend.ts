import { type Moves, UNKNOWN_LIFE } from "./moves.js";

/** How much two sizes look like one tensor's, from -1 to 3. */
export type SizeScore = (ownBytes: number, otherBytes: number) => number;

/** A place in both runs. Going forward it is before these two moves, and going back it is after those before them. */
export interface Place {
  readonly own: number;
  readonly other: number;
}

/** How far two runs go on alike. It ends where its score is highest. */
export interface Stretch {
  readonly score: number;
  readonly end: Place;
}

const SKIP_COST = 3;
/** A path that falls this far behind the best is dropped. So up to 32 moves in a row can be skipped. */
const MOST_BEHIND = 32 * SKIP_COST;
const DROPPED = -(2 ** 30);
const MOST_WIDTH = 128;
export const MOST_ROWS = 2048;
const [PAIR, SKIP_OWN, SKIP_OTHER] = [0, 1, 2];

/**
 * The table of an edit distance, with a row for each move of its own and a column for each of the other run's. Only the
 * cells near the best path are filled, so the work goes with the length of a stretch and not with its square.
 */
export class Extender {
  /** All the cells that it has filled. */
  work = 0;
  private readonly steps = new Uint8Array((MOST_ROWS + 1) * MOST_WIDTH);
  private readonly firstColumns = new Int32Array(MOST_ROWS + 1);
  private readonly scores = [0, 1].map(() => new Int32Array(MOST_WIDTH));

  constructor(
    private readonly own: Moves,
    private readonly other: Moves,
    private readonly sizeScore: SizeScore,
  ) {}

  /** Goes through at most `rows` of its own moves, or back if that is negative. `onPair` gets the moves that it paired. */
  extend(from: Place, rows: number, onPair?: (own: number, other: number) => void): Stretch {
    const { steps, firstColumns } = this;
    const way = Math.sign(rows);
    const [ownBase, otherBase] = way > 0 ? [from.own - 1, from.other - 1] : [from.own, from.other];
    const lastColumn = way > 0 ? this.other.block.length - from.other : from.other;
    let [above, current] = this.scores;
    let [best, bestRow, bestColumn] = [0, 0, 0];
    // The columns of the row above that are still in the running.
    let [low, high] = [0, -1];

    for (let row = 0; row <= Math.abs(rows); row++) {
      const first = (firstColumns[row] = Math.max(low, high + 2 - MOST_WIDTH));
      const aboveFirst = firstColumns[row - 1];
      const last = Math.min(lastColumn, first + MOST_WIDTH - 1);
      let [nextLow, nextHigh, left] = [-1, -1, row === 0 ? SKIP_COST : DROPPED];
      for (let column = first; column <= last; column++) {
        let score = left - SKIP_COST;
        let step = SKIP_OTHER;
        if (column <= high && above[column - aboveFirst] - SKIP_COST > score) {
          score = above[column - aboveFirst] - SKIP_COST;
          step = SKIP_OWN;
        }
        if (column > low && column <= high + 1) {
          const paired = above[column - 1 - aboveFirst] + this.pairScore(ownBase + way * row, otherBase + way * column);
          if (paired >= score) {
            score = paired;
            step = PAIR;
          }
        }
        this.work++;
        left = current[column - first] = score;
        steps[row * MOST_WIDTH + column - first] = step;
        if (score >= best - MOST_BEHIND) {
          if (nextLow < 0) nextLow = column;
          nextHigh = column;
        } else if (column > high) break;
        if (score <= best) continue;
        best = score;
        bestRow = row;
        bestColumn = column;
      }
      if (nextLow < 0) break;
      [above, current, low, high] = [current, above, nextLow, nextHigh];
    }

    for (let [row, column] = [bestRow, bestColumn]; onPair && row > 0;) {
      const step = steps[row * MOST_WIDTH + column - firstColumns[row]];
      if (step === PAIR) onPair(ownBase + way * row, otherBase + way * column);
      if (step !== SKIP_OTHER) row--;
      if (step !== SKIP_OWN) column--;
    }
    return { score: best, end: { own: from.own + way * bestRow, other: from.other + way * bestColumn } };
  }

  private pairScore(ownMove: number, otherMove: number): number {
    const { own, other } = this;
    if (own.isFree[ownMove] !== other.isFree[otherMove]) return DROPPED;
    let score = this.sizeScore(own.bytes[ownMove], other.bytes[otherMove]);
    const ownLife = own.life[ownMove];
    const otherLife = other.life[otherMove];
    if (ownLife !== UNKNOWN_LIFE && otherLife !== UNKNOWN_LIFE) score += Math.abs(ownLife - otherLife) < 1 ? 1 : -2;
    else if (ownLife === otherLife) score += 1;
    const ownCaller = own.caller[ownMove];
    const otherCaller = other.caller[otherMove];
    return ownCaller !== otherCaller && ownCaller !== 0 && otherCaller !== 0 ? score - 6 : score;
  }
}
