import type { CachingAllocator } from "../model/allocator.js";
import { type Block, FREE, type Pool, USED } from "../model/blocks.js";
import { pageBytes } from "../model/sizes.js";
import type { Recording } from "../recording/recording.js";
import type { Span } from "../spans.js";

/** Gives the allocator the segments that predate the first event. `first` lists them oldest first. */
function restoreSegments({ cache, settings }: CachingAllocator, recording: Recording, first: readonly Span[]): Block[] {
  const poolOf = (span: Span): Pool => cache.pool(span.stream, span.pool, span.small);
  const restored = first
    .filter((span) => !span.expandable)
    .map((span) => cache.addSegment(poolOf(span), span.bytes, span.address));

  const mapped = new Map<Pool, Span[]>();
  for (const span of first.filter((each) => each.expandable).sort((one, other) => one.address - other.address)) {
    if (!mapped.has(poolOf(span))) mapped.set(poolOf(span), []);
    mapped.get(poolOf(span))!.push(span);
  }
  for (const [pool, spans] of mapped) {
    const page = pageBytes(pool.small, settings);
    // An expandable segment's base address is not recorded. It is the lowest page that is mapped while these pages
    // are.
    const lastEvent = spans.reduce((last, span) => Math.max(last, span.endEvent), 0);
    const base = recording.spans
      .filter((span) => span.expandable && span.startEvent < lastEvent && poolOf(span) === pool)
      .reduce(
        (lowest, { address }) => ((lowest - address) % page === 0 ? Math.min(lowest, address) : lowest),
        spans[0].address,
      );
    const { holes } = cache.addExpandableSegment(pool, page, base);
    const merged = new Set(spans.map((span) => cache.map(holes[holes.length - 1], span.address, span.bytes)));
    for (const block of merged) restored.push(block);
  }
  return restored.sort((one, other) => one.address - other.address);
}

/**
 * Rebuilds the state before the first event, and passes each live block to `use`. Skips a block outside any segment.
 */
export function restoreFirstState(
  allocator: CachingAllocator,
  recording: Recording,
  first: readonly Span[],
  use: (id: number, block: Block) => void,
): void {
  const { cache } = allocator;
  const free: (Block | undefined)[] = restoreSegments(allocator, recording, first);
  let index = 0;
  for (const { id, address, bytes } of recording.firstBlocks) {
    while (index < free.length && (free[index]?.address ?? 0) + (free[index]?.bytes ?? 0) <= address) index++;
    let block = free[index];
    if (block?.state !== FREE || bytes <= 0 || address < block.address || address + bytes > block.address + block.bytes)
      continue;
    block.segment.pool.free.remove(block);
    if (address > block.address) {
      const before = block;
      block = before.split(address - before.address);
      cache.list(before);
    }
    const rest = bytes < block.bytes ? block.split(bytes) : undefined;
    if (rest) cache.list(rest);
    free[index] = rest;
    block.state = USED;
    use(id, block);
  }
}
