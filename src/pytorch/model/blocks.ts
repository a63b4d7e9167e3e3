import { FreeList } from "./free-list.js";

/** The blocks that one stream may take from one memory pool, in one size class. */
export class Pool {
  readonly free = new FreeList<Block>();
  /** A pool has at most one expandable segment, since its address space has no end. */
  expandable: Segment | undefined;

  constructor(
    readonly stream: number,
    /** 0 for the default pool; any other is private to a graph or a `MemPool`. */
    readonly owner: number,
    readonly small: boolean,
  ) {}
}

export class Segment {
  /** Where the blocks without memory behind them lie, by address. The last one has no end. */
  readonly holes: Block[] = [];

  constructor(
    readonly id: number,
    readonly pool: Pool,
    readonly address: number,
    /** Decides between free blocks of one size, before their addresses do. */
    readonly rank: number,
    /** 0 unless the segment is expandable. */
    readonly pageBytes: number,
  ) {}
}

export const FREE = 0;
export const USED = 1;
export const UNMAPPED = 2;

/** A piece of a segment, linked to its neighbours. */
export class Block {
  previous: Block | undefined = undefined;
  next: Block | undefined = undefined;
  /** The count of searches when it was last listed as free, which gives its age. */
  listedAt = 0;

  constructor(
    readonly segment: Segment,
    public address: number,
    public bytes: number,
    public state: typeof FREE | typeof USED | typeof UNMAPPED,
  ) {}

  get isWholeSegment(): boolean {
    return this.previous === undefined && this.next === undefined;
  }

  /** Keeps the first `bytes`, and gives the rest as a new block in the same state. */
  split(bytes: number): Block {
    const rest = new Block(this.segment, this.address + bytes, this.bytes - bytes, this.state);
    rest.previous = this;
    rest.next = this.next;
    if (this.next) this.next.previous = rest;
    this.next = rest;
    this.bytes = bytes;
    return rest;
  }

  absorb(next: Block): void {
    this.bytes += next.bytes;
    this.next = next.next;
    if (next.next) next.next.previous = this;
  }
}
