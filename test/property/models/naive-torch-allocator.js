const MIB = 2 ** 20;
const PAGE_BYTES = { small: 2 * MIB, large: 20 * MIB };
const up = (bytes, step) => Math.ceil(bytes / step) * step;

/**
 * PyTorch's caching allocator by brute force, sharing no code with src. It keeps no free list and merges nothing:
 * free blocks are worked out afresh, as the gaps between live ones. It records a snapshot and counters as PyTorch does.
 */
export class NaiveTorchAllocator {
  events = [];
  segments = [];
  counters = {
    peakRequestedBytes: 0,
    peakAllocatedBytes: 0,
    peakReservedBytes: 0,
    allocations: 0,
    retries: 0,
    ooms: 0,
  };
  loans = 0;
  #searches = 0;
  #made = 0;

  /**
   * `pickSlot` scatters the driver's addresses, which are not monotonic on a real one either. `memPools` has the options of
   * the pools that are no graph's, and `newest` makes it PyTorch 2.14, which names pools in events and retries in a MemPool.
   */
  constructor(
    {
      maxSplit = Infinity,
      divisions = 0,
      expandable = false,
      threshold = 0,
      limit = Infinity,
      byAge = false,
      memPools = {},
      newest = false,
    },
    pickSlot,
  ) {
    Object.assign(this, {
      maxSplit,
      divisions,
      expandable,
      threshold,
      limit,
      byAge: byAge || newest,
      memPools,
      newest,
      pickSlot,
    });
  }

  get reserved() {
    return this.segments.flatMap((segment) => this.#mapped(segment)).reduce((sum, [from, to]) => sum + to - from, 0);
  }

  get blocks() {
    return this.segments.flatMap((segment) => segment.blocks);
  }

  #mapped(segment) {
    if (!segment.pages) return [[segment.address, segment.address + segment.size]];
    const runs = [];
    for (const page of [...segment.pages].sort((a, b) => a - b)) {
      if (runs.at(-1)?.[1] === page) runs.at(-1)[1] += PAGE_BYTES[segment.type];
      else runs.push([page, page + PAGE_BYTES[segment.type]]);
    }
    return runs;
  }

