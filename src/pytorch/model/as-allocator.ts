import type { AllocatorDriver, AllocatorRequest, DeviceAllocator } from "../../core/allocators/allocator.js";
import { DEFAULT_POOL } from "../snapshot.js";
import { CachingAllocator } from "./allocator.js";
import type { Block } from "./blocks.js";
import { Cache, type Driver } from "./cache.js";
import { NO_PRIVATE_POOLS } from "./private-pools.js";
import { rulesOf, SINCE } from "./rules.js";
import { defaultSettings } from "./settings.js";
import { roundedBytes, roundUp, SMALL_BLOCK_BYTES } from "./sizes.js";

function segmentsFrom(driver: AllocatorDriver): Driver {
  return {
    segmentAddress: (bytes) => driver.allocateSegment(bytes),
    expandableAddress() {
      throw new Error("The default settings have no expandable segments.");
    },
    mapped() {},
    unmapped: (_segment, address) => driver.freeSegment(address),
  };
}

class PytorchAllocator implements DeviceAllocator {
  readonly supports = ["streams", "segments"] as const;
  private model!: CachingAllocator;
  private readonly live = new Map<number, Block>();

  constructor(private readonly align: number) {}

  connect(driver: AllocatorDriver): void {
    // Break ties by segment age, so that no result depends on the addresses that the driver happens to give.
    const rules = rulesOf(SINCE.tiesByAge);
    const cache = new Cache(segmentsFrom(driver), rules.tieBreak);
    this.model = new CachingAllocator(cache, defaultSettings(), rules, NO_PRIVATE_POOLS, () => {});
  }

  allocate(request: number, { stream }: AllocatorRequest): number | null {
    const bytes = roundUp(roundedBytes(request, this.model.settings), this.align);
    const block = this.model.allocate(this.model.cache.pool(stream, DEFAULT_POOL, bytes <= SMALL_BLOCK_BYTES), bytes);
    if (block) this.live.set(block.address, block);
    return block?.address ?? null;
  }

  free(address: number): void {
    this.model.cache.recycle(this.live.get(address)!);
    this.live.delete(address);
  }

  trim(): void {
    this.model.emptyCache();
  }
}

/** The placement of PyTorch's caching allocator, with its default settings. A block is freed on its own stream. */
export function pytorchAllocator(_capacity: number, align: number): DeviceAllocator {
  return new PytorchAllocator(align);
}
