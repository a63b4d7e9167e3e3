import { checkOptions, describeValue, InputError, requirePowerOfTwo, requireWhole } from "../support/index.js";
import { BATCH_LENGTH, wasmBase64 } from "../wasm/generated/extents.js";
import { instantiate, wasmMemoryLimit } from "../wasm/instantiate.js";

/** Identifies one block of one heap. It is opaque, never 0, and never valid again once the block is freed. */
export type ExtentHandle = number;

export interface ExtentsOptions {
  /** Every offset and size is a multiple of this power of two. The default is 4. */
  align?: number;
}

export interface ExtentsStatistics {
  capacity: number;
  /** The sum of the live blocks' rounded sizes. */
  leasedBytes: number;
  freeBytes: number;
  /** The largest request that would succeed, in bytes. */
  largestFreeExtent: number;
  /** `1 - largestFreeExtent / freeBytes`; 0 for a full heap. */
  fragmentation: number;
}

export interface FreeExtent {
  offset: number;
  bytes: number;
}

/** See assembly/modules/extents.ts. */
interface ExtentsModule {
  memory: WebAssembly.Memory;
  batch: WebAssembly.Global;
  create(capacityBytes: number, alignBytes: number): number;
  dispose(heap: number): void;
  grow(heap: number, capacityBytes: number): number;
  allocate(heap: number, bytes: number): number;
  allocateBatch(heap: number, length: number): number;
  free(heap: number, handle: number): number;
  offsetOf(heap: number, handle: number): number;
  sizeOf(heap: number, handle: number): number;
  leasedBytes(heap: number): number;
  largestFreeBytes(heap: number): number;
  nextHole(heap: number, hole: number): number;
  holeOffset(heap: number, hole: number): number;
  holeBytes(heap: number, hole: number): number;
}

const NO_FIT = 0;
const RECORDS = "heaps and their blocks";

// All heaps share one instance: each instance would reserve gigabytes of address space.
let wasm: ExtentsModule;
let forgottenHeaps: FinalizationRegistry<number>;
let batchView: Float64Array | undefined;

function startModule(): void {
  wasm = instantiate<ExtentsModule>(wasmBase64);
  forgottenHeaps = new FinalizationRegistry(wasm.dispose);
}

function batch(): Float64Array {
  // Growing the memory empties every view of it.
  if (batchView?.length) return batchView;
  return (batchView = new Float64Array(wasm.memory.buffer, wasm.batch.value, BATCH_LENGTH));
}

function refusal(code: number): null {
  if (code === NO_FIT) return null;
  throw wasmMemoryLimit(RECORDS);
}

function requireAligned(capacity: number, align: number): void {
  if (capacity % align === 0) return;
  throw new InputError(`A heap's capacity must be a multiple of its align, but ${capacity} is none of ${align}.`);
}

function notLive(handle: unknown): never {
  throw new InputError(
    typeof handle === "number"
      ? `The handle ${handle} is stale or foreign: its block was freed, or is not of this heap.`
      : `A block's handle is what allocate or reserve gave, not ${describeValue(handle)}.`,
  );
}

/**
 * An exact best-fit allocator over the offsets from 0 to `capacity`. It keeps its records elsewhere, so the range can
 * stand for any memory, of any size.
 */
export class Extents {
  readonly capacity: number;
  readonly align: number;
  /** The heap's address in the module, or 0 once it is disposed. */
  #heap = 0;

