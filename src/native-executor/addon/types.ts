import type { HostArray, NarrowFloat } from "../../core/dtypes/dtypes.js";
import type { GemmDtype } from "../../device/compute/gemm-backend.js";
import type { MemoryKind } from "../../core/plan/op-table.js";

/**
 * A number in the addon's table. It is never reused, so a stale one is an error, and it can be posted to a worker. Any
 * thread may use it. The thread that made it releases it, at the latest when that thread exits.
 */
export type Handle<Name extends string> = number & { readonly handleOf: Name };
export type NativeContext = Handle<"context">;
export type NativeStream = Handle<"stream">;
export type NativeEvent = Handle<"event">;
export type NativeGraph = Handle<"graph">;
export type NativeMemory = Handle<"memory">;
export type NativePages = Handle<"pages">;
export type NativeModule = Handle<"module">;
export type NativeKernel = Handle<"kernel">;

export type TypedArray = HostArray;
export type Location = "device" | "host";
export type Advice = "read-mostly" | "preferred-location" | "accessed-by";
export type Access = "read-write" | "read" | "none";
export type CaptureMode = "global" | "thread-local" | "relaxed";
/** A node of one draft. */
export type NativeNode = number & { readonly nodeOfDraft: true };
/** A grid's three sizes, a block's three, and the bytes of dynamic shared memory. */
export type LaunchShape = readonly [number, number, number, number, number, number, number];
/** A value, as its bytes, or a pointer into live memory. */
export type KernelParameter = TypedArray | readonly [memory: NativeMemory, offset: number];

export type DeviceAttribute =
  | "integrated"
  | "computeMajor"
  | "computeMinor"
  | "managed"
  | "pageableAccess"
  | "concurrentManaged"
  | "virtualMemory"
  | "memoryPools"
  | "maxSharedBytes";

export interface NativeDevice {
  readonly name: string;
  readonly totalBytes: number;
  /** An attribute that the driver does not report is absent. */
  readonly attributes: Partial<Record<DeviceAttribute, number>>;
}

type FillArguments = [
  stream: NativeStream,
  to: NativeMemory,
  offset: number,
  bytes: number,
  value: number,
  width: 1 | 2 | 4,
];
type CopyArguments = [
  stream: NativeStream,
  from: NativeMemory,
  fromOffset: number,
  to: NativeMemory,
  toOffset: number,
  bytes: number,
];

/**
 * The addon in native/. Each call checks its arguments (TypeError, RangeError), makes the right context current on the
 * calling thread, and throws a DriverError if the driver fails. Allocating, filling or copying 0 bytes makes no call.
 * It knows nothing of ordering: the caller waits before it releases memory that work is pending on.
 */
export interface Addon extends GraphBindings, VirtualMemoryBindings, TransferBindings, LibraryBindings {
  open(library: string, errorClass: new (call: string, code: string, detail: string) => Error): void;
  /**
   * Destroys a resource; if that fails, the handle stays valid. For memory, this thread's wrappers are detached first,
   * and the memory lasts until other threads have detached theirs. For a context, this waits for its work, and also
   * releases what this thread made in it.
   */
  release(handle: Handle<string>): void;

  /** `version` is 13000 for CUDA 13.0. */
  describeDriver(): { version: number; devices: number; isStandIn: boolean };
  describeDevice(ordinal: number): NativeDevice;
  openContext(ordinal: number, which: "primary" | "new"): NativeContext;
  /** For the sake of other libraries on this thread. */
  makeCurrent(context: NativeContext): void;
  syncContext(context: NativeContext): void;
  memoryInfo(context: NativeContext): { freeBytes: number; totalBytes: number };
  canAccessPeer(context: NativeContext, owner: NativeContext): boolean;
  /** `setPeerAccess` lets `context` touch the `device` memory of `owner`; `setPoolAccess`, its GPU's `async` memory. */
  setPeerAccess(context: NativeContext, owner: NativeContext, enabled: boolean): void;
  setPoolAccess(context: NativeContext, owner: NativeContext, enabled: boolean): void;

