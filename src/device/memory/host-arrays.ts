// A caller's own array as memory.
import { bytesOf, overlap } from "../../core/dtypes/convert.js";
import { describeValue } from "../../core/support/arguments.js";
import { InputError } from "../../core/support/errors.js";
import { quote } from "../../core/support/text.js";
import type { Runtime } from "../session/runtime.js";
import { Mirror } from "../simulated/mirror.js";
import type { Target } from "./allocation.js";
import { tellOfBytes } from "./host-transfers.js";
import { allocate, prepared } from "./lifetime.js";

export function bytesIn(source: ArrayBufferLike | ArrayBufferView): Uint8Array {
  const isBuffer = /^\[object (?:Shared)?ArrayBuffer\]$/.test(Object.prototype.toString.call(source));
  if (!isBuffer && !ArrayBuffer.isView(source)) {
    throw new InputError(`Expected an ArrayBuffer or a typed array, not ${describeValue(source)}.`);
  }
  return ArrayBuffer.isView(source) ? bytesOf(source) : new Uint8Array(source);
}

export function borrowArray(runtime: Runtime, array: Uint8Array, kind: "registered" | "host", label: string): Target {
  const { session, backend } = runtime;
  if ((array.buffer as { resizable?: boolean }).resizable) {
    throw new InputError("A resizable ArrayBuffer could shrink under the GPU. Use one of a fixed size.");
  }
  for (const other of session.live.list()) {
    if (other.array && overlap(other.array, array)) {
      throw new InputError(`These bytes are in use as ${quote(other.whole.name)} already. Take a view of that.`);
    }
  }
  const allocation = allocate(runtime, { label, kind, bytes: array.length, existing: { array } });
  if (allocation.whole.skipped || array.length === 0) return allocation.whole;
  allocation.array = array;
  allocation.baseOffset = array.byteOffset;
  return prepared(runtime, allocation, () => {
    tellOfBytes(session, allocation.whole, 0, array);
    if (!backend.realMemory) session.mirrors.add(new Mirror(session, allocation, array));
  });
}
