import { type HostValues, toHostArray } from "../core/dtypes/convert.js";
import { byteLengthOf, type Dtype, dtypeInfo } from "../core/dtypes/dtypes.js";
import type { TensorSpec } from "../core/layout/layout.js";
import { type Block, bytesLeft, type Finding, type RunStatistics, type Warning } from "../core/simulator/index.js";
import { toHex } from "../core/support/hex.js";
import { checkOptions, count, InputError, requireChoice, requireFlag, requireFunction } from "../core/support/index.js";
import type { Backend, Capabilities } from "./backend.js";
import { Blas } from "./compute/blas.js";
import { type KernelModule, ModuleCache, type ModuleSource } from "./compute/module.js";
import { Random } from "./compute/random.js";
import {
  type CallbackArgument,
  type CallbackArrays,
  type CallbackOptions,
  queueCallback,
} from "./execution/callback.js";
import { CallbackQueue } from "./execution/callback-queue.js";
import { capture, type Graph } from "./execution/graph.js";
import { BufferStamp } from "./execution/stamp.js";
import { Stream, streamOf, type StreamOption } from "./execution/stream.js";
import { whenStreamsDone } from "./execution/waits.js";
import { type ManagedPolicyOptions, shouldUseManaged } from "./managed-policy.js";
import { wrap } from "./memory/addresses.js";
import { type ArenaOptions, type MemoryArena, openArena } from "./memory/arena.js";
import { type BufferOptions, DeviceBuffer, type NameOption } from "./memory/buffer.js";
import { borrowArray, bytesIn } from "./memory/host-arrays.js";
import { allocate, prepared } from "./memory/lifetime.js";
import { PinnedArena, type PinnedArenaOptions } from "./memory/pinned-arena.js";
import { fillAtOnce } from "./memory/stream-work.js";
import {
  flatGradients,
  flatWeights,
  type ModelDtype,
  type ModelOptions,
  trainingWeights,
} from "./model/model-memory.js";
import type { FlatTensors, TensorSet } from "./model/tensor-set.js";
import { type HostTensor, listOf } from "./model/tensors.js";
import type { PlanSink } from "./session/plan-sink.js";
import { Runtime } from "./session/runtime.js";
import { scoped } from "./session/scoped.js";
import type { Settings } from "./settings.js";

type HostBytes = ArrayBufferLike | ArrayBufferView;

/** The memory, streams and kernels of one GPU, real or simulated. Get one from `simulate` or `openGpu`. */
export class Device implements Disposable {
  /** Unique to this Device, across all threads. */
  readonly id: string = toHex(crypto.getRandomValues(new Uint8Array(16)));
  readonly backend: "simulator" | "gpu";
  readonly name: string;
  readonly ordinal: number;
  /** The device's total memory, in bytes. */
  readonly capacity: number;
  readonly capabilities: Capabilities;
  /** The most shared memory that one block of a kernel can have. */
  readonly maxSharedBytes: number;
  /** The default stream, for work that names no other. */
  readonly stream: Stream;
  readonly random: Random;
  readonly blas: Blas;
  /** @internal */
  readonly runtime: Runtime;
  private readonly modules: ModuleCache;
  private readonly callbacks: CallbackQueue;
  private legacy: Stream | undefined;
  private leaksAtClose: Finding[] | undefined;

  /** @internal */
  constructor(backend: Backend, settings: Settings) {
    const runtime = (this.runtime = new Runtime(backend, settings));
    ({
      name: this.name,
      ordinal: this.ordinal,
      capacity: this.capacity,
      maxSharedBytes: this.maxSharedBytes,
    } = backend);
    this.backend = backend.realMemory ? "gpu" : "simulator";
    this.capabilities = Object.freeze({ ...backend.capabilities });
    this.stream = settings.sharesStream ? this.sharedStream : new Stream(runtime, runtime.stream);
    this.random = new Random(runtime);
    this.blas = new Blas(runtime);
    this.modules = new ModuleCache(runtime);
    this.callbacks = new CallbackQueue(runtime.session);
  }