  /** In the stream's context; only `async` memory is ordered by the stream. Host kinds are portable and mapped. */
  allocate(stream: NativeStream, kind: MemoryKind, bytes: number): NativeMemory;
  /** Keeps the array alive until the release. Only this thread may use it, and it must not be transferred meanwhile. */
  borrowArray(context: NativeContext, kind: "registered" | "host", array: TypedArray): NativeMemory;
  /** Memory from other code, which must lie inside one allocation. Its release frees it only if it is `owned`. */
  adoptPointer(context: NativeContext, address: bigint, bytes: number, owned: boolean): NativeMemory;
  /** Drops the handle and leaves the memory allocated, for other code to free. */
  disown(memory: NativeMemory): void;
  /** Releases `async` memory in stream order. */
  freeAsync(stream: NativeStream, memory: NativeMemory): void;
  addressOf(memory: NativeMemory): bigint;
  kindOf(memory: NativeMemory): MemoryKind;
  advise(memory: NativeMemory, offset: number, bytes: number, advice: Advice, location: Location, unset: boolean): void;
  prefetch(stream: NativeStream, memory: NativeMemory, offset: number, bytes: number, location: Location): void;

  fill(...args: FillArguments): void;
  copy(...args: CopyArguments): void;
  /** In `fillRows` and `copyRows`, `bytes` is the length of one row. */
  fillRows(...args: [...FillArguments, rows: number, pitch: number]): void;
  copyRows(...args: [...CopyArguments, rows: number, fromPitch: number, toPitch: number]): void;
  /** One copy on the stream, then a wait for the stream. */
  copyFromArray(stream: NativeStream, to: NativeMemory, offset: number, source: TypedArray): void;
  copyToArray(stream: NativeStream, from: NativeMemory, offset: number, target: TypedArray): void;
  /** The host touches host-visible memory at once. */
  store(to: NativeMemory, offset: number, source: TypedArray): void;
  load(from: NativeMemory, offset: number, target: TypedArray): void;
  /** Host-visible memory itself, with no copy, until `detach` or the memory's release. */
  wrap(memory: NativeMemory, offset: number, bytes: number): ArrayBuffer;
  detach(wrapper: ArrayBuffer): void;

  openStream(context: NativeContext, kind: "legacy" | "blocking" | "non-blocking"): NativeStream;
  /** Records a new event. */
  record(stream: NativeStream): NativeEvent;
  openEvent(context: NativeContext): NativeEvent;
  /** With `external`, `recordEvent` and `wait` add a node to the graph that the stream is capturing. */
  recordEvent(stream: NativeStream, event: NativeEvent, external?: boolean): void;
  wait(stream: NativeStream, event: NativeEvent, external?: boolean): void;
  /** A native function that only sleeps. */
  queueHostFunction(stream: NativeStream, microseconds: number): void;
  syncStream(stream: NativeStream): void;
  syncEvent(event: NativeEvent): void;
  isStreamDone(stream: NativeStream): boolean;
  isEventDone(event: NativeEvent): boolean;
  /** Waits, on a thread of Node's pool, for the work queued so far. The handle may be released meanwhile. */
  whenStreamDone(stream: NativeStream): Promise<void>;
  whenEventDone(event: NativeEvent): Promise<void>;

  /** PTX text, a cubin or a fatbin. A DriverError carries the compiler's log. */
  loadModule(context: NativeContext, image: Uint8Array): NativeModule;
  /** The kernel keeps its module loaded until it is released itself. */
  findKernel(module: NativeModule, name: string): NativeKernel;
  staticSharedBytesOf(kernel: NativeKernel): number;
  /** Lets its launches have this much dynamic shared memory. Without it, static and dynamic end at 48 KiB in all. */
  allowSharedBytes(kernel: NativeKernel, bytes: number): void;
  /** With a driver for CUDA 12.4 or later, this also checks the number and sizes of the parameters. */
  launchKernel(
    stream: NativeStream,
    kernel: NativeKernel,
    shape: LaunchShape,
    parameters: readonly KernelParameter[],
  ): void;
}

interface GraphBindings {
  /** Sets the calling thread's mode, and gives the one that it had. */
  exchangeCaptureMode(mode: CaptureMode): CaptureMode;
  /** In relaxed mode by default. Waiting for a capturing stream, or for its context, breaks a capture in any mode. */
  beginCapture(stream: NativeStream, mode?: CaptureMode): void;
  /** Returns a draft: a graph that is not instantiated yet. */
  endCapture(stream: NativeStream): NativeGraph;
  /** Ends the capture that began on this stream, if there is one, in whatever state it is. */
  discardCapture(stream: NativeStream): void;

