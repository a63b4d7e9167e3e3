// How a kernel's declared parameters type its launches and its twin.
import type { Dtype, HostArray } from "../../core/dtypes/dtypes.js";
import type { Dimensions } from "../backend.js";
import type { DeviceBuffer } from "../memory/buffer.js";

type OneOf<Keys extends string, Value> = { [Key in Keys]: Record<Key, Value> }[Keys];

export type BufferUse = "read" | "write" | "update" | "atomic";

/**
 * The parts of a buffer that the kernel touches; by default, all of it. The kernel still receives the buffer's start
 * address. Offsets and lengths count elements.
 */
type Parts =
  | {
      ranges?: readonly { readonly offset: number; readonly length: number }[];
      pages?: undefined;
      pageLength?: undefined;
    }
  | { ranges?: undefined; pages: ArrayLike<number> | BigInt64Array | BigUint64Array; pageLength: number }
  | { ranges?: undefined; pages: readonly DeviceBuffer[]; pageLength?: undefined };

/**
 * `{ read: x }`, `{ write: y }`, `{ update: y }` or `{ atomic: y }` for a buffer, with `ranges` or `pages` for parts of it;
 * `{ u32: n }` for a value; `{ bytes }` for a struct.
 */
export type KernelArgument =
  (OneOf<BufferUse, DeviceBuffer> & Parts) | OneOf<Dtype, number | bigint> | { bytes: ArrayBufferView };

/** A dtype for a value, `"bytes"` for a struct, or a use and a dtype for a buffer, as in `{ read: "f32" }`. */
export type KernelParameter = Dtype | "bytes" | OneOf<BufferUse, Dtype>;

/** What a twin gets after the kernel's own arguments. */
export interface TwinLaunch {
  readonly grid: Dimensions;
  readonly block: Dimensions;
  /** The launch's `reads`, `writes` and `atomics`. */
  readonly reads: HostArray[];
  readonly writes: HostArray[];
  readonly atomics: HostArray[];
}

/**
 * A JavaScript function that the simulator runs in place of a kernel, once for the whole grid. It receives the kernel's
 * arguments, each buffer as the typed array that `download` would return, and then a `TwinLaunch`.
 */
export type KernelTwin = (...parameters: never[]) => void;

type DtypeOf<Parameter> = Extract<Parameter[keyof Parameter], Dtype>;

type ArgumentFor<Parameter> = Parameter extends "bytes"
  ? { bytes: ArrayBufferView }
  : Parameter extends Dtype
    ? Record<Parameter, number | bigint>
    : Record<keyof Parameter, DeviceBuffer<DtypeOf<Parameter>>> & Parts;

type ValueFor<Parameter> = Parameter extends "bytes"
  ? Uint8Array
  : Parameter extends Dtype
    ? HostArray<Parameter>[number]
    : HostArray<DtypeOf<Parameter>>;

export type Signature = readonly KernelParameter[] | undefined;

export type ArgumentsFor<List extends Signature> = List extends readonly KernelParameter[]
  ? { readonly [Index in keyof List]: ArgumentFor<List[Index]> }
  : readonly KernelArgument[];

type ValuesFor<List extends readonly KernelParameter[]> = { -readonly [Index in keyof List]: ValueFor<List[Index]> };

/** Only a tuple types each parameter. For a list of unknown length, any twin is accepted. */
export type TwinFor<List extends Signature> = List extends readonly KernelParameter[]
  ? number extends List["length"]
    ? KernelTwin
    : (...parameters: [...ValuesFor<List>, launch: TwinLaunch]) => void
  : KernelTwin;