  /** The bytes of `device`, `async` and `managed` memory that this Device holds. An arena counts at its full size. */
  get usedBytes(): number {
    const { closed, state } = this.runtime.session;
    return closed ? 0 : state.gpus[0].usage.bytes;
  }

  /** The bytes left to allocate. On a GPU this is the driver's figure, which reflects other programs' use too. */
  get freeBytes(): number {
    const { session, backend } = this.runtime;
    session.requireOpen();
    return backend.freeBytes?.() ?? bytesLeft(session.state.gpus[0]);
  }

  /** Whether `other` is this very Device. Two Devices cannot use each other's buffers, even on one GPU. */
  sameDevice(other: Device): boolean {
    return other?.id === this.id;
  }

  /** Whether a buffer of this size is better off in managed memory. */
  shouldUseManaged(bytes: number, options: ManagedPolicyOptions = {}): boolean {
    return shouldUseManaged(this.capabilities, bytes, options);
  }

  /** Makes the CUDA context current on this thread, for other native code. memtwin's own calls do not need this. */
  makeCurrent(): void {
    this.runtime.session.requireOpen();
    this.runtime.backend.makeCurrent();
  }

  /** Allocates `length` elements and does not initialize them. Reading them before they are written is a finding. */
  empty<Type extends Dtype>(dtype: Type, length: number, options: BufferOptions = {}): DeviceBuffer<Type> {
    checkOptions("A buffer", options, ["name", "kind", "stream"]);
    const { runtime } = this;
    const { name: label = "buffer", kind = runtime.defaultKind } = options;
    requireChoice("A buffer's kind", kind, ["device", "async", "managed"] as const);
    const request = { label, kind, bytes: byteLengthOf(dtype, length), stream: streamOf(runtime, options.stream) };
    return new DeviceBuffer(
      runtime,
      runtime.session.atOneSite(() => allocate(runtime, request)),
      dtype,
    );
  }

  /** Allocates `length` elements and queues a memset. Managed memory is already zero when this returns. */
  zeros<Type extends Dtype>(dtype: Type, length: number, options: BufferOptions = {}): DeviceBuffer<Type> {
    return this.runtime.session.during("zeros", () =>
      this.initialised(this.empty(dtype, length, options), (buffer) => {
        if (buffer.kind === "managed") fillAtOnce(this.runtime, buffer.target, 0);
        else buffer.zero({ stream: options.stream });
      }),
    );
  }

  from<Type extends Dtype>(dtype: Type, values: HostValues, options: BufferOptions = {}): DeviceBuffer<Type> {
    const array = toHostArray(values, dtype);
    const upload = (buffer: DeviceBuffer<Type>): void => buffer.upload(array, { stream: options.stream });
    return this.runtime.session.during("from", () =>
      this.initialised(this.empty(dtype, array.length, options), upload),
    );
  }

  /** Zeroed, cacheable host memory that the GPU can reach. */
  pinned<Type extends Dtype>(dtype: Type, length: number, options: NameOption = {}): DeviceBuffer<Type> {
    checkOptions("pinned", options, ["name"]);
    const request = { label: options.name ?? "pinned", kind: "pinned", bytes: byteLengthOf(dtype, length) } as const;
    return this.runtime.session.during("pinned", () => {
      const buffer = new DeviceBuffer(this.runtime, allocate(this.runtime, request), dtype);
      return this.initialised(buffer, () => buffer.zero());
    });
  }

  /** Pins and maps the caller's own bytes, and keeps them alive until the buffer is freed. */
  register<Type extends Dtype>(dtype: Type, bytes: HostBytes, options: NameOption = {}): DeviceBuffer<Type> {
    return this.onArray(dtype, bytes, "registered", options);
  }

