/** Where a generator's decisions come from. A source of zeros gives the simplest outcome of each. */
export class Choices {
  /** `word` gives a 32-bit number. */
  constructor(readonly word: () => number) {}

  below(limit: number): number {
    return limit > 0 ? this.word() % limit : 0;
  }

  between(least: number, most: number): number {
    return least + this.below(most - least + 1);
  }

  oneIn(odds: number): boolean {
    return this.below(odds) === odds - 1;
  }

  /** The n-th item, modulo the count. */
  pick<Item>(items: readonly Item[]): Item {
    return items[this.below(items.length)];
  }

  list<Item>(length: number, make: () => Item): Item[] {
    return Array.from({ length }, make);
  }
}

/** MurmurHash3's finaliser. */
function scramble(word: number): number {
  let z = Math.imul(word ^ (word >>> 16), 0x85ebca6b);
  z = Math.imul(z ^ (z >>> 13), 0xc2b2ae35);
  return (z ^ (z >>> 16)) >>> 0;
}

/** A stream of choices that depends on nothing but these safe integers. */
export function seededChoices(...seeds: number[]): Choices {
  let [low, high] = [1, 2];
  for (const seed of seeds) {
    low = scramble(low + high + (seed >>> 0));
    high = scramble((high ^ low) + Math.floor(seed / 2 ** 32) + 0x7f4a7c15);
  }
  return new Choices(() => scramble(scramble((low = (low + 0x9e3779b9) >>> 0)) ^ high));
}

/** Like `seededChoices`, but seed 0 takes the simplest outcome every time, which gives shrinking somewhere to go. */
export function shrinkableChoices(seed: number): Choices {
  return seed === 0 ? new Choices(() => 0) : seededChoices(seed);
}
