// A Device's buffers wrap the simulator's own blocks and spans. These types describe a call's access to one.
import type { Dtype } from "../../core/dtypes/dtypes.js";
import type { Span } from "../../core/simulator/index.js";

/** The bytes of `target` that one op asks for, which may be out of bounds. `offset` counts from the target's start. */
export interface Access {
  readonly target: Span;
  readonly offset: number;
  readonly bytes: number;
}

/** The part of a `DeviceBuffer` that the functions behind its methods need. */
export interface TypedTarget {
  readonly target: Span;
  readonly dtype: Dtype;
}

export const allOf = (target: Span): Access => ({ target, offset: 0, bytes: target.bytes });

export const isUsable = ({ block }: Span): boolean => !block.freed;

/** Whether an op on these bytes gets past the checks of lifetime and bounds. */
export const isValid = ({ target, offset, bytes }: Access): boolean =>
  isUsable(target) && bytes <= target.bytes - offset;

/** Whether the access is valid and has no bytes. Its op is then left out, so the driver is not called. */
export const isEmpty = (access: Access): boolean => access.bytes === 0 && isValid(access);

/**
 * The span that event tracking waits for: only the accessed bytes, so the history of the rest need not be searched. In
 * a caller's own array it is the whole target, which the caller may go on to touch without calling the Device.
 */
export function spanOf(access: Access): Span {
  const { target, offset, bytes } = access;
  const isArray = target.memory.kind === "registered" || target.memory.kind === "host";
  return bytes < target.bytes && !isArray && isValid(access) ? target.part(offset, bytes) : target;
}
