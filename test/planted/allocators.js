export const ALIGN = 16;

/** A correct best-fit allocator, in small methods so that each planted bug replaces one of them. */
export class FreeList {
  constructor(capacity) {
    this.capacity = capacity;
    /** By offset. */
    this.holes = [{ offset: 0, bytes: capacity }];
    this.sizes = new Map();
    this.leasedBytes = 0;
  }
  round(bytes) {
    return Math.ceil(Math.max(bytes, 1) / ALIGN) * ALIGN;
  }
  fits(hole, bytes) {
    return hole.bytes >= bytes;
  }
  isBetter(hole, best) {
    return hole.bytes < best.bytes;
  }
  choose(bytes) {
    let best;
    for (const hole of this.holes) if (this.fits(hole, bytes) && (!best || this.isBetter(hole, best))) best = hole;
    return best;
  }
  carve(hole, bytes) {
    hole.offset += bytes;
    hole.bytes -= bytes;
    if (hole.bytes <= 0) this.holes.splice(this.holes.indexOf(hole), 1);
  }
  take(request) {
    const bytes = this.round(request);
    const hole = this.choose(bytes);
    if (!hole) return null;
    const { offset } = hole;
    this.carve(hole, bytes);
    this.sizes.set(offset, bytes);
    this.leasedBytes += bytes;
    return offset;
  }
  allocate(request) {
    return this.take(request);
  }
  /** Joins the hole at `index` with the next one, if they touch. */
  join(index) {
    const [left, right] = [this.holes[index], this.holes[index + 1]];
    if (!left || !right || left.offset + left.bytes !== right.offset) return false;
    left.bytes += right.bytes;
    this.holes.splice(index + 1, 1);
    return true;
  }
  merge(index) {
    this.join(index);
    this.join(index - 1);
  }
  giveBack(offset, bytes) {
    const index = this.holes.findLastIndex((hole) => hole.offset < offset) + 1;
    this.holes.splice(index, 0, { offset, bytes });
    this.merge(index);
  }
  free(offset) {
    const bytes = this.sizes.get(offset);
    this.sizes.delete(offset);
    this.leasedBytes -= bytes;
    this.giveBack(offset, bytes);
  }
  undo(offsets) {
    for (const offset of offsets) this.free(offset);
  }
  reserve(requests) {
    const offsets = [];
    for (const request of requests) {
      const offset = this.take(request);
      if (offset === null) return this.undo(offsets) ?? null;
      offsets.push(offset);
    }
    return offsets;
  }
}

export class CountingFreeList extends FreeList {
  statistics() {
    const largestFreeExtent = Math.max(0, ...this.holes.map((hole) => hole.bytes));
    return { leasedBytes: this.leasedBytes, freeBytes: this.capacity - this.leasedBytes, largestFreeExtent };
  }
}

const bestFit = { policy: "best-fit" };

