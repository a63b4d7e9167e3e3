// Allocating, viewing and freeing.
import type { MemoryKind, Op } from "../../core/plan/op-table.js";
import { validateOp } from "../../core/plan/validate.js";
import { InputError } from "../../core/support/errors.js";
import type { ExistingMemory } from "../backend.js";
import { isClearOfScopes } from "../session/guards.js";
import type { Runtime } from "../session/runtime.js";
import { streamField } from "../session/scheduler.js";
import type { Session } from "../session/session.js";
import { Allocation, allOf, NO_ACCESSES, type Ownership, Target } from "./allocation.js";

export interface Request {
  readonly label: string;
  readonly kind: MemoryKind;
  readonly bytes: number;
  /** For `async` memory. */
  readonly stream?: string;
  readonly ownership?: Ownership;
  readonly existing?: ExistingMemory;
}

export function allocate({ session, scheduler, backend }: Runtime, request: Request): Allocation {
  const { kind, bytes, ownership = "own", existing } = request;
  if (kind === "managed" && !backend.capabilities.managed) throw new InputError("This device has no managed memory.");
  const allocation = new Allocation(session.newName(request.label), kind, bytes, ownership);
  if (kind === "async") allocation.stream = request.stream;
  const op: Op<"alloc"> = {
    op: "alloc",
    id: allocation.whole.name,
    bytes,
    kind: kind === "device" ? undefined : kind,
    stream: allocation.stream && streamField(allocation.stream),
    foreign: ownership === "borrowed" || ownership === "adopted" || undefined,
  };
  const ran = session.attempt(op, undefined, existing && { attachment: existing });
  session.admit(allocation, ran);
  if (ran && allocation.stream && session.simulator.isCapturing(allocation.stream)) {
    scheduler.capture?.locals.push(allocation);
    scheduler.capture?.add(allocation.stream, allOf(allocation.whole), true);
  }
  session.log.throwAdded();
  return allocation;
}

export function allocateArena(session: Session, request: Omit<Request, "kind"> & { align?: number }): Allocation {
  const { bytes, align, ownership = "own" } = request;
  const arena = new Allocation(session.newName(request.label), "pinned", bytes, ownership);
  arena.isArena = true;
  session.admit(arena, session.attempt(validateOp({ op: "arena", id: arena.whole.name, bytes, align })));
  session.log.throwAdded();
  return arena;
}

/** All of the leases, or none. */
export function reserve(session: Session, arena: Allocation, sizes: readonly number[], label: string): Allocation[] {
  const leases = new Array<Allocation>(sizes.length);
  const ids = new Array<string>(sizes.length);
  for (let index = 0; index < sizes.length; index++) {
    leases[index] = new Allocation((ids[index] = session.newName(label)), "pinned", sizes[index], arena.ownership);
  }
  const ran = session.attempt({ op: "reserve", arena: arena.whole.name, ids, bytes: sizes }, [arena.whole]);
  for (let index = 0; index < leases.length; index++) {
    const lease = leases[index];
    lease.arena = arena;
    lease.baseOffset = ran ? session.result!.offsets![index] : 0;
    // The twin has no byte to tell it that an empty lease was never written.
    lease.spoiled = sizes[index] === 0;
    session.admit(lease, ran);
  }
  session.log.throwAdded();
  return leases;
}

/** Without `bytes`, it reaches to the end. */
export function viewOf(session: Session, of: Target, offset: number, bytes?: number, label = "view"): Target {
  const size = bytes ?? Math.max(0, of.bytes - offset);
  const view = new Target(session.newName(label), of.allocation, of.offset + offset, size);
  if (session.attempt({ op: "view", id: view.name, of: of.name, offset: offset || undefined, bytes }, [of])) {
    session.park(view);
  } else session.discard(view);
  session.log.throwAdded();
  return view;
}

/** `async` memory goes in order on `stream`, or else on the stream that allocated it. */
export function release({ session, scheduler, stream: own }: Runtime, target: Target, stream?: string): void {
  const { allocation } = target;
  const ends = target === allocation.whole && !allocation.freed;
  if (allocation.stream) stream ??= scheduler.streams.has(allocation.stream) ? allocation.stream : own;
  const op: Op<"free"> = {
    op: "free",
    id: target.name,
    stream: allocation.stream && streamField(stream!),
    whenIdle: allocation.arena && true,
  };
  if (ends && allocation.scopes && !isClearOfScopes(session, op, allOf(target), true)) return;
  if (ends && scheduler.tracksEvents) {
    if (allocation.stream) scheduler.track(stream!, NO_ACCESSES, [allOf(target)]);
    else if (allocation.array) scheduler.trackHost(allOf(target), true);
  }
  if (session.attempt(op, [target])) {
    allocation.freed = true;
    allocation.array = undefined;
    session.live.delete(allocation);
    session.park(target);
  }
  session.log.throwAdded();
}

/** Frees it unless it is gone already. */
export function dispose(runtime: Runtime, { whole, freed }: Allocation): void {
  if (!freed && !whole.skipped && !runtime.session.closed) release(runtime, whole);
}

/** Runs `prepare` on memory that the caller does not have yet, and so could not free if that throws. */
export function prepared(runtime: Runtime, allocation: Allocation, prepare: () => void): Target {
  try {
    prepare();
    return allocation.whole;
  } catch (error) {
    try {
      dispose(runtime, allocation);
    } catch {
      // The first error is the cause. The memory goes when the device closes.
    }
    throw error;
  }
}
