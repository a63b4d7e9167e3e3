import type { AddressRange } from "../spans.js";
import { Block, FREE, Pool, Segment, UNMAPPED } from "./blocks.js";
import type { TieBreak } from "./rules.js";
import { roundUp } from "./sizes.js";

/** What the allocator asks of the CUDA driver. */
export interface Driver {
  /** Null if the driver refuses. */
  segmentAddress(bytes: number): number | null;
  expandableAddress(pool: Pool): number;
  mapped(segment: Segment, address: number, bytes: number): void;
  unmapped(segment: Segment, address: number, bytes: number): void;
}

/** The memory held from the driver, and the operations that change it. `CachingAllocator` decides when to use them. */
export class Cache {
  readonly pools: Pool[] = [];
  reservedBytes = 0;
  /** Searches of the default large pools: the clock by which garbage collection tells a block's age. */
  searches = 0;
  private readonly poolsByOwner: Pool[][] = [];
  private segmentCount = 0;

  constructor(
    private readonly driver: Driver,
    private readonly tieBreak: TieBreak,
  ) {}

  pool(stream: number, owner: number, small: boolean): Pool {
    const ofOwner = (this.poolsByOwner[owner] ??= []);
    const index = 2 * stream + Number(small);
    if (ofOwner[index] === undefined) this.pools.push((ofOwner[index] = new Pool(stream, owner, small)));
    return ofOwner[index];
  }

  list(block: Block): void {
    block.state = FREE;
    block.listedAt = this.searches;
    block.segment.pool.free.add(block);
  }

  /** Puts a block on the free list, merged with its free neighbours, and returns the merged block. */
  recycle(block: Block): Block {
    const { previous, next } = block;
    const { free } = block.segment.pool;
    if (next !== undefined && next.state === FREE) {
      free.remove(next);
      block.absorb(next);
    }
    if (previous !== undefined && previous.state === FREE) {
      free.remove(previous);
      previous.absorb(block);
      block = previous;
    }
    this.list(block);
    return block;
  }

  requestSegment(pool: Pool, bytes: number): Block | undefined {
    const address = this.driver.segmentAddress(bytes);
    return address === null ? undefined : this.addSegment(pool, bytes, address);
  }

  /** Adds a segment, and returns the single free block that covers it. */
  addSegment(pool: Pool, bytes: number, address: number): Block {
    const id = this.segmentCount++;
    const block = new Block(new Segment(id, pool, address, this.tieBreak === "age" ? id : 0, 0), address, bytes, FREE);
    this.reservedBytes += bytes;
    this.driver.mapped(block.segment, address, bytes);
    this.list(block);
    return block;
  }

  addExpandableSegment(pool: Pool, pageBytes: number, address = this.driver.expandableAddress(pool)): Segment {
    const segment = new Segment(this.segmentCount++, pool, address, 0, pageBytes);
    segment.holes.push(new Block(segment, address, Infinity, UNMAPPED));
    return (pool.expandable = segment);
  }

  /** Maps a range inside an unmapped block, and returns the free block that the range became part of. */
  map(hole: Block, address: number, bytes: number): Block {
    const { segment } = hole;
    const block = address > hole.address ? hole.split(address - hole.address) : hole;
    const remaining = block === hole ? [] : [hole];
    if (bytes < block.bytes) remaining.push(block.split(bytes));
    segment.holes.splice(segment.holes.lastIndexOf(hole), 1, ...remaining);
    this.reservedBytes += block.bytes;
    this.driver.mapped(segment, address, block.bytes);
    return this.recycle(block);
  }

  /** Gives the driver what it can take of a free block: a whole segment, or whole pages of an expandable one. */
  release(block: Block): void {
    const { segment } = block;
    if (segment.pageBytes > 0) return this.unmapPages(block);
    if (!block.isWholeSegment) return;
    segment.pool.free.remove(block);
    this.reservedBytes -= block.bytes;
    this.driver.unmapped(segment, block.address, block.bytes);
  }

  private unmapPages(block: Block): void {
    const { segment } = block;
    const { address, bytes } = wholePages(block.address, block.bytes, segment.address, segment.pageBytes);
    if (bytes === 0) return;
    segment.pool.free.remove(block);
    let hole = block;
    if (address > block.address) {
      hole = block.split(address - block.address);
      this.list(block);
    }
    if (bytes < hole.bytes) this.list(hole.split(bytes));
    hole.state = UNMAPPED;
    this.reservedBytes -= bytes;
    this.driver.unmapped(segment, address, bytes);

    const { holes } = segment;
    const index = holes.findIndex((each) => each.address > address);
    if (holes[index] === hole.next) hole.absorb(holes.splice(index, 1)[0]);
    if (hole.previous?.state === UNMAPPED) hole.previous.absorb(hole);
    else holes.splice(index, 0, hole);
    if (holes[0].isWholeSegment) segment.pool.expandable = undefined;
  }
}

/** The pages that lie wholly inside a range. They are counted from the segment's base. */
export function wholePages(address: number, bytes: number, base: number, pageBytes: number): AddressRange {
  const first = base + roundUp(address - base, pageBytes);
  return { address: first, bytes: Math.max(0, Math.floor((address + bytes - first) / pageBytes) * pageBytes) };
}