  #gaps(segment, ranges = this.#mapped(segment)) {
    return ranges.flatMap(([from, to]) => {
      const inside = segment.blocks
        .filter(({ address }) => from <= address && address < to)
        .sort((a, b) => a.address - b.address);
      const starts = [from, ...inside.map((block) => block.address + block.size)];
      const ends = [...inside.map((block) => block.address), to];
      return starts
        .map((address, at) => ({ segment, address, size: ends[at] - address }))
        .filter((gap) => gap.size > 0);
    });
  }

  #poolId(pool) {
    return this.memPools[pool] ? [0, pool] : [pool, 0];
  }

  #record(action, addr, size, { stream, pool }, more) {
    const named = this.newest ? { pool_id: this.#poolId(pool) } : {};
    this.events.push({ action, addr, size, stream, frames: this.frames ?? [], ...named, ...more });
  }

  #round(size) {
    if (this.divisions < 2 || size <= 512 * this.divisions) return up(size, 512);
    return up(size, 2 ** (size.toString(2).length - 1) / this.divisions);
  }

  #find(own, size) {
    const age = (gap) => (this.byAge ? gap.segment.number : 0);
    const fitting = own.flatMap((segment) => this.#gaps(segment)).filter((gap) => gap.size >= size);
    fitting.sort((a, b) => a.size - b.size || age(a) - age(b) || a.address - b.address);
    const reach = ({ segment, address, size }) => {
      const runs = this.#mapped(segment);
      const at = runs.findIndex(([, to]) => to === address + size);
      return at < 0 ? size : (runs[at + 1]?.[0] ?? Infinity) - address;
    };
    while (this.expandable && fitting.length > 1 && reach(fitting[1]) < reach(fitting[0])) fitting.shift();
    const [gap] = fitting;
    return gap && gap.size < (size < this.maxSplit ? this.maxSplit : size + 20 * MIB) ? gap : undefined;
  }

  #newSegment(key, fields) {
    let address;
    do address = 2 ** 46 + this.pickSlot(4096) * 2 ** 34;
    while (this.segments.some((segment) => segment.address === address));
    this.segments.push({ ...key, ...fields, address, number: this.#made++, blocks: [], idleSince: 0 });
    return this.segments.at(-1);
  }

  #grow(key, own, size) {
    const wanted = size <= MIB ? 2 * MIB : size < 10 * MIB ? 20 * MIB : up(size, 2 * MIB);
    if (this.reserved + wanted > this.limit) return undefined;
    if (!this.expandable) {
      const segment = this.#newSegment(key, { size: wanted });
      this.#record("segment_alloc", segment.address, wanted, key);
      return this.#gaps(segment)[0];
    }
    const segment = own()[0] ?? this.#newSegment(key, { pages: new Set() });
    const page = PAGE_BYTES[key.type];
    const pagesOf = (from, to) => {
      const first = from - ((from - segment.address) % page);
      return Array.from({ length: Math.ceil((to - first) / page) }, (_, at) => first + at * page);
    };
    const hasHole = ({ address, size }) =>
      size === Infinity || pagesOf(address, address + size).some((at) => !segment.pages.has(at));
    const { address } = this.#gaps(segment, [[segment.address, Infinity]]).find(
      (gap) => gap.size >= size && hasHole(gap),
    );
    const missing = pagesOf(address, address + size).filter((at) => !segment.pages.has(at));
    for (const [from, to] of this.#mapped({ type: key.type, pages: missing }))
      this.#record("segment_map", from, to - from, key);
    for (const at of missing) segment.pages.add(at);
    return this.#gaps(segment).find((gap) => gap.address === address);
  }

  #drop(segment) {
    this.segments.splice(this.segments.indexOf(segment), 1);
    if (!segment.pages) this.#record("segment_free", segment.address, segment.size, segment);
  }

  #collect() {
    const target = Math.floor(this.threshold * this.limit);
    while (this.reserved > target) {
      const idle = this.segments.filter(
        ({ pool, type, pages, blocks }) => !pool && type === "large" && !pages && blocks.length === 0,
      );
      if (idle.length === 0) return;
      const meanAge = idle.reduce((sum, { idleSince }) => sum + this.#searches - idleSince, 0) / idle.length;
      for (const segment of idle) if (this.#searches - segment.idleSince >= meanAge) this.#drop(segment);
    }
  }

  #dropOversize(own, size) {
    const wanted = Math.max(size, this.maxSplit);
    const oversize = own.filter((segment) => segment.blocks.length === 0 && segment.size >= this.maxSplit);
    oversize.sort((a, b) => a.size - b.size || (this.byAge ? a.number - b.number : a.address - b.address));
    const covering = oversize.find((segment) => segment.size >= wanted);
    let dropped = 0;
    for (const segment of covering ? [covering] : oversize.reverse()) {
      if (dropped >= wanted) break;
      dropped += segment.size;
      this.#drop(segment);
    }
    return dropped >= wanted;
  }

  /** Gives the block, or nothing for an OOM. */
  allocate(requested, stream, pool = 0) {
    const size = this.#round(requested);
    const key = { stream, pool, type: size <= MIB ? "small" : "large" };
    const own = () =>
      this.segments.filter((each) => each.stream === stream && each.pool === pool && each.type === key.type);
    if (!pool && key.type === "large") this.#searches++;
    let gap = this.#find(own(), size);
    if (!gap && this.threshold > 0) this.#collect();
    gap ??= this.#grow(key, own, size);
    if (!gap && !pool && !this.expandable) {
      const lent = (each) => this.memPools[each.pool]?.lends && each.stream === stream && each.type === key.type;
      gap = this.#find(this.segments.filter(lent), size);
      this.loans += Number(gap !== undefined);
    }
    if (!gap && this.#dropOversize(own(), size)) gap = this.#grow(key, own, size);
    if (!gap && (!pool || (this.newest && this.memPools[pool]))) {
      this.emptyCache();
      this.counters.retries++;
      gap = this.#grow(key, own, size);
    }
    if (!gap) {
      this.counters.ooms++;
      this.#record("oom", undefined, size, key, { device_free: 2 ** 36 });
      return undefined;
    }
    const splits = key.type === "small" || this.expandable || (gap.size - size > MIB && size < this.maxSplit);
    const block = {
      segment: gap.segment,
      address: gap.address,
      size: splits && !this.memPools[gap.segment.pool]?.noSplit ? size : gap.size,
      requested,
      pending: false,
    };
    gap.segment.blocks.push(block);
    this.#record("alloc", block.address, requested, gap.segment);
    const { counters, blocks } = this;
    counters.allocations++;
    counters.peakRequestedBytes = Math.max(
      counters.peakRequestedBytes,
      blocks.reduce((sum, each) => sum + each.requested, 0),
    );
    counters.peakAllocatedBytes = Math.max(
      counters.peakAllocatedBytes,
      blocks.reduce((sum, each) => sum + (each.pending ? 0 : each.size), 0),
    );
    counters.peakReservedBytes = Math.max(counters.peakReservedBytes, this.reserved);
    return block;
  }

  free(block, usedElsewhere = false) {
    block.pending = true;
    this.#record("free_requested", block.address, block.requested, block.segment);
    if (!usedElsewhere) this.complete(block);
  }

  complete(block) {
    const { segment } = block;
    segment.blocks.splice(segment.blocks.indexOf(block), 1);
    segment.idleSince = this.#searches;
    this.#record("free_completed", block.address, block.requested, segment);
  }

  emptyCache() {
    for (const block of this.blocks) if (block.pending) this.complete(block);
    const largeFirst = this.segments.toSorted((a, b) => a.type.localeCompare(b.type));
    for (const segment of largeFirst.filter(({ pool }) => !pool)) {
      const page = PAGE_BYTES[segment.type];
      for (const { address, size } of segment.pages ? this.#gaps(segment) : []) {
        const idle = [...segment.pages].filter((at) => at >= address && at + page <= address + size);
        if (idle.length > 0) this.#record("segment_unmap", Math.min(...idle), idle.length * page, segment);
        for (const at of idle) segment.pages.delete(at);
      }
      if (segment.blocks.length === 0) this.#drop(segment);
    }
  }

  get config() {
    return [
      this.expandable && "expandable_segments:True",
      this.maxSplit < Infinity && `max_split_size_mb:${this.maxSplit / MIB}`,
      this.divisions && `roundup_power2_divisions:${this.divisions}`,
      this.threshold && `garbage_collection_threshold:${this.threshold}`,
    ]
      .filter(Boolean)
      .join();
  }

  /** As `torch.cuda.memory._snapshot()` gives it, less the first `dropped` events. */
  snapshot(dropped = 0) {
    const segments = this.segments.flatMap((segment) =>
      this.#mapped(segment).map(([from, to]) => ({
        device: 0,
        address: from,
        total_size: to - from,
        stream: segment.stream,
        segment_type: segment.type,
        segment_pool_id: this.#poolId(segment.pool),
        is_expandable: Boolean(segment.pages),
        blocks: segment.blocks
          .filter(({ address }) => from <= address && address < to)
          .sort((a, b) => a.address - b.address)
          .map(({ address, size, requested, pending }) => ({
            address,
            size,
            requested_size: requested,
            state: pending ? "active_pending_free" : "active_allocated",
          })),
      })),
    );
    return {
      segments,
      device_traces: [this.events.slice(dropped)],
      allocator_settings: { PYTORCH_CUDA_ALLOC_CONF: this.config },
    };
  }
}
