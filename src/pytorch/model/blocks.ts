import { FreeList } from "./free-list.js";

/** The blocks that one stream may take from one memory pool, in one size class. */
export class Pool {
  readonly free = new FreeList<Block>();
  /** A pool has at most one expandable segment, since the model gives such a segment unlimited address space. */
  expandable: Segment | undefined;

  constructor(
    readonly stream: number,
    /** 0 for the default pool; any other is private to a graph or a `MemPool`. */
    readonly owner: number,
    readonly small: boolean,
  ) {}
}

export class Segment {
  /** The unmapped blocks of an expandable segment, in address order. The last one is infinitely long. */
  readonly holes: Block[] = [];

  constructor(
    readonly id: number,
    readonly pool: Pool,
    readonly address: number,
    /** Breaks ties between free blocks of equal size: the lower rank wins, and then the lower address. */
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
  /** The value of `Cache.searches` when the block last joined the free list, from which its age is computed. */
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
