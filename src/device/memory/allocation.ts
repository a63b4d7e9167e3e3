// What the handles of a Device point to.
import type { Dtype } from "../../core/dtypes/dtypes.js";
import type { MemoryKind } from "../../core/plan/op-table.js";
import type { Step } from "../../core/simulator/step.js";

/** Bytes under one buffer name: a whole allocation, or a view of one. */
export class Target {
  /** The simulator's binding of a view or a freed name. It lives here, and so goes when its handle does. */
  parked: unknown = undefined;
  /** The op that would have made it was skipped. */
  skipped = false;
  /** A view that came from wrapping a pointer, so that freeing it is no fault. */
  isAlias = false;

  constructor(
    readonly name: string,
    readonly allocation: Allocation,
    /** From the start of the allocation. */
    readonly offset: number,
    readonly bytes: number,
  ) {}
}

/** What one op touches of a target. `offset` counts from the target's start. */
export interface Access {
  readonly target: Target;
  readonly offset: number;
  readonly bytes: number;
}

/** A range of an allocation that the host, or a worker, has as a typed array. */
export interface OpenScope {
  readonly start: number;
  readonly end: number;
  readonly isWrite: boolean;
  readonly opened: Step;
  /** For a loan that ended under a worker: whether that worker has left by now. */
  isOver?: () => boolean;
}

/**
 * - `own`: the program allocated it, and leaks it if it does not free it.
 * - `internal`: the Device keeps it for itself.
 * - `borrowed` and `adopted`: a foreign pointer, whose ownership was handed over only in the second case.
 */
export type Ownership = "own" | "internal" | "borrowed" | "adopted";

/** What one `free` ends: an allocation, a lease or an arena. */
export class Allocation {
  readonly whole: Target;
  created!: Step;
  freed = false;
  /** Its place among the live allocations, or -1. */
  liveSlot = -1;
  /** For `async` memory, the stream that allocated it. */
  stream: string | undefined = undefined;
  isArena = false;
  /** For a lease, its arena. */
  arena: Allocation | undefined = undefined;
  /** How far past a 256-byte boundary it starts, give or take multiples of 256. */
  baseOffset = 0;
  /** Once it was asked for. A lease has none: its arena does. */
  address: bigint | undefined = undefined;
  /** The caller's own bytes, if that is what it is. */
  array: Uint8Array | undefined = undefined;
  poison: number | undefined = undefined;
  /** It must be written whole before it is read, whatever the twin knows of its bytes. */
  spoiled = false;
  scopes: OpenScope[] | undefined = undefined;
  liveGraphs = 0;

  constructor(
    name: string,
    readonly kind: MemoryKind,
    bytes: number,
    readonly ownership: Ownership,
  ) {
    this.whole = new Target(name, this, 0, bytes);
  }
}

/** What a buffer is to the functions behind its methods. */
export interface TypedTarget {
  readonly target: Target;
  readonly dtype: Dtype;
}

export const NO_ACCESSES: readonly Access[] = [];

export function allOf(target: Target): Access {
  return { target, offset: 0, bytes: target.bytes };
}

export function overlap(one: Target, other: Target): boolean {
  const end = Math.min(one.offset + one.bytes, other.offset + other.bytes);
  return one.allocation === other.allocation && Math.max(one.offset, other.offset) < end;
}

export function isUsable({ skipped, allocation }: Target): boolean {
  return !skipped && !allocation.freed && !allocation.whole.skipped;
}

/** Whether an op on these bytes gets past the checks of lifetime and bounds. */
export function isValid({ target, offset, bytes }: Access): boolean {
  return isUsable(target) && bytes <= target.bytes - offset;
}

/** The op would pass and move nothing. It is left out, so that the driver hears nothing of it. */
export function isEmpty(access: Access): boolean {
  return access.bytes === 0 && isValid(access);
}
