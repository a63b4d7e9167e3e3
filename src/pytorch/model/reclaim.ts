import { DEFAULT_POOL } from "../snapshot.js";
import type { Block, Pool } from "./blocks.js";
import type { Cache } from "./cache.js";

/** Releases the free large segments of at least average age, again and again, until reserved bytes are low enough. */
export function collectGarbage(cache: Cache, targetBytes: number): void {
  const ageOf = (block: Block): number => cache.searches - block.listedAt;
  let idle = cache.pools
    .filter((pool) => pool.owner === DEFAULT_POOL && !pool.small)
    .flatMap((pool) => pool.free.toArray().filter((block) => block.isWholeSegment));
  while (cache.reservedBytes > targetBytes && idle.length > 0) {
    const meanAge = idle.reduce((total, block) => total + ageOf(block), 0) / idle.length;
    for (const block of idle) if (ageOf(block) >= meanAge) cache.release(block);
    idle = idle.filter((block) => ageOf(block) < meanAge);
  }
}

/** Releases one oversize block that covers the request, or else the largest ones. Says whether that was enough. */
export function releaseOversize(cache: Cache, pool: Pool, bytes: number, maxSplitBytes: number): boolean {
  if (maxSplitBytes === Infinity) return false;
  const wantedBytes = Math.max(bytes, maxSplitBytes);
  const covering = pool.free.smallestOfAtLeast(wantedBytes);
  if (covering?.segment.pageBytes === 0) {
    cache.release(covering);
    return true;
  }
  let releasedBytes = 0;
  for (const block of pool.free.toArray().reverse()) {
    if (releasedBytes >= wantedBytes || block.bytes < maxSplitBytes) break;
    if (block.bytes >= wantedBytes || block.segment.pageBytes > 0) continue;
    releasedBytes += block.bytes;
    cache.release(block);
  }
  return releasedBytes >= wantedBytes;
}
