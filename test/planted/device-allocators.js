// Correct allocators with streams, segments, alignments and holders, and a bug planted in each method that can hold one.
import { CachingAllocator } from "../../examples/allocators/caching.js";
import { FreeList } from "./allocators.js";

/** In the manner of RMM's pool: a block is freed on any stream, and another stream takes it by waiting for an event. */
export class OrderedPool {
  supports = ["streams", "segments", "align"];
  /** For each size and alignment, the freed blocks. */
  bins = new Map();

  constructor(align) {
    this.align = align;
  }
  connect(driver) {
    this.driver = driver;
  }
  binOf(bytes, align) {
    const key = `${Math.ceil(bytes / this.align)} ${align}`;
    return this.bins.get(key) ?? this.bins.set(key, []).get(key);
  }
  allocate(bytes, { stream, align }) {
    const block = this.binOf(bytes, align).pop() ?? this.grow(bytes, align) ?? (this.flush(), this.grow(bytes, align));
    if (block?.event) this.order(block, stream);
    return block && Object.assign(block, { owner: stream });
  }
  order(block, stream) {
    if (block.freedOn !== stream) this.driver.wait(stream, block.event);
  }
  paddingFor(align) {
    return Math.max(align - 256, 0);
  }
  startIn(segment, align) {
    return Math.ceil(segment / align) * align;
  }
  grow(bytes, align) {
    const segment = this.driver.allocateSegment(Math.ceil(bytes / this.align) * this.align + this.paddingFor(align));
    return segment && { segment, offset: this.startIn(segment, align) };
  }
  mark(block, stream) {
    Object.assign(block, { freedOn: stream, event: this.driver.record(stream, block.event) });
  }
  free(block, bytes, { stream, align }) {
    this.mark(block, stream);
    this.binOf(bytes, align).push(block);
  }
  flush() {
    for (const { segment } of [...this.bins.values()].flat()) this.driver.freeSegment(segment);
    this.bins.clear();
  }
}

export const PAGE_BYTES = 4096;
const PAGES = { align: PAGE_BYTES, maxBytes: PAGE_BYTES, maxCapacity: 2 ** 26 };

/** The pages of a KV cache, which sequences with a common prefix share. */
export class PagedCache {
  supports = ["counts"];

  constructor(capacity) {
    this.holders = new Uint32Array(capacity / PAGE_BYTES);
    this.spare = Array.from(this.holders.keys()).reverse();
  }
  allocate() {
    const page = this.spare.pop();
    if (page === undefined) return null;
    this.holders[page] = 1;
    return page * PAGE_BYTES;
  }
  retain(offset) {
    this.holders[offset / PAGE_BYTES]++;
  }
  free(offset) {
    if (--this.holders[offset / PAGE_BYTES] === 0) this.spare.push(offset / PAGE_BYTES);
  }
}

const caching = (Allocator, ...checks) => ({
  checks,
  make: (_capacity, align) => new Allocator(align),
  twin: "caching",
});
const ordered = (Allocator, ...checks) => ({ ...caching(Allocator, ...checks), twin: "ordered" });
const paged = (Allocator, ...checks) => ({ checks, make: (capacity) => new Allocator(capacity), twin: "paged" });
/** `mostOps` is a little more than the fewest ops that show the bug. */
const deep = (mostOps, Allocator, ...checks) => ({ ...paged(Allocator, ...checks), twin: "plain", mostOps });

/** The correct allocators. Their options say only what each accepts, and leave the search at its defaults. */
export const TWINS = {
  caching: { ...caching(CachingAllocator), options: { align: 512 } },
  ordered: { ...ordered(OrderedPool), options: { align: 16 } },
  paged: { ...paged(PagedCache), options: PAGES },
  plain: { ...paged(FreeList), options: { align: 16 } },
};

export const STREAM_BUGS = {
  "hands one stream's block to another": caching(
    class extends CachingAllocator {
      poolOf() {
        return super.poolOf(0);
      }
    },
    "race",
  ),
  "ignores a use on another stream": caching(
    class extends CachingAllocator {
      recordStream() {}
    },
    "race",
  ),
  "remembers only the last stream that used a block": caching(
    class extends CachingAllocator {
      recordStream(block, stream) {
        block.users = new Set([stream]);
      }
    },
    "race",
  ),
  "recycles a block when the first of its events is done": caching(
    class extends CachingAllocator {
      onDone(block) {
        if (block.waits > 0) this.recycle(Object.assign(block, { waits: 0 }));
      }
    },
    "race",
  ),
  "records the event on the block's own stream": caching(
    class extends CachingAllocator {
      holdFor(block, stream) {
        super.holdFor(block, stream, this.driver.record(block.stream));
      }
    },
    "race",
  ),
  "records the event when it is told of the use, not at the free": caching(
    class extends CachingAllocator {
      recordStream(block, stream) {
        block.users.add({ stream, event: this.driver.record(stream) });
      }
      free(block) {
        for (const { stream, event } of block.users) this.holdFor(block, stream, event);
        if (block.waits === 0) this.recycle(block);
      }
    },
    "race",
  ),
  "takes a stream's oldest event for all of its events": caching(
    class extends CachingAllocator {
      collect() {
        for (const queue of this.pending) {
          if (queue?.length > 0 && this.driver.query(queue[0].event))
            queue.splice(0).forEach(({ block }) => this.onDone(block));
        }
      }
    },
    "race",
  ),
  "keeps 256 pending events, and then recycles the oldest block unasked": {
    ...caching(
      class extends CachingAllocator {
        holdFor(block, stream, event) {
          super.holdFor(block, stream, event);
          if (this.pending[stream].length > 256) this.onDone(this.pending[stream].shift().block);
        }
      },
      "race",
    ),
    mostOps: 1100,
  },
  "records its events in a ring of 16": {
    ...caching(
      class extends CachingAllocator {
        ring = [];
        free(block) {
          for (const stream of block.users) {
            this.ring.push(this.driver.record(stream, this.ring.length === 16 ? this.ring.shift() : undefined));
            this.holdFor(block, stream, this.ring.at(-1));
          }
          if (block.waits === 0) this.recycle(block);
        }
      },
      "race",
    ),
    mostOps: 60,
  },
  "takes another stream's block without waiting": ordered(
    class extends OrderedPool {
      order() {}
    },
    "race",
  ),
  "files a block under the stream that allocated it, not the one that freed it": ordered(
    class extends OrderedPool {
      mark(block) {
        super.mark(block, block.owner);
      }
    },
    "race",
  ),
};

