// The buffers of a call, whole or in parts.
import { byteLengthOf, DTYPES } from "../../core/dtypes/dtypes.js";
import type { Span } from "../../core/simulator/index.js";
import { checkOptions, InputError, quote, requireList, requireWhole } from "../../core/support/index.js";
import { type Access, allOf, isUsable, isValid, type TypedTarget } from "../memory/access.js";
import { DeviceBuffer } from "../memory/buffer.js";

export interface Operand extends TypedTarget {
  /**
   * If given, the call receives the buffer's start address but touches only these parts. A part's target may be another
   * block inside the buffer.
   */
  readonly parts?: readonly Access[];
}

/** The bytes that an operand touches. Freed or out-of-bounds parts are left out, since the op will not run anyway. */
export function touchedBy({ target, parts }: Operand): Span[] {
  return parts ? parts.filter(isValid).map((part) => part.target.part(part.offset, part.bytes)) : [target];
}

/** A page table is often a typed array. The holes of a sparse list become `undefined`, and so are refused. */
function listOf(what: string, given: unknown): unknown[] {
  if (ArrayBuffer.isView(given) && "length" in given) return Array.from(given as Uint8Array, Number);
  requireList(what, given);
  return Array.from(given);
}

function rangeOf({ target, dtype }: DeviceBuffer, range: unknown): Access {
  checkOptions("A range", range ?? null, ["offset", "length"]);
  const { offset, length } = range as { offset: unknown; length: number };
  requireWhole("A range's offset", offset);
  return { target, offset: byteLengthOf(dtype, offset), bytes: byteLengthOf(dtype, length) };
}

function numberedPage({ target, dtype }: DeviceBuffer, page: unknown, pageLength: number): Access {
  requireWhole("With pageLength, a page", page);
  return { target, offset: byteLengthOf(dtype, page * pageLength), bytes: byteLengthOf(dtype, pageLength) };
}

/**
 * A page given as a buffer. It stays its own target, so a page that is a block is checked for its own lifetime and for
 * bytes that it has not written.
 */
function bufferPage({ runtime, target: pool, dtype }: DeviceBuffer, page: unknown): Access {
  if (typeof page === "number") throw new InputError("Page numbers need a pageLength, in elements.");
  const { target } = runtime.own<DeviceBuffer>("a buffer", page, DeviceBuffer);
  if (!isUsable(target) || !isUsable(pool)) return allOf(target);
  const start = target.offset - pool.offset;
  const subject = (): string => `The page ${quote(target.name)}`;
  if (target.memory !== pool.memory || start < 0 || start + target.bytes > pool.bytes) {
    throw new InputError(`${subject()} does not lie inside ${quote(pool.name)}.`);
  }
  if (start % DTYPES[dtype].bytes === 0 && target.bytes % DTYPES[dtype].bytes === 0) return allOf(target);
  throw new InputError(
    `${subject()} starts or ends in the middle of one of the ${dtype} elements of ${quote(pool.name)}.`,
  );
}

export const PART_KEYS = ["ranges", "pages", "pageLength"];

export function operandOf(buffer: DeviceBuffer, { ranges, pages, pageLength }: Record<string, unknown>): Operand {
  if (pageLength !== undefined && pages === undefined) throw new InputError("pageLength goes with pages.");
  if (ranges === undefined && pages === undefined) return buffer;
  if (ranges !== undefined && pages !== undefined) throw new InputError("An argument has ranges or pages, not both.");
  const { target, dtype } = buffer;
  if (pages === undefined)
    return { target, dtype, parts: listOf("ranges", ranges).map((each) => rangeOf(buffer, each)) };
  const list = listOf("pages", pages);
  if (pageLength === undefined) return { target, dtype, parts: list.map((page) => bufferPage(buffer, page)) };
  requireWhole("pageLength", pageLength, 1);
  return { target, dtype, parts: list.map((page) => numberedPage(buffer, page, pageLength)) };
}
