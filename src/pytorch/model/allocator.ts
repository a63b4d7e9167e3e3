import { DEFAULT_POOL } from "../snapshot.js";
import { type Block, FREE, type Pool, UNMAPPED, USED } from "./blocks.js";
import type { Cache } from "./cache.js";
import type { PrivatePools } from "./private-pools.js";
import type { Rules } from "./rules.js";
import type { AllocatorSettings } from "./settings.js";
import { isWorthSplitting, mayServe, pageBytes, roundUp, segmentBytes } from "./sizes.js";

function reachBytes(block: Block): number {
  return block.bytes + (block.next?.state === UNMAPPED ? block.next.bytes : 0);
}

/** The policy of PyTorch's `DeviceCachingAllocator`: which block a request gets, and what is given up to make room. */
export class CachingAllocator {
  /**
   * The limit on reserved bytes: a memory fraction, as `set_per_process_memory_fraction` sets, or the device's size.
   */
  limitBytes = Infinity;
  /** Whether the limit is the device's size. If so, only the pages that are actually mapped count against it. */
  limitIsDevice = false;
  /** Garbage collection starts above this many reserved bytes. */
  collectAboveBytes = Infinity;
  /** The lowest limit under which some refused segment would have been granted. */
  leastRefusedBytes = Infinity;
  retries = 0;
  /** Private pools whose graphs were deleted. Emptying the cache releases these, but no other private pool. */
  readonly abandonedOwners = new Set<number>();

  constructor(
    readonly cache: Cache,
    readonly settings: AllocatorSettings,
    private readonly rules: Rules,
    private readonly privatePools: PrivatePools,
    /** Waits for every stream, and so frees the blocks that were waiting for one. */
    private readonly synchronize: () => void,
  ) {}

  /** A block for a rounded request, or nothing if memory has run out. */
  allocate(pool: Pool, bytes: number): Block | undefined {
    if (pool.owner === DEFAULT_POOL && !pool.small) this.cache.searches++;
    const block = this.cachedBlock(pool, bytes) ?? this.newBlock(pool, bytes);
    if (block) this.take(block, bytes);
    return block;
  }

  /** Takes a block off the free list for a request, and puts the remainder back if it is worth splitting off. */
  take(block: Block, bytes: number): void {
    const { pool } = block.segment;
    pool.free.remove(block);
    block.state = USED;
    if (pool.owner !== DEFAULT_POOL && this.privatePools.unsplit.has(pool.owner)) return;
    // Older releases give private pools no expandable segments, but still split their blocks by the expandable rule.
    const expands = this.rules.expandsPrivatePools ? this.expands(pool) : this.settings.expandable;
    if (isWorthSplitting(block.bytes, bytes, expands, this.settings)) this.cache.list(block.split(bytes));
  }

  cachedBlock(pool: Pool, bytes: number, expands = this.expands(pool)): Block | undefined {
    let block = pool.free.smallestOfAtLeast(bytes);
    // A block next to unmapped space can grow, so it counts as the size that it could grow to. Like PyTorch, walk up
    // the free list only while the next block is smaller by that measure.
    while (block !== undefined && block.segment.pageBytes > 0) {
      const next = pool.free.after(block);
      if (expands && (next === undefined || reachBytes(next) >= reachBytes(block))) break;
      block = next;
    }
    return block !== undefined && mayServe(block.bytes, bytes, this.settings) ? block : undefined;
  }

  /** `torch.cuda.empty_cache()`, once it has waited for the streams. */
  emptyCache(): void {
    this.releasePools((owner) => owner === DEFAULT_POOL || this.abandonedOwners.has(owner));
  }

  releasePools(chooses: (owner: number) => boolean): void {
    for (const pool of this.cache.pools) {
      if (chooses(pool.owner)) for (const block of pool.free.toArray()) this.cache.release(block);
    }
  }

  private expands({ owner }: Pool): boolean {
    if (!this.settings.expandable) return false;
    return owner === DEFAULT_POOL || (this.rules.expandsPrivatePools && !this.privatePools.fixed.has(owner));
  }

  private newBlock(pool: Pool, bytes: number): Block | undefined {
    if (this.cache.reservedBytes > this.collectAboveBytes) this.collectGarbage();
    const { borrowsFirst } = this.rules;
    let block = this.grow(pool, bytes);
    if (!block && borrowsFirst) block = this.borrow(pool, bytes);
    if (!block && this.releaseOversize(pool, bytes)) block = this.grow(pool, bytes);
    if (!block && this.mayRetry(pool)) block = this.retry(pool, bytes);
    if (!block && !borrowsFirst) block = this.borrow(pool, bytes);
    return block;
  }