export const SEGMENT_BUGS = {
  "merges two segments that touch": caching(
    class extends CachingAllocator {
      recycle(block) {
        for (const other of this.poolOf(block.stream)) {
          if (other.offset === block.offset + block.bytes) [block.after, other.before] = [other, block];
        }
        super.recycle(block);
      }
    },
    "bounds",
    "recovery",
  ),
  "releases a segment whose first block is free": caching(
    class extends CachingAllocator {
      isSegment(block) {
        return !block.before;
      }
    },
    "driver-call",
  ),
  "keeps a released segment in its cache": caching(
    class extends CachingAllocator {
      release(block) {
        this.driver.freeSegment(block.offset);
      }
    },
    "bounds",
    "driver-call",
    "overlap",
  ),
  "forgets a segment that it got at the second try": caching(
    class extends CachingAllocator {
      grow(bytes, stream) {
        const block = super.grow(bytes, stream);
        if (block && this.wasRefused) block.before = {};
        this.wasRefused = !block;
        return block;
      }
    },
    "recovery",
  ),
  "asks for ever for a segment that is refused": caching(
    class extends CachingAllocator {
      grow(bytes, stream) {
        for (;;) {
          const block = super.grow(bytes, stream);
          if (block) return block;
        }
      }
    },
    "hang",
  ),
  "trusts a segment to be aligned as the request is": ordered(
    class extends OrderedPool {
      startIn(segment) {
        return segment;
      }
    },
    "alignment",
  ),
  "leaves no room for the padding": ordered(
    class extends OrderedPool {
      paddingFor() {
        return 0;
      }
    },
    "bounds",
    "overlap",
  ),
  "loses a block that is freed on another stream": ordered(
    class extends OrderedPool {
      free(block, bytes, request) {
        if (request.stream === block.owner) super.free(block, bytes, request);
      }
    },
    "recovery",
  ),
};

export const COUNT_BUGS = {
  "frees a shared page with its first holder": paged(
    class extends PagedCache {
      retain() {}
    },
    "overlap",
  ),
  "counts no more than two holders": paged(
    class extends PagedCache {
      retain(offset) {
        this.holders[offset / PAGE_BYTES] = 2;
      }
    },
    "overlap",
  ),
  "counts a holder twice": paged(
    class extends PagedCache {
      retain(offset) {
        this.holders[offset / PAGE_BYTES] += 2;
      }
    },
    "recovery",
  ),
  "counts holders in 8 bits": {
    ...paged(
      class extends PagedCache {
        holders = new Uint8Array(this.holders.length);
      },
      "overlap",
      "bounds",
    ),
    mostOps: 530,
  },
};

export const DEPTH_BUGS = {
  "has a table of 8,192 blocks": deep(
    8200,
    class extends FreeList {
      take(bytes) {
        if (this.sizes.size === 8192) throw new RangeError("The table is full.");
        return super.take(bytes);
      }
    },
    "exception",
  ),
  "has room for 1,024 holes, and drops the rest": deep(
    5000,
    class extends FreeList {
      giveBack(offset, bytes) {
        if (this.holes.length < 1024) super.giveBack(offset, bytes);
      }
    },
    "recovery",
  ),
  "numbers its blocks in 16 bits, with 0 for none": deep(
    131_080,
    class extends FreeList {
      serial = 0;
      take(bytes) {
        const offset = super.take(bytes);
        if (offset !== null && (this.serial = (this.serial + 1) & 0xffff) === 0) this.sizes.set(offset, 0);
        return offset;
      }
    },
    "recovery",
  ),
  "loses a block at each 5,000th free, when it compacts its tables": deep(
    10_010,
    class extends FreeList {
      frees = 0;
      giveBack(offset, bytes) {
        if (++this.frees % 5000 !== 0) super.giveBack(offset, bytes);
      }
    },
    "recovery",
  ),
  "answers a batch through a ring of 32 slots": deep(
    1,
    class extends FreeList {
      reserve(sizes) {
        const offsets = super.reserve(sizes);
        return offsets && offsets.map((_offset, at) => offsets[at % 32]);
      }
    },
    "overlap",
  ),
};
