// What differs between the simulator and the GPU. The rest of src/device, apart from simulated/, serves both.
import type { Dtype, HostArray } from "../core/dtypes/dtypes.js";
import type { Executor, Memory, Payload, RecordedEvent, Region, Stream } from "../core/simulator/index.js";
import type { BlasLibrary } from "./compute/gemm-backend.js";

export interface Capabilities {
  /** The GPU shares its memory with the host. */
  readonly integrated: boolean;
  readonly managed: boolean;
  /** The host may touch managed memory while the GPU is busy. */
  readonly concurrentManaged: boolean;
  /** Kernels can reach ordinary host memory. */
  readonly pageableAccess: boolean;
}

/** Values on the host, and the dtype that they are stored as. A `write` or `read` carries this as its `attachment`. */
export interface HostData {
  readonly array: HostArray;
  readonly dtype: Dtype;
}

/** The `attachment` of an `alloc` whose memory exists already. */
export type ExistingMemory = { readonly array: Uint8Array } | { readonly address: bigint; readonly owned: boolean };

/** A location in host-visible memory that any thread can use: the addon's handle, and an offset in bytes. */
export interface NativePlace {
  readonly handle: number;
  readonly offset: number;
}

/** Exposes host-visible memory as an `ArrayBuffer`, with no copy. */
export interface MemoryMapper {
  map(place: NativePlace, bytes: number): ArrayBuffer;
  /** Detaches a buffer that `map` returned. */
  unmap(buffer: ArrayBuffer): void;
}

/** Access to the real bytes of a GPU back end. The simulator only models bytes, and has no such object. */
export interface RealMemory extends MemoryMapper {
  placeOf(region: Region): NativePlace;
  /** The payload of a `call` that uploads to the one buffer that it writes. */
  upload(source: HostData): Payload;
}

export type ModuleImage =
  | { readonly ptx: string }
  | { readonly cubin: Uint8Array }
  | { readonly source: string; readonly flags: readonly string[] };

/** An argument of a launch: the bytes of a value, or a buffer given by its index in the command's reads or writes. */
export type LaunchParameter = Uint8Array | { readonly list: "reads" | "writes"; readonly index: number };

export type Dimensions = readonly [x: number, y: number, z: number];

export interface Launch {
  readonly grid: Dimensions;
  readonly block: Dimensions;
  readonly sharedBytes: number;
  readonly parameters: readonly LaunchParameter[];
  readonly twin: Payload["twin"];
}

/** Builds the payload of a launch's `call` op. */
export type Launcher = (launch: Launch) => Payload;

/** Returns undefined if the module has no kernel of this name. */
export type KernelFinder = (name: string) => Launcher | undefined;

export type RandomDtype = "f32" | "f64";
export type Distribution =
  | { readonly kind: "uniform"; readonly low: number; readonly high: number }
  | { readonly kind: "normal"; readonly mean: number; readonly deviation: number };

export interface RandomSource {
  restart(seed: bigint): void;
  /** Builds the payload of a `call` that fills one buffer. Normals come in pairs, so an odd count wastes one. */
  generate(dtype: RandomDtype, distribution: Distribution): Payload;
}

export interface Backend {
  readonly name: string;
  readonly ordinal: number;
  readonly capacity: number;
  readonly capabilities: Capabilities;
  /** The most shared memory that one block of a kernel can have. */
  readonly maxSharedBytes: number;
  /** Only a GPU back end has `executor` and `realMemory`. */
  readonly executor?: Executor;
  readonly realMemory?: RealMemory;

  isOutOfMemory(error: unknown): boolean;
  /** The base address of an allocation. The Device asks once for each. */
  addressOf(memory: Memory): bigint;
  /**
   * Whether the address can only have come from this back end's `addressOf`. Always false on a GPU, whose driver may
   * hand the same address to other code.
   */
  hasIssued(address: bigint): boolean;
  /** Whether other code holds memory at this address. Asked only when no live memory of the Device's is known there. */
  isForeign(address: bigint): boolean;
  makeCurrent(): void;
  /** Settles when this event has fired. */
  whenDone(event: RecordedEvent): Promise<void>;
  isDone(event: RecordedEvent): boolean;
  /** The free bytes that the driver reports, which other programs use up too. The simulator leaves this out. */
  freeBytes?(): number;
  loadModule(image: ModuleImage): KernelFinder;
  openRandom(seed: bigint): RandomSource;
  openBlas(stream: Stream): BlasLibrary;
  /** Waits for all work, and releases everything. */
  close(): void;
}
