// Fills and copies.
import { encode } from "../../core/dtypes/convert.js";
import type { Dtype } from "../../core/dtypes/dtypes.js";
import type { Op } from "../../core/plan/op-table.js";
import { NO_SPANS, type Span } from "../../core/simulator/index.js";
import type { Runtime } from "../session/runtime.js";
import { streamField } from "../session/scheduler.js";
import { type Access, allOf, isEmpty, isUsable, spanOf } from "./access.js";
import { readOp, store, touchNothing, writeOp } from "./host-transfers.js";
import { newHostArray } from "./scope-arrays.js";

/** Without `sized`, the op names no length, and the simulator checks that both ends are equally long. */
export function copy({ session, scheduler }: Runtime, from: Access, to: Access, stream: string, sized = true): boolean {
  const op: Op<"copy"> = {
    op: "copy",
    from: from.target.name,
    to: to.target.name,
    fromOffset: from.offset || undefined,
    toOffset: to.offset || undefined,
    bytes: sized ? to.bytes : undefined,
    stream: streamField(stream),
  };
  if (isEmpty(from) && isEmpty(to)) return touchNothing(session, from, readOp) && touchNothing(session, to, writeOp);
  if (scheduler.tracksEvents) scheduler.track(stream, { reads: [spanOf(from)], writes: [spanOf(to)] });
  return session.apply(op, [from.target, to.target]) !== undefined;
}

type Memset = Pick<Op<"fill">, "value" | "width">;

function memset({ scheduler }: Runtime, to: Access, { value, width }: Memset, stream: string): boolean {
  const op: Op<"fill"> = {
    op: "fill",
    to: to.target.name,
    value,
    width,
    offset: to.offset || undefined,
    bytes: to.bytes === to.target.bytes ? undefined : to.bytes,
    stream: streamField(stream),
  };
  return scheduler.enqueue(op, stream, { reads: NO_SPANS, writes: [to.target] });
}

/** The driver has no 64-bit memset, so this sets the first element in halves, then doubles it by copies. */
function fillWide(runtime: Runtime, target: Span, element: DataView, stream: string): boolean {
  const setHalf = (offset: number): boolean =>
    memset(runtime, { target, offset, bytes: 4 }, { value: element.getUint32(offset, true), width: 4 }, stream);
  // A staging lease cannot be copied from until all of it is written, so zero it first.
  if (target.block.arena?.writeFirst && !memset(runtime, allOf(target), { value: 0, width: 4 }, stream)) return false;
  let ran = setHalf(0) && setHalf(4);
  for (let filled = 8; ran && filled < target.bytes; filled *= 2) {
    const bytes = Math.min(filled, target.bytes - filled);
    ran = copy(runtime, { target, offset: 0, bytes }, { target, offset: filled, bytes }, stream);
  }
  return ran;
}

/** The length of the shortest byte sequence whose repetition gives the element. */
function periodOf(element: Uint8Array): number {
  let period = 1;
  while (!element.every((byte, index) => byte === element[index % period])) period *= 2;
  return period;
}

/** The bytes that a fill repeats: one byte as a number, or else 2, 4 or 8 as an array. */
export type Pattern = number | Uint8Array;

export function patternOf(value: number | bigint, dtype: Dtype): Pattern {
  if (Object.is(value, 0) || (dtype === "u8" && typeof value === "number" && value === (value & 255)))
    return value as number;
  const element = encode([value as number], dtype);
  const period = periodOf(element);
  return period === 1 ? element[0] : element.subarray(0, period);
}

/** The memset that writes this pattern, or undefined if the pattern is 8 bytes wide. */
export function memsetOf(pattern: Pattern): Memset | undefined {
  if (typeof pattern === "number") return { value: pattern, width: undefined };
  const element = new DataView(pattern.buffer, pattern.byteOffset);
  if (pattern.length === 4) return { value: element.getUint32(0, true), width: 4 };
  return pattern.length === 2 ? { value: element.getUint16(0, true), width: 2 } : undefined;
}

export function repeated(pattern: Pattern, bytes: number): Uint8Array {
  const array = newHostArray("u8", bytes);
  const period = typeof pattern === "number" ? [pattern] : pattern;
  array.set(period);
  for (let filled = period.length; filled < array.length; filled *= 2) array.copyWithin(filled, 0, filled);
  return array;
}

export function fill(runtime: Runtime, target: Span, pattern: Pattern, stream: string): boolean {
  const all = allOf(target);
  if (isEmpty(all)) return touchNothing(runtime.session, all, writeOp);
  const narrow = memsetOf(pattern);
  if (narrow) return memset(runtime, all, narrow, stream);
  const { buffer, byteOffset } = pattern as Uint8Array;
  return fillWide(runtime, target, new DataView(buffer, byteOffset), stream);
}

/** A fill of host-visible memory that is done when it returns, and orders nothing else. */
export function fillAtOnce(runtime: Runtime, target: Span, pattern: Pattern): boolean {
  const { session, scheduler } = runtime;
  if (target.bytes === 0 || !isUsable(target)) return fill(runtime, target, pattern, runtime.stream);
  if (session.capturing || typeof pattern !== "number") {
    return store(runtime, allOf(target), { array: repeated(pattern, target.bytes), dtype: "u8" }, runtime.stream);
  }
  const stream = scheduler.privateStream();
  try {
    return fill(runtime, target, pattern, stream);
  } finally {
    scheduler.synchronize(stream);
  }
}
