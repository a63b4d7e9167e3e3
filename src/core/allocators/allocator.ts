// The interfaces of an allocator. The test kit checks, and scoring measures, anything that implements one of them.

export type Awaitable<Value> = Value | PromiseLike<Value>;

/** Every figure is optional. The test kit checks those that are given. */
export interface AllocatorStatistics {
  readonly leasedBytes?: number | bigint;
  readonly freeBytes?: number | bigint;
  readonly largestFreeExtent?: number | bigint;
}

/**
 * An allocator over one heap. A block is its offset from the heap's start, an object with an `offset` field, or any
 * handle that the `offset` method understands. `Extents` implements this interface.
 */
export interface Allocator<Block = number> {
  /** A block, or `null` to refuse. */
  allocate(bytes: number): Block | null | undefined;
  /** `bytes` is the size that the block was requested with. */
  free(block: Block, bytes: number): unknown;
  /** A block for each size, or `null` with nothing changed. */
  reserve?(sizes: number[]): readonly Block[] | null | undefined;
  offset?(block: Block): number | bigint;
  /** The bytes that a block takes, where that is more than the request rounded up to `align`. */
  size?(block: Block): number | bigint;
  statistics?(): AllocatorStatistics;
  dispose?(): unknown;
}

/** An allocator whose methods may return promises. */
export interface AsyncAllocator<Block = number> {
  allocate(bytes: number): Awaitable<Block | null | undefined>;
  free(block: Block, bytes: number): unknown;
  reserve?(sizes: number[]): Awaitable<readonly Block[] | null | undefined>;
  offset?(block: Block): Awaitable<number | bigint>;
  size?(block: Block): Awaitable<number | bigint>;
  statistics?(): Awaitable<AllocatorStatistics>;
  dispose?(): unknown;
}

export const FEATURES = ["streams", "segments", "align", "counts"] as const;
export type AllocatorFeature = (typeof FEATURES)[number];

/** The stream and alignment of a call to a `DeviceAllocator`. */
export interface AllocatorRequest {
  /** The stream that the call is ordered on, from 0. It is always 0 without the feature `streams`. */
  readonly stream: number;
  /** The block must start on a multiple of this. Without the feature `align`, it is always the heap's alignment. */
  readonly align: number;
}

/** What an allocator may ask of CUDA. Streams and events are numbers. */
export interface AllocatorDriver {
  /** `cudaEventRecord` of the given event, or of a new one. Returns the event. */
  record(stream: number, event?: number): number;
  /** `cudaStreamWaitEvent`. */
  wait(stream: number, event: number): void;
  /** `cudaEventQuery`: whether the event has completed. */
  query(event: number): boolean;
  syncEvent(event: number): void;
  syncStream(stream: number): void;
  syncDevice(): void;
  /** `cudaMalloc`: an address, or `null` when the device refuses. */
  allocateSegment(bytes: number): number | null;
  /** `cudaFree`. */
  freeSegment(address: number): void;
}

interface DeviceMethods<Block> {
  /** The features that the allocator has. It is never asked to use one that is not listed. */
  readonly supports: readonly AllocatorFeature[];
  /** Called once, before any request. */
  connect?(driver: AllocatorDriver): unknown;
  /** Declares that the block is also used on `stream` until it is freed, like PyTorch's `record_stream`. */
  recordStream?(block: Block, stream: number): unknown;
  /** Adds a holder to the block, who will call `free` too. */
  retain?(block: Block): unknown;
  /** Releases as much cached memory as it can. */
  trim?(): unknown;
  free(block: Block, bytes: number, request: AllocatorRequest): unknown;
}

type Requests = "allocate" | "free" | "reserve";

/** An allocator that knows of streams, grows by segments, aligns each request or counts holders. */
export interface DeviceAllocator<Block = number> extends Omit<Allocator<Block>, Requests>, DeviceMethods<Block> {
  allocate(bytes: number, request: AllocatorRequest): Block | null | undefined;
  reserve?(sizes: number[], request: AllocatorRequest): readonly Block[] | null | undefined;
}

export interface AsyncDeviceAllocator<Block = number>
  extends Omit<AsyncAllocator<Block>, Requests>, DeviceMethods<Block> {
  allocate(bytes: number, request: AllocatorRequest): Awaitable<Block | null | undefined>;
  reserve?(sizes: number[], request: AllocatorRequest): Awaitable<readonly Block[] | null | undefined>;
}

/** Makes a new, empty allocator. With segments, `capacity` is the most that the device gives out at once. */
export type MakeAllocator = (
  capacity: number,
  align: number,
) => Awaitable<AsyncAllocator<unknown> | AsyncDeviceAllocator<unknown>>;
