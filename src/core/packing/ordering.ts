// A radix sort and a bit set for check-layout.ts. Sorting by comparison would make that check several times slower.

const DIGIT_BITS = 11;
const DIGIT_MASK = (1 << DIGIT_BITS) - 1;
const SIGN_BIT = 1 << 31;

/** The indices of `values`, in ascending order of value. It is a radix sort of the numbers' bits. */
export function ascending(values: Float64Array): Int32Array {
  const { length } = values;
  let [order, spare] = [new Int32Array(length), new Int32Array(length)];
  const words = new Int32Array(length);
  const view = new DataView(new ArrayBuffer(8));
  for (let index = 0; index < length; index++) order[index] = index;
  // The low half of each number's bits, and then the half with the sign.
  for (const half of [4, 0]) {
    let differing = 0;
    for (let index = 0; index < length; index++) {
      view.setFloat64(0, values[index]);
      // The bits of a negative number grow as it falls, so they are turned over.
      const turned = view.getInt32(0) >> 31;
      words[index] = view.getInt32(half) ^ (half === 0 ? turned | SIGN_BIT : turned);
      differing |= words[index] ^ words[0];
    }
    while (differing !== 0) {
      const shift = 31 - Math.clz32(differing & -differing);
      differing &= ~(DIGIT_MASK << shift);
      sortByDigit(order, spare, words, shift);
      [order, spare] = [spare, order];
    }
  }
  return order;
}

function sortByDigit(from: Int32Array, to: Int32Array, words: Int32Array, shift: number): void {
  const places = new Int32Array(DIGIT_MASK + 2);
  for (let index = 0; index < words.length; index++) places[((words[index] >>> shift) & DIGIT_MASK) + 1]++;
  for (let digit = 1; digit <= DIGIT_MASK; digit++) places[digit] += places[digit - 1];
  for (let at = 0; at < from.length; at++) to[places[(words[from[at]] >>> shift) & DIGIT_MASK]++] = from[at];
}

/** A set of whole numbers below a limit, as bits, with a smaller such set of the words that are not 0. */
export class RankSet {
  private readonly words: Int32Array;
  private readonly usedWords: RankSet | undefined;

  constructor(limit: number) {
    this.words = new Int32Array((limit >> 5) + 1);
    this.usedWords = this.words.length > 1 ? new RankSet(this.words.length) : undefined;
  }

  /** Adds `rank` if it is absent, and removes it if it is present. */
  toggle(rank: number): void {
    const before = this.words[rank >> 5];
    const after = (this.words[rank >> 5] = before ^ (1 << (rank & 31)));
    if (before === 0 || after === 0) this.usedWords?.toggle(rank >> 5);
  }

  /** The highest member below `rank`, or -1. */
  below(rank: number): number {
    const lower = this.words[rank >> 5] & ~(-1 << (rank & 31));
    if (lower !== 0) return (rank | 31) - Math.clz32(lower);
    const word = this.usedWords?.below(rank >> 5) ?? -1;
    return word < 0 ? -1 : word * 32 + 31 - Math.clz32(this.words[word]);
  }

  /** The lowest member above `rank`, or -1. */
  above(rank: number): number {
    const higher = this.words[rank >> 5] & (-2 << (rank & 31));
    if (higher !== 0) return (rank | 31) - Math.clz32(higher & -higher);
    const word = this.usedWords?.above(rank >> 5) ?? -1;
    return word < 0 ? -1 : word * 32 + 31 - Math.clz32(this.words[word] & -this.words[word]);
  }
}
