/** A chunk is split at this length, so that no change moves more items. */
const LONGEST_CHUNK = 512;

/** The index of the first item that passes a test which all later ones pass too. */
function firstIndex<Item>(items: readonly Item[], passes: (item: Item) => boolean): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (passes(items[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** A sorted list in which no two items compare equal. */
export class SortedList<Item> {
  size = 0;
  /** No chunk is empty. */
  private readonly chunks: Item[][] = [];

  constructor(private readonly compare: (one: Item, other: Item) => number) {}

  add(item: Item): void {
    const [chunkAt, at] = this.search((other) => this.compare(other, item) > 0);
    const chunk = (this.chunks[chunkAt] ??= []);
    chunk.splice(at, 0, item);
    if (chunk.length === LONGEST_CHUNK) this.chunks.splice(chunkAt + 1, 0, chunk.splice(LONGEST_CHUNK / 2));
    this.size++;
  }

  /** The item must be in the list. */
  remove(item: Item): void {
    const [chunkAt, at] = this.search((other) => this.compare(other, item) >= 0);
    this.chunks[chunkAt].splice(at, 1);
    if (this.chunks[chunkAt].length === 0) this.chunks.splice(chunkAt, 1);
    this.size--;
  }

  /** The last item that fails the test and the first that passes. Every item after one that passes must pass too. */
  around(passes: (item: Item) => boolean): [before: Item | undefined, after: Item | undefined] {
    const [chunkAt, at] = this.search(passes);
    const chunk: Item[] | undefined = this.chunks[chunkAt];
    return [at > 0 ? chunk[at - 1] : this.chunks[chunkAt - 1]?.at(-1), chunk?.[at]];
  }

  /** The n-th item, modulo the count; -1 is the last. */
  nth(pick: number): Item | undefined {
    if (pick === -1) return this.chunks.at(-1)?.at(-1);
    let index = pick % this.size;
    for (const chunk of this.chunks) {
      if (index < chunk.length) return chunk[index];
      index -= chunk.length;
    }
    return undefined;
  }

  find(passes: (item: Item) => boolean): Item | undefined {
    for (const chunk of this.chunks) for (const item of chunk) if (passes(item)) return item;
    return undefined;
  }

  toArray(): Item[] {
    return this.chunks.flat();
  }

  private search(passes: (item: Item) => boolean): [chunkAt: number, at: number] {
    if (this.size === 0) return [0, 0];
    const found = firstIndex(this.chunks, (chunk) => passes(chunk[chunk.length - 1]));
    const chunkAt = Math.min(found, this.chunks.length - 1);
    return [chunkAt, firstIndex(this.chunks[chunkAt], passes)];
  }
}
