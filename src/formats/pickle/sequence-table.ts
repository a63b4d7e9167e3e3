import { count, LimitError } from "../../core/support/index.js";

export type Column = Uint8Array | Uint16Array | Int16Array | Int32Array | Float64Array;

const QUADRUPLED_LENGTH = 2 ** 22;

/** A longer copy of a column. The pages that are not yet written take no memory. */
export function grown<Values extends Column>(column: Values, leastLength = 0): Values {
  const length = Math.max((column.length < QUADRUPLED_LENGTH ? 4 : 2) * column.length, leastLength);
  const longer = new (column.constructor as new (length: number) => Values)(length);
  longer.set(column);
  return longer;
}

/** Numbers each distinct sequence, from 0, and stores it once. */
export class SequenceTable<Items extends Uint8Array | Int32Array> {
  size = 0;
  /** Sequence i is `items` from `starts[i]` up to `starts[i + 1]`. */
  starts = new Int32Array(1024);
  private hashes = new Int32Array(1024);
  /** Open addressing. A slot holds an id plus one. */
  private slots = new Int32Array(2048);

  constructor(
    public items: Items,
    private readonly noun: string,
    private readonly maxSequences: number,
    private readonly maxItems: number,
  ) {}

  idOf(source: Items, from: number, to: number): number {
    let hash = to - from;
    for (let at = from; at < to; at++) hash = (Math.imul(hash, 0x01000193) + source[at]) | 0;
    hash = Math.imul(hash ^ (hash >>> 15), 0x85ebca6b);
    hash ^= hash >>> 13;

    const { slots, starts, items } = this;
    let slot = hash & (slots.length - 1);
    for (; slots[slot] !== 0; slot = (slot + 1) & (slots.length - 1)) {
      const id = slots[slot] - 1;
      if (this.hashes[id] !== hash || starts[id + 1] - starts[id] !== to - from) continue;
      let at = from;
      for (let stored = starts[id]; at < to && items[stored] === source[at]; stored++) at++;
      if (at === to) return id;
    }
    return this.add(source.subarray(from, to), hash, slot);
  }

  at(id: number): Items {
    return this.items.subarray(this.starts[id], this.starts[id + 1]) as Items;
  }

  private add(sequence: ArrayLike<number>, hash: number, slot: number): number {
    const id = this.size++;
    const end = this.starts[id] + sequence.length;
    const { noun, maxSequences, maxItems } = this;
    const itemNoun = this.items.BYTES_PER_ELEMENT === 1 ? "byte" : "item";
    if (id >= maxSequences)
      throw new LimitError(`The file is over the limit of ${count(maxSequences, `distinct ${noun}`)}.`);
    if (end > maxItems) throw new LimitError(`The file's ${noun}s are over the limit of ${count(maxItems, itemNoun)}.`);
    if (end > this.items.length) this.items = grown(this.items, end);
    if (id + 2 > this.starts.length) [this.starts, this.hashes] = [grown(this.starts), grown(this.hashes)];
    this.items.set(sequence, this.starts[id]);
    this.starts[id + 1] = end;
    this.hashes[id] = hash;
    this.slots[slot] = id + 1;
    if (2 * this.size > this.slots.length) this.rehash();
    return id;
  }

  private rehash(): void {
    const slots = (this.slots = new Int32Array(2 * this.slots.length));
    for (let id = 0; id < this.size; id++) {
      let slot = this.hashes[id] & (slots.length - 1);
      while (slots[slot] !== 0) slot = (slot + 1) & (slots.length - 1);
      slots[slot] = id + 1;
    }
  }
}