  openDraft(context: NativeContext): NativeGraph;
  /** Captures into a draft, in relaxed mode. It needs CUDA 12.3. */
  beginNodes(stream: NativeStream, draft: NativeGraph, after: readonly NativeNode[]): void;
  /** Gives the nodes that more work on the stream would have followed. */
  endNodes(stream: NativeStream): NativeNode[];
  addChildGraph(draft: NativeGraph, after: readonly NativeNode[], child: NativeGraph): NativeNode;
  /** Makes a graph of a draft, under the same handle. */
  instantiate(draft: NativeGraph, autoFree?: boolean): void;
  revertToDraft(graph: NativeGraph): void;
  /** Updates `graph` from the draft `from`, which is left holding the graph's old nodes. */
  updateGraph(graph: NativeGraph, from: NativeGraph): void;
  launchGraph(stream: NativeStream, graph: NativeGraph): void;

  /** For memory from a capture: says whether a launch has left it allocated, so that its release must free it. */
  noteGraphMemory(memory: NativeMemory, isAllocated: boolean): void;
  /** Frees a graph's memory in stream order, or captures that free. The handle stays valid for the next launch. */
  freeGraphMemory(stream: NativeStream, memory: NativeMemory): void;
  /** Gives back what the driver keeps for allocations inside graphs. */
  trimGraphMemory(context: NativeContext): void;
}

interface VirtualMemoryBindings {
  /** Device memory with no pages. Its release ends the mappings that are left. */
  reserveAddresses(context: NativeContext, bytes: number, align: number): NativeMemory;
  /** Pages last until they are released and their last mapping has ended. */
  createPages(context: NativeContext, bytes: number): NativePages;
  mapPages(addresses: NativeMemory, offset: number, pages: NativePages): void;
  unmapPages(addresses: NativeMemory, offset: number, bytes: number): void;
  /** For the GPU of the context. */
  setAccess(addresses: NativeMemory, offset: number, bytes: number, context: NativeContext, access: Access): void;
}

/** A ring of pinned chunks, and the threads that serve it. */
export type NativeMover = Handle<"mover">;

/** "vector" is the best that the processor has. "vector-uncached" also stores past the cache. */
export type Instructions = "portable" | "vector" | "vector-uncached";

type Ends = [
  mover: NativeMover,
  memory: NativeMemory,
  offset: number,
  array: TypedArray,
  encoding: NarrowFloat | "bytes",
  instructions: Instructions,
];

/** The calls of native/transfer. */
interface TransferBindings {
  openMover(
    context: NativeContext,
    threads: number,
    pieceBytes: number,
    chunks: number,
    chunkBytes: number,
  ): NativeMover;
  uploadThroughRing(...args: [...Ends, stream: NativeStream, chunkBytes: number]): void;
  downloadThroughRing(...args: [...Ends, stream: NativeStream, chunkBytes: number]): void;
  storeOnThreads(...args: Ends): void;
  loadOnThreads(...args: Ends): void;
  /** A hint to the kernel, for an array that is about to be written for the first time. */
  preferHugePages(array: TypedArray): void;
}

export type NativeGenerator = Handle<"random generator">;
export type NativeBlas = Handle<"cuBLAS handle">;
export type MatrixArguments = [memory: NativeMemory, offset: number, leading: number];

/** The calls of native/libraries. */
interface LibraryBindings {
  /** Each `open…` returns the path of the library in use. The first copy to load stays for the life of the process. */
  openNvrtc(path: string, companions: readonly string[]): string;
  openCurand(path: string, companions: readonly string[]): string;
  openCublas(path: string, companions: readonly string[]): string;

  compileCuda(
    source: string,
    name: string,
    options: readonly string[],
    output: "ptx" | "cubin",
  ): { log: string; image: Uint8Array } | { log: string; failure: string };

  openGenerator(context: NativeContext, seed: bigint): NativeGenerator;
  restartGenerator(generator: NativeGenerator, seed: bigint): void;
  generateWords(
    generator: NativeGenerator,
    stream: NativeStream,
    to: NativeMemory,
    offset: number,
    count: number,
  ): void;

  openBlas(stream: NativeStream): NativeBlas;
  addressOfBlas(blas: NativeBlas): bigint;
  gemm(
    blas: NativeBlas,
    stream: NativeStream,
    transposeA: boolean,
    transposeB: boolean,
    m: number,
    n: number,
    k: number,
    alpha: number,
    beta: number,
    ...abc: [...MatrixArguments, ...MatrixArguments, ...MatrixArguments, input: GemmDtype, output: GemmDtype]
  ): void;
}