  constructor(capacity: number, options?: ExtentsOptions) {
    checkOptions("A heap", options, ["align"]);
    const { align = 4 } = options ?? {};
    requireWhole("A heap's capacity", capacity, 1);
    requirePowerOfTwo("A heap's align", align);
    requireAligned(capacity, align);
    if (!wasm) startModule();
    this.capacity = capacity;
    this.align = align;
    this.#heap = wasm.create(capacity, align);
    if (this.#heap === 0) throw wasmMemoryLimit(RECORDS);
    forgottenHeaps.register(this, this.#heap, this);
  }

  /** Moves the heap's end up to `capacity`. Handles and offsets stay, and the new room joins a free extent at the end. */
  grow(capacity: number): void {
    const heap = this.#live();
    requireWhole("A heap's capacity", capacity, 1);
    if (capacity < this.capacity) {
      throw new InputError(`A heap cannot shrink: its capacity is ${this.capacity}, which is more than ${capacity}.`);
    }
    requireAligned(capacity, this.align);
    if (!wasm.grow(heap, capacity)) throw wasmMemoryLimit(RECORDS);
    // `capacity` is `readonly` to everything but this method.
    Object.assign(this, { capacity });
  }

  /**
   * Takes `max(bytes, 1)`, rounded up to `align`, from the start of the smallest free extent that holds it; among
   * equals, the lowest. Returns null when nothing fits.
   */
  allocate(bytes: number): ExtentHandle | null {
    requireWhole("A request's bytes", bytes);
    const handle = wasm.allocate(this.#live(), bytes);
    return handle > 0 ? handle : refusal(handle);
  }

  /** Allocates every size, in order, or returns null and changes nothing. */
  reserve(sizes: readonly number[]): ExtentHandle[] | null {
    if (!Array.isArray(sizes)) throw new InputError(`reserve takes a list of sizes, not ${describeValue(sizes)}.`);
    const heap = this.#live();
    const { length } = sizes;
    let slots = batch();
    if (length > slots.length) return this.#reserveInParts(sizes, slots.length);
    for (let index = 0; index < length; index++) {
      const bytes = sizes[index];
      requireWhole("A request's bytes", bytes);
      slots[index] = bytes;
    }
    const placed = wasm.allocateBatch(heap, length);
    slots = batch();
    if (placed < length) {
      // Freeing merges fully, so this restores exactly the earlier free extents.
      for (let index = 0; index < placed; index++) wasm.free(heap, slots[index]);
      return refusal(slots[placed]);
    }
    const handles = new Array<ExtentHandle>(length);
    for (let index = 0; index < length; index++) handles[index] = slots[index];
    return handles;
  }

  /** Frees a block, and merges it with both neighbours. */
  free(handle: ExtentHandle): void {
    if (typeof handle !== "number" || wasm.free(this.#live(), handle) < 0) notLive(handle);
  }

  offset(handle: ExtentHandle): number {
    const offset = typeof handle === "number" ? wasm.offsetOf(this.#live(), handle) : -1;
    return offset < 0 ? notLive(handle) : offset;
  }

  /** The block's rounded size in bytes. */
  size(handle: ExtentHandle): number {
    const bytes = typeof handle === "number" ? wasm.sizeOf(this.#live(), handle) : -1;
    return bytes < 0 ? notLive(handle) : bytes;
  }

  statistics(): ExtentsStatistics {
    const leasedBytes = wasm.leasedBytes(this.#live());
    const freeBytes = this.capacity - leasedBytes;
    const largestFreeExtent = wasm.largestFreeBytes(this.#heap);
    const fragmentation = freeBytes === 0 ? 0 : 1 - largestFreeExtent / freeBytes;
    return { capacity: this.capacity, leasedBytes, freeBytes, largestFreeExtent, fragmentation };
  }

  /** The free extents, by offset. It walks every block. */
  freeExtents(): FreeExtent[] {
    const heap = this.#live();
    const extents: FreeExtent[] = [];
    for (let hole = wasm.nextHole(heap, 0); hole !== 0; hole = wasm.nextHole(heap, hole)) {
      extents.push({ offset: wasm.holeOffset(heap, hole), bytes: wasm.holeBytes(heap, hole) });
    }
    return extents;
  }

  /** Releases the heap's bookkeeping now, without waiting for garbage collection. Later calls but `dispose` throw. */
  dispose(): void {
    if (this.#heap === 0) return;
    forgottenHeaps.unregister(this);
    wasm.dispose(this.#heap);
    this.#heap = 0;
  }

  #reserveInParts(sizes: readonly number[], partLength: number): ExtentHandle[] | null {
    for (const bytes of sizes) requireWhole("A request's bytes", bytes);
    const handles: ExtentHandle[] = [];
    try {
      while (handles.length < sizes.length) {
        const part = this.reserve(sizes.slice(handles.length, handles.length + partLength));
        if (part === null) return null;
        handles.push(...part);
      }
      return handles;
    } finally {
      if (handles.length < sizes.length) for (const handle of handles) this.free(handle);
    }
  }

  #live(): number {
    const heap = this.#heap;
    if (heap === 0) throw new InputError("This heap was disposed.");
    return heap;
  }
}