  /** Uses the caller's own bytes where they are. It needs `capabilities.pageableAccess`. */
  inPlace<Type extends Dtype>(dtype: Type, bytes: HostBytes, options: NameOption = {}): DeviceBuffer<Type> {
    if (this.capabilities.pageableAccess) return this.onArray(dtype, bytes, "host", options);
    throw new InputError("This device has no pageable access, so it cannot use an array in place. Use register.");
  }

  /** Wraps memory that other code allocated at `address`. Freeing the buffer frees that memory only with `owned`. */
  wrap<Type extends Dtype>(
    dtype: Type,
    length: number,
    address: bigint,
    options: NameOption & { owned?: boolean } = {},
  ): DeviceBuffer<Type> {
    checkOptions("wrap", options, ["name", "owned"]);
    const { name = "foreign", owned = false } = options;
    requireFlag("owned", owned);
    const target = wrap(this.runtime, address, byteLengthOf(dtype, length), owned, name);
    return Object.assign(new DeviceBuffer(this.runtime, target, dtype), { isAlias: !owned });
  }

  /** Makes one allocation, from which leases are taken by best fit. For your own allocator, use `buffer.block`. */
  arena(bytes: number, options: ArenaOptions = {}): MemoryArena {
    return openArena(this.runtime, bytes, options);
  }

  pinnedArena(bytes: number, options: PinnedArenaOptions = {}): PinnedArena {
    return new PinnedArena(this.runtime, bytes, options);
  }

  /** Uploads weights for inference: one allocation, with a view for each tensor. */
  flatWeights<Type extends ModelDtype = "f32">(
    tensors: Iterable<HostTensor>,
    options: ModelOptions<Type> = {},
  ): FlatTensors<Type> {
    return flatWeights(this, tensors, options);
  }

  /** Uploads weights for training: one allocation for each tensor. */
  trainingWeights<Type extends ModelDtype = "f32">(
    tensors: Iterable<HostTensor>,
    options: ModelOptions<Type> = {},
  ): TensorSet<Type> {
    return trainingWeights(this, tensors, options);
  }

  /** Allocates tensors with the names and shapes of `like`, in one allocation that a single memset zeroes. */
  flatGradients<Type extends ModelDtype>(
    like: TensorSet | Iterable<TensorSpec | HostTensor>,
    options: ModelOptions<Type> = {},
  ): FlatTensors<Type> {
    return flatGradients(this, like, options);
  }

  /** CUDA's null stream, which is ordered with the blocking streams and with no others. */
  get sharedStream(): Stream {
    return (this.legacy ??= new Stream(this.runtime, this.runtime.scheduler.sharedStream()));
  }

  /** Creates a stream, which is non-blocking by default. */
  newStream(options: NameOption & { blocking?: boolean } = {}): Stream {
    checkOptions("newStream", options, ["name", "blocking"]);
    const { name = "stream", blocking = false } = options;
    requireFlag("blocking", blocking);
    const { session, scheduler } = this.runtime;
    return new Stream(this.runtime, scheduler.open(session.names.next(name), blocking || undefined, true));
  }

  /** While true, using a buffer on another stream or on the host first waits for the work that it would race with. */
  get trackEvents(): boolean {
    return this.runtime.scheduler.tracksEvents;
  }

  set trackEvents(on: boolean) {
    requireFlag("trackEvents", on);
    this.runtime.scheduler.tracksEvents = on;
  }

  /** Blocks until the work of every stream is done. */
  synchronize(): void {
    this.runtime.session.apply({ op: "sync" });
  }

  /** Like `synchronize`, but does not block. Only code that runs after the `await` counts as ordered after the work. */
  whenDone(): Promise<void> {
    return whenStreamsDone(this.runtime, [...this.runtime.scheduler.streams]);
  }

  /** Runs `body` on this thread after the stream's earlier work. The promise settles with its result or its error. */
  callback<Result, const Args extends readonly CallbackArgument[] = []>(
    body: (...arrays: CallbackArrays<Args>) => Result,
    options: CallbackOptions<Args> = {},
  ): Promise<Result> {
    return queueCallback(this.runtime, this.callbacks, body, options);
  }

