// A caching allocator in the manner of PyTorch's: it grows by segments, and keeps freed blocks for their own stream.
import { pathToFileURL } from "node:url";
import { checkAllocator } from "memtwin/testing";

const SEGMENT_BYTES = 2 * 2 ** 20;
const roundUp = (bytes, unit) => Math.ceil(bytes / unit) * unit;

export class CachingAllocator {
  supports = ["streams", "segments"];
  /** For each stream, its free blocks. Work on one stream is in order, so that stream can reuse them at once. */
  pools = [];
  /** For each stream, the events that freed blocks wait for, oldest first. */
  pending = [];

  constructor(align) {
    this.align = align;
  }

  connect(driver) {
    this.driver = driver;
  }

  allocate(request, { stream }) {
    const bytes = roundUp(request, this.align);
    this.collect();
    let block = this.bestFit(bytes, stream) ?? this.grow(bytes, stream);
    if (!block) {
      this.trim();
      block = this.bestFit(bytes, stream) ?? this.grow(bytes, stream);
    }
    if (!block) return null;
    this.poolOf(stream).delete(block);
    if (block.bytes > bytes) this.split(block, bytes);
    return Object.assign(block, { users: new Set(), waits: 0 });
  }

  recordStream(block, stream) {
    block.users.add(stream);
  }

  free(block) {
    for (const stream of block.users) this.holdFor(block, stream, this.driver.record(stream));
    if (block.waits === 0) this.recycle(block);
  }

  trim() {
    for (const queue of this.pending) if (queue?.length > 0) this.driver.syncEvent(queue.at(-1).event);
    this.collect();
    for (const pool of this.pools) for (const block of pool ?? []) if (this.isSegment(block)) this.release(block);
  }

  poolOf(stream) {
    return (this.pools[stream] ??= new Set());
  }

  bestFit(bytes, stream) {
    let best;
    for (const block of this.poolOf(stream)) if (block.bytes >= bytes && !(best?.bytes <= block.bytes)) best = block;
    return best;
  }

  grow(request, stream) {
    const bytes = roundUp(request, SEGMENT_BYTES);
    const offset = this.driver.allocateSegment(bytes);
    return offset === null ? undefined : { offset, bytes, stream };
  }

  isSegment(block) {
    return !block.before && !block.after;
  }

  release(block) {
    this.poolOf(block.stream).delete(block);
    this.driver.freeSegment(block.offset);
  }

  split(block, bytes) {
    const { offset, stream, after } = block;
    const rest = { offset: offset + bytes, bytes: block.bytes - bytes, stream, before: block, after };
    if (after) after.before = rest;
    Object.assign(block, { bytes, after: rest });
    this.poolOf(stream).add(rest);
  }

  holdFor(block, stream, event) {
    block.waits++;
    (this.pending[stream] ??= []).push({ block, event });
  }

  /** Recycles the blocks whose other streams are done with them. */
  collect() {
    for (const queue of this.pending) {
      while (queue?.length > 0 && this.driver.query(queue[0].event)) this.onDone(queue.shift().block);
    }
  }

  onDone(block) {
    if (--block.waits === 0) this.recycle(block);
  }

  recycle(block) {
    const pool = this.poolOf(block.stream);
    if (pool.delete(block.after)) this.join(block, block.after);
    if (pool.has(block.before)) this.join(block.before, block);
    else pool.add(block);
  }

  join(block, next) {
    Object.assign(block, { bytes: block.bytes + next.bytes, after: next.after });
    if (next.after) next.after.before = block;
  }
}

if (import.meta.url === pathToFileURL(process.argv[1]).href) {
  const { runs, checks } = checkAllocator((_capacity, align) => new CachingAllocator(align), { align: 512 });
  console.log(`No failure in ${runs} runs. Checked: ${checks.join(", ")}.`);
}