  /** A retry waits for the device, which is not allowed while a graph is being captured. */
  private mayRetry({ owner, stream }: Pool): boolean {
    return owner === DEFAULT_POOL || (this.rules.retriesInMemPool && !this.privatePools.isCapture(owner, stream));
  }

  private retry(pool: Pool, bytes: number): Block | undefined {
    this.synchronize();
    this.emptyCache();
    this.retries++;
    return this.grow(pool, bytes);
  }

  /**
   * Borrows a free block from a `use_on_oom` pool, to which it returns when freed. Expandable segments are never lent.
   */
  private borrow({ owner, stream, small }: Pool, bytes: number): Block | undefined {
    if (owner !== DEFAULT_POOL) return undefined;
    for (const lender of this.privatePools.lenders) {
      if (this.abandonedOwners.has(lender)) continue;
      const block = this.cachedBlock(this.cache.pool(stream, lender, small), bytes, false);
      if (block) return block;
    }
    return undefined;
  }

  /** Releases the free large segments of at least average age, again and again, until reserved bytes are low enough. */
  private collectGarbage(): void {
    const { cache } = this;
    const ageOf = (block: Block): number => cache.searches - block.listedAt;
    let idle = cache.pools
      .filter((pool) => pool.owner === DEFAULT_POOL && !pool.small)
      .flatMap((pool) => pool.free.toArray().filter((block) => block.isWholeSegment));
    while (cache.reservedBytes > this.collectAboveBytes && idle.length > 0) {
      const meanAge = idle.reduce((total, block) => total + ageOf(block), 0) / idle.length;
      for (const block of idle) if (ageOf(block) >= meanAge) cache.release(block);
      idle = idle.filter((block) => ageOf(block) < meanAge);
    }
  }

  /**
   * Releases one free block of at least `max_split_size_mb` that covers the request, or else several, largest first.
   * Returns whether they add up to enough.
   */
  private releaseOversize(pool: Pool, bytes: number): boolean {
    const { maxSplitBytes } = this.settings;
    if (maxSplitBytes === Infinity) return false;
    const wantedBytes = Math.max(bytes, maxSplitBytes);
    const covering = pool.free.smallestOfAtLeast(wantedBytes);
    if (covering?.segment.pageBytes === 0) {
      this.cache.release(covering);
      return true;
    }
    let releasedBytes = 0;
    for (const block of pool.free.toArray().reverse()) {
      if (releasedBytes >= wantedBytes || block.bytes < maxSplitBytes) break;
      if (block.bytes >= wantedBytes || block.segment.pageBytes > 0) continue;
      releasedBytes += block.bytes;
      this.cache.release(block);
    }
    return releasedBytes >= wantedBytes;
  }

  private grow(pool: Pool, bytes: number): Block | undefined {
    const expands = this.expands(pool);
    // PyTorch checks a whole segment's size against the memory fraction, even if it would map only the missing pages.
    const wantedBytes = segmentBytes(bytes, this.settings);
    if (!(expands && this.limitIsDevice) && this.refuses(wantedBytes)) return undefined;
    return expands ? this.expand(pool, bytes) : this.cache.requestSegment(pool, wantedBytes);
  }

  private refuses(bytes: number): boolean {
    const totalBytes = this.cache.reservedBytes + bytes;
    if (totalBytes <= this.limitBytes) return false;
    this.leastRefusedBytes = Math.min(this.leastRefusedBytes, totalBytes);
    return true;
  }

  /** Maps pages at the lowest address where free and unmapped space together hold the request. */
  private expand(pool: Pool, bytes: number): Block | undefined {
    const segment = pool.expandable ?? this.cache.addExpandableSegment(pool, pageBytes(pool.small, this.settings));
    const startOf = (hole: Block): Block => (hole.previous?.state === FREE ? hole.previous : hole);
    const hasRoom = (hole: Block): boolean => {
      let roomBytes = 0;
      for (let at: Block | undefined = startOf(hole); at && at.state !== USED && roomBytes < bytes; at = at.next) {
        roomBytes += at.bytes;
      }
      return roomBytes >= bytes;
    };
    const mapFront = (hole: Block, wantedBytes: number): Block | undefined => {
      const mappedBytes = Math.min(roundUp(wantedBytes, segment.pageBytes), hole.bytes);
      return this.limitIsDevice && this.refuses(mappedBytes)
        ? undefined
        : this.cache.map(hole, hole.address, mappedBytes);
    };

    let block: Block | undefined = startOf(segment.holes.find(hasRoom)!);
    if (block.state === UNMAPPED) block = mapFront(block, bytes);
    while (block && block.bytes < bytes) block = mapFront(block.next!, bytes - block.bytes);
    // Forget a segment in which no page could be mapped: a trace shows its address only when its first page is mapped.
    if (segment.holes[0].isWholeSegment) pool.expandable = undefined;
    return block;
  }
}