/** `checks` are the checks that may rightly report the bug. `options` are the fewest that it takes to expose it. */
export const PLANTED_ALLOCATORS = {
  "never merges with the hole on the left": {
    checks: ["recovery", "atomic-batch"],
    Allocator: class extends FreeList {
      merge(index) {
        this.join(index);
      }
    },
  },
  "merges with only one of two neighbours": {
    checks: ["recovery"],
    Allocator: class extends FreeList {
      merge(index) {
        if (!this.join(index - 1)) this.join(index);
      }
    },
  },
  "merges across a block of the smallest size": {
    checks: ["overlap", "recovery", "atomic-batch"],
    Allocator: class extends FreeList {
      join(index) {
        const [left, right] = [this.holes[index], this.holes[index + 1]];
        if (left && right && left.offset + left.bytes + ALIGN === right.offset) left.bytes += ALIGN;
        return super.join(index);
      }
    },
  },
  "keeps a hole that was taken exactly, unless it is the last": {
    checks: ["overlap", "recovery"],
    Allocator: class extends FreeList {
      carve(hole, bytes) {
        if (hole.bytes !== bytes || hole === this.holes.at(-1)) super.carve(hole, bytes);
      }
    },
  },
  "drops a remainder of one unit": {
    checks: ["recovery"],
    Allocator: class extends FreeList {
      carve(hole, bytes) {
        super.carve(hole, hole.bytes - bytes === ALIGN ? hole.bytes : bytes);
      }
    },
  },
  "lets the last block run one unit past the end": {
    checks: ["bounds"],
    Allocator: class extends FreeList {
      fits(hole, bytes) {
        return hole.bytes + (hole.offset + hole.bytes === this.capacity ? ALIGN : 0) >= bytes;
      }
    },
  },
  "rounds to half the alignment": {
    checks: ["alignment"],
    Allocator: class extends FreeList {
      round(bytes) {
        return Math.ceil(bytes / (ALIGN / 2)) * (ALIGN / 2);
      }
    },
  },
  "picks too small a size class for a power of two plus one": {
    checks: ["overlap", "bounds"],
    Allocator: class extends FreeList {
      round(bytes) {
        return super.round(bytes > 1024 && Number.isInteger(Math.log2(bytes - 1)) ? bytes - 1 : bytes);
      }
    },
  },
  "frees the requested bytes, not the rounded ones": {
    checks: ["recovery", "alignment"],
    Allocator: class extends FreeList {
      free(offset, request) {
        this.giveBack(offset, request ?? this.sizes.get(offset));
      }
    },
  },
  "gives an empty request no room": {
    checks: ["overlap", "bounds"],
    options: { minBytes: 0 },
    Allocator: class extends FreeList {
      allocate(bytes) {
        return bytes === 0 ? (this.holes[0]?.offset ?? null) : super.allocate(bytes);
      }
      free(offset, bytes) {
        if (bytes !== 0) super.free(offset);
      }
      reserve = undefined;
    },
  },
  "rounds sizes in 32 bits": {
    checks: ["overlap", "bounds"],
    Allocator: class extends FreeList {
      round(bytes) {
        return super.round(bytes >>> 0);
      }
    },
  },
  "keeps a freed block's offset in 32 bits": {
    checks: ["overlap", "recovery"],
    Allocator: class extends FreeList {
      giveBack(offset, bytes) {
        super.giveBack(offset >>> 0, bytes);
      }
    },
  },
  "reuses the last freed block for a slightly larger request": {
    checks: ["overlap", "bounds"],
    Allocator: class extends FreeList {
      free(offset) {
        this.last = { offset, bytes: this.sizes.get(offset) };
        super.free(offset);
      }
      allocate(bytes) {
        const { last } = this;
        this.last = undefined;
        const hole = this.holes.find((each) => each.offset === last?.offset && each.bytes === last.bytes);
        return super.allocate(hole && bytes === hole.bytes + 1 ? hole.bytes : bytes);
      }
    },
  },
  "throws when a full heap is freed into": {
    checks: ["exception"],
    Allocator: class extends FreeList {
      giveBack(offset, bytes) {
        if (this.sizes.size > 1) this.lowestFree = Math.min(offset, this.holes[0].offset);
        super.giveBack(offset, bytes);
      }
    },
  },
  "does not undo a refused batch": {
    checks: ["atomic-batch"],
    Allocator: class extends FreeList {
      undo() {}
    },
  },
  "undoes only the last two blocks of a refused batch": {
    checks: ["atomic-batch"],
    Allocator: class extends CountingFreeList {
      undo(offsets) {
        super.undo(offsets.slice(-2));
      }
    },
  },
  "answers a batch with the part that fitted": {
    checks: ["atomic-batch"],
    Allocator: class extends FreeList {
      undo(offsets) {
        return offsets.length > 0 ? offsets : null;
      }
    },
  },
  "counts a free twice when it merges both ways": {
    checks: ["conservation"],
    Allocator: class extends CountingFreeList {
      giveBack(offset, bytes) {
        const holesBefore = this.holes.length;
        super.giveBack(offset, bytes);
        if (this.holes.length < holesBefore) this.leasedBytes -= bytes;
      }
    },
  },
  "reports all free bytes as the largest extent": {
    checks: ["conservation"],
    Allocator: class extends CountingFreeList {
      statistics() {
        return { largestFreeExtent: super.statistics().freeBytes };
      }
    },
  },
  "is first fit where best fit is promised": {
    checks: ["policy"],
    options: bestFit,
    Allocator: class extends FreeList {
      isBetter() {
        return false;
      }
    },
  },
  "is best fit where first fit is promised": {
    checks: ["policy"],
    options: { policy: "first-fit" },
    Allocator: FreeList,
  },
  "breaks ties toward the highest offset": {
    checks: ["policy"],
    options: bestFit,
    Allocator: class extends FreeList {
      isBetter(hole, best) {
        return hole.bytes <= best.bytes;
      }
    },
  },
  "misses an exact fit between two blocks": {
    checks: ["policy"],
    options: { policy: "any-fit" },
    Allocator: class extends FreeList {
      fits(hole, bytes) {
        return hole.offset + hole.bytes === this.capacity ? hole.bytes >= bytes : hole.bytes > bytes;
      }
    },
  },
  "looks at only two holes": {
    checks: ["policy"],
    options: bestFit,
    Allocator: class extends FreeList {
      fits(hole, bytes) {
        return this.holes.indexOf(hole) < 2 && super.fits(hole, bytes);
      }
    },
  },
  "places a batch largest first": {
    checks: ["policy"],
    options: bestFit,
    Allocator: class extends FreeList {
      reserve(requests) {
        const order = [...requests.keys()].sort((a, b) => requests[b] - requests[a]);
        const offsets = super.reserve(order.map((index) => requests[index]));
        return offsets && requests.map((_request, index) => offsets[order.indexOf(index)]);
      }
    },
  },
};