  /** Records the work that `body` queues. If `body` throws, the capture is dropped. */
  capture(body: () => void, options: NameOption & StreamOption = {}): Graph {
    checkOptions("capture", options, ["name", "stream"]);
    return capture(this.runtime, body, streamOf(this.runtime, options.stream), options.name ?? "graph");
  }

  stamp(buffers: Iterable<DeviceBuffer>): BufferStamp {
    const { runtime } = this;
    const targets = listOf(buffers).map((each) => runtime.own<DeviceBuffer>("a buffer", each, DeviceBuffer).target);
    return new BufferStamp(runtime, targets);
  }

  /** While `body` runs, uploads of up to 4,096 bytes are kept on the device, where a capture can copy them from. */
  cacheUploads<Result>(body: () => Result): Result {
    requireFunction("What cacheUploads takes", body);
    const { uploadCache } = this.runtime;
    uploadCache.openGuards++;
    return scoped(body, () => uploadCache.openGuards--);
  }

  /** Compiles and loads GPU code. Loading the same code with the same options again returns the same module. */
  loadModule(source: ModuleSource): KernelModule {
    return this.modules.load(source);
  }

  /** The findings so far, whether thrown or collected. Only the first 10,000 are kept. */
  get findings(): readonly Finding[] {
    return this.runtime.session.log.findings;
  }

  /** Possible mistakes, which are not certain enough to be findings. They are never thrown. */
  get warnings(): readonly Warning[] {
    return this.runtime.session.log.warnings;
  }

  get statistics(): RunStatistics {
    return this.runtime.session.simulator.statistics;
  }

  /** The memory, streams and events that are not freed yet; after `close`, what was not freed then. */
  leaks(): Finding[] {
    const { simulator, state } = this.runtime.session;
    const byPlace = (one: Block, other: Block): number =>
      one.created.line - other.created.line || one.offset - other.offset;
    return this.leaksAtClose?.slice() ?? simulator.leaksAmong([...state.liveBlocks()].sort(byPlace));
  }

  /** Passes the plan to `sink` in pieces, so the plan may be longer than the longest string. */
  toPlan(sink: PlanSink): void;
  /** Returns all that this Device has done, as the text of a plan. It needs the option `record: true`. */
  toPlan(): string;
  toPlan(sink?: PlanSink): string | undefined {
    const { recording } = this.runtime.session;
    if (recording) return recording.toPlan(sink);
    throw new InputError("This device keeps no ops. Open it with { record: true }.");
  }

  /** Waits for all work, releases everything, and lists the leaks. */
  close(): Finding[] {
    if (!this.leaksAtClose) {
      try {
        this.callbacks.finish();
      } finally {
        this.leaksAtClose = this.leaks();
        this.runtime.close();
      }
    }
    return this.leaks();
  }

  [Symbol.dispose](): void {
    this.close();
  }

  private initialised<Buffer extends DeviceBuffer>(buffer: Buffer, initialise: (buffer: Buffer) => void): Buffer {
    prepared(this.runtime, buffer.target.block, () => initialise(buffer));
    return buffer;
  }

  private onArray<Type extends Dtype>(
    dtype: Type,
    given: HostBytes,
    kind: "registered" | "host",
    options: NameOption,
  ): DeviceBuffer<Type> {
    checkOptions("A host array", options, ["name"]);
    const { bytes } = dtypeInfo(dtype);
    const array = bytesIn(given);
    if (array.length % bytes !== 0) {
      throw new InputError(`${count(array.length, "byte")} cannot be used as ${dtype}, whose elements take ${bytes}.`);
    }
    return new DeviceBuffer(this.runtime, borrowArray(this.runtime, array, kind, options.name ?? "array"), dtype);
  }
}
