// Allocating, viewing and freeing.
import { type MemoryKind, type Op, streamOf } from "../../core/plan/op-table.js";
import { validateOp } from "../../core/plan/validate.js";
import { Block, type Memory, NO_SPANS, Physical, type Span } from "../../core/simulator/index.js";
import { InputError, orElse } from "../../core/support/index.js";
import type { ExistingMemory } from "../backend.js";
import type { Runtime } from "../session/runtime.js";
import { streamField } from "../session/scheduler.js";
import type { Session } from "../session/session.js";

export interface Request {
  readonly label: string;
  readonly kind: MemoryKind;
  readonly bytes: number;
  /** For `async` memory. */
  readonly stream?: string;
  readonly facts?: Pick<Op<"alloc">, "foreign" | "mustFree" | "skew" | "dangling">;
  readonly existing?: ExistingMemory;
}

/** The facts of memory that the Device keeps for itself. */
export const INTERNAL = { mustFree: false };

/** What a handle holds when its op was skipped, and findings are only collected. No op ever gets it. */
function unmade(op: Op, name: string, kind: MemoryKind, bytes: number): Block {
  const block = new Block(name, { name, kind, bytes, physical: new Physical() } as Memory, 0, bytes, { op, line: 0 });
  block.freed = block.created;
  return block;
}

export function allocate({ session, backend }: Runtime, request: Request): Block {
  const { kind, bytes, existing } = request;
  if (kind === "managed" && !backend.capabilities.managed) throw new InputError("This device has no managed memory.");
  const id = session.names.next(request.label);
  const stream = kind === "async" ? request.stream && streamField(request.stream) : undefined;
  const op = { op: "alloc", id, bytes, kind: kind === "device" ? undefined : kind, stream, ...request.facts } as const;
  return session.apply(op, NO_SPANS, existing && { attachment: existing })?.subject ?? unmade(op, id, kind, bytes);
}

export function allocateArena(session: Session, label: string, fields: Omit<Op<"arena">, "op" | "id">): Block {
  const op = { op: "arena", id: session.names.next(label), ...fields, writeFirst: true } as const;
  validateOp(op);
  return session.apply(op)?.subject ?? unmade(op, op.id, "pinned", op.bytes);
}

/** All of the leases, or none. */
export function reserve(session: Session, arena: Block, sizes: readonly number[], label: string): readonly Block[] {
  const op = {
    op: "reserve",
    arena: arena.name,
    ids: sizes.map(() => session.names.next(label)),
    bytes: sizes,
  } as const;
  return session.apply(op, [arena])?.subject ?? op.ids.map((id, index) => unmade(op, id, "pinned", sizes[index]));
}

/** Without `bytes`, it reaches to the end. */
export function viewOf(session: Session, of: Span, offset: number, bytes?: number, label = "view"): Span {
  const op = { op: "view", id: session.names.next(label), of: of.name, offset: offset || undefined, bytes } as const;
  return session.apply(op, [of])?.subject ?? unmade(op, op.id, of.memory.kind, bytes ?? Math.max(0, of.bytes - offset));
}

/** `async` memory goes in order on `stream`, or else on the stream that allocated it. */
export function release({ session, scheduler, stream: own }: Runtime, target: Span, stream?: string): void {
  const { block, memory } = target;
  const first = streamOf(block.created.op);
  stream = memory.kind === "async" ? (stream ?? (scheduler.streams.has(first) ? first : own)) : undefined;
  if (scheduler.tracksEvents && !target.isView && !block.freed) {
    if (stream) scheduler.track(stream, { reads: NO_SPANS, writes: [target] });
    else if (session.arrays.has(block)) scheduler.trackHost(target, true);
  }
  const op = {
    op: "free",
    id: target.name,
    stream: stream && streamField(stream),
    whenIdle: block.arena && true,
  } as const;
  if (session.attempt(op, [target])) session.arrays.delete(block);
  session.log.throwAdded();
}

/** Frees it unless it is gone already. */
export function dispose(runtime: Runtime, block: Block): void {
  if (!block.freed && !runtime.session.closed) release(runtime, block);
}

/** Runs `prepare` on memory that the caller does not have yet, and so could not free if that throws. */
export function prepared(runtime: Runtime, block: Block, prepare: () => void): Block {
  try {
    prepare();
    return block;
  } catch (error) {
    // The first error is the cause. If this fails too, the memory goes when the device closes.
    orElse(() => dispose(runtime, block), undefined);
    throw error;
  }
}
