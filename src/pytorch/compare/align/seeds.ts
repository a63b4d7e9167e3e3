import { mixHash, type Moves } from "./moves.js";

const SEED_MOVES = 6;
/** Of the places with one seed, this many are taken from where the last stretch ended, and as many from all over. */
const PLACES_OF_A_KIND = 8;

function greatestDivisor(one: number, other: number): number {
  return other === 0 ? one : greatestDivisor(other, one % other);
}

/** A size without the prime factors of the batches. It is the same for a tensor that goes with any power of the batch. */
function batchFreePart(bytes: number, batchProduct: number): number {
  let rest = bytes;
  while (rest > 0) {
    const divisor = greatestDivisor(rest, batchProduct);
    if (divisor === 1) break;
    do rest /= divisor;
    while (rest % divisor === 0);
  }
  return rest;
}

/** An index of the other run by short runs of moves, to find where two runs may go on alike once they have parted. */
export class Seeds {
  private readonly mask: number;
  /** The places with seed i are `places` from `starts[i]` up to `starts[i + 1]`, in order. */
  private readonly starts: Int32Array;
  private readonly places: Int32Array;

  constructor(
    other: Moves,
    private readonly batchProduct: number,
  ) {
    const { length } = other.block;
    this.mask = 2 ** Math.ceil(Math.log2(length + 1024)) - 1;
    const marks = this.marksOf(other, 0, length);
    const seeds = marks.map((_mark, move) => this.seedOf(marks, move));
    const starts = (this.starts = new Int32Array(this.mask + 2));
    for (const seed of seeds) starts[seed]++;
    for (let seed = 1; seed < starts.length; seed++) starts[seed] += starts[seed - 1];
    this.places = new Int32Array(length);
    for (let move = length - 1; move >= 0; move--) this.places[--starts[seeds[move]]] = move;
  }

  /** Some of the other run's moves that start as this one does, those from `near` on first. */
  placesLike(own: Moves, move: number, near: number): number[] {
    const seed = this.seedOf(this.marksOf(own, move, move + SEED_MOVES), 0);
    const all = this.places.subarray(this.starts[seed], this.starts[seed + 1]);
    let next = 0;
    for (let high = all.length; next < high;) {
      const middle = (next + high) >> 1;
      if (all[middle] < near) next = middle + 1;
      else high = middle;
    }
    const places = Array.from(all.subarray(next, next + PLACES_OF_A_KIND));
    // Steps of the golden ratio never fall in time with a program's loops, as even ones would.
    for (let taken = 0; taken < Math.min(all.length, PLACES_OF_A_KIND); taken++) {
      places.push(all[all.length <= PLACES_OF_A_KIND ? taken : Math.floor(all.length * ((taken * 0.618034) % 1))]);
    }
    return places;
  }

  private marksOf({ bytes, isFree }: Moves, from: number, to: number): Int32Array {
    return new Int32Array(bytes.subarray(from, to).length).map(
      (_mark, at) => 2 * batchFreePart(bytes[from + at], this.batchProduct) + isFree[from + at],
    );
  }

  private seedOf(marks: Int32Array, from: number): number {
    let hash = 0;
    for (let at = from; at < Math.min(from + SEED_MOVES, marks.length); at++) hash = mixHash(hash, marks[at]);
    return hash & this.mask;
  }
}
