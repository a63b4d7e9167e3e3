import { type Dtype, DTYPES, type HostArray, isNarrowFloat } from "../../core/dtypes/dtypes.js";
import { count, InputError, LimitError, quote } from "../../core/support/index.js";

/** Memory as it is stored. No typed array holds the narrow floats, so they show as bits: see `encode` and `decode`. */
export type StoredArray<Type extends Dtype = Dtype> = Type extends "f16" | "bf16"
  ? Uint16Array
  : Type extends "f8e4m3" | "f8e5m2"
    ? Uint8Array
    : HostArray<Type>;

export function storedArrayOf<Type extends Dtype>(buffer: ArrayBuffer, dtype: Type): StoredArray<Type> {
  const bits = DTYPES[dtype].bytes === 1 ? "u8" : "u16";
  return new DTYPES[isNarrowFloat(dtype) ? bits : dtype].HostArray(buffer) as StoredArray<Type>;
}

/** Allocates a typed array, or throws a `LimitError`: a device's buffer may be larger than any typed array. */
export function newHostArray<Type extends Dtype>(dtype: Type, length: number): HostArray<Type> {
  try {
    return new DTYPES[dtype].HostArray(length);
  } catch (cause) {
    throw new LimitError(`The host cannot make an array of ${count(length, "element")}. Take it in views.`, { cause });
  }
}

/** Takes the bytes away from every array on this buffer, with no copy. */
export function detach(buffer: ArrayBuffer): Uint8Array {
  if (buffer.byteLength === 0) return new Uint8Array(0);
  return new Uint8Array(structuredClone(buffer, { transfer: [buffer] }));
}

/** Throws if an array that was given for reading has changed, since that write would escape the race checks. */
export function requireUnchanged(before: Uint8Array, after: Uint8Array, name: string): void {
  for (let at = 0; at < after.length; at++) {
    if (before[at] === after[at]) continue;
    throw new InputError(`${quote(name)} was given for reading, and was changed. Declare it as "update".`);
  }
}
