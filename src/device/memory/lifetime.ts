// Allocating, viewing and freeing.
import { type MemoryKind, type Op, streamOf } from "../../core/plan/op-table.js";
import { validateOp } from "../../core/plan/validate.js";
import { Block, type Memory, NO_SPANS, Physical, PlacedBlock, type Span } from "../../core/simulator/index.js";
import { InputError, orElse } from "../../core/support/index.js";
import type { ExistingMemory } from "../backend.js";
import type { Runtime } from "../session/runtime.js";
import { streamField } from "../session/scheduler.js";
import type { Session } from "../session/session.js";
import { arrayBookOf } from "./array-book.js";

export interface Request {
  readonly label: string;
  readonly kind: MemoryKind;
  readonly bytes: number;
  /** For `async` memory. */
  readonly stream?: string;
  readonly facts?: Pick<Op<"alloc">, "foreign" | "mustFree" | "skew" | "dangling" | "address">;
  readonly existing?: ExistingMemory;
}

/** Marks memory that the Device keeps for itself, which is never reported as a leak. */
export const INTERNAL = { mustFree: false };

/** A placeholder for a block whose op was skipped while findings are collected. It never reaches the simulator. */
function unmade(op: Op, name: string, kind: MemoryKind, bytes: number): Block {
  const block = new Block(name, { name, kind, bytes, origin: 0, physical: new Physical() } as Memory, 0, bytes, {
    op,
    line: 0,
  });
  block.freed = block.created;
  return block;
}

function requireKind({ backend }: Runtime, kind: MemoryKind): void {
  if (kind === "managed" && !backend.capabilities.managed) throw new InputError("This device has no managed memory.");
}

export function allocate(runtime: Runtime, request: Request): Block {
  const { session } = runtime;
  const { kind, bytes, existing } = request;
  requireKind(runtime, kind);
  const id = session.names.next(request.label);
  const stream = kind === "async" ? request.stream && streamField(request.stream) : undefined;
  const op = { op: "alloc", id, bytes, kind: kind === "device" ? undefined : kind, stream, ...request.facts } as const;
  return session.apply(op, NO_SPANS, existing && { attachment: existing })?.subject ?? unmade(op, id, kind, bytes);
}

export type ArenaFields = Omit<Op<"arena">, "op" | "id">;

export function allocateArena(runtime: Runtime, label: string, fields: ArenaFields, whenIdle: boolean): Block {
  const { session, drainingArenas } = runtime;
  const { kind = "pinned", bytes } = fields;
  const op = { op: "arena", id: session.names.next(label), ...fields } as const;
  validateOp(op);
  requireKind(runtime, kind);
  const arena = session.apply(op)?.subject ?? unmade(op, op.id, kind, bytes);
  if (whenIdle) drainingArenas.add(arena);
  return arena;
}

/** All of the leases, or none. */
export function reserve(session: Session, arena: Block, sizes: readonly number[], label: string): readonly Block[] {
  const op = {
    op: "reserve",
    arena: arena.name,
    ids: sizes.map(() => session.names.next(label)),
    bytes: sizes,
  } as const;
  return (
    session.apply(op, [arena])?.subject ?? op.ids.map((id, index) => unmade(op, id, arena.memory.kind, sizes[index]))
  );
}

export function placeBlock(session: Session, of: Span, offset: number, bytes: number, label: string): Block {
  const op = { op: "block", id: session.names.next(label), of: of.name, offset, bytes } as const;
  return session.apply(op, [of])?.subject ?? unmade(op, op.id, of.memory.kind, bytes);
}

/** Without `bytes`, it reaches to the end. */
export function viewOf(session: Session, of: Span, offset: number, bytes?: number, label = "view"): Span {
  const op = { op: "view", id: session.names.next(label), of: of.name, offset: offset || undefined, bytes } as const;
  return session.apply(op, [of])?.subject ?? unmade(op, op.id, of.memory.kind, bytes ?? Math.max(0, of.bytes - offset));
}

/** Frees `target`. `async` memory is freed in order on `stream`, or by default on the stream that allocated it. */
export function release(runtime: Runtime, target: Span, stream?: string): void {
  const { session, scheduler, stream: own } = runtime;
  const { block, memory } = target;
  const isOwnArgument = runtime.inCallback?.spans.some((span) => span.block === target);
  if (isOwnArgument && block.created.op.op !== "alloc") return void runtime.inCallback!.frees.push(target);
  const first = streamOf(block.created.op);
  stream =
    memory.kind === "async" && !(block instanceof PlacedBlock)
      ? (stream ?? (scheduler.streams.has(first) ? first : own))
      : undefined;
  if (scheduler.tracksEvents && !target.isView && !block.freed) {
    if (stream) scheduler.track(stream, { reads: NO_SPANS, writes: [target] });
    else if (arrayBookOf(session)?.has(block) && !(block instanceof PlacedBlock)) scheduler.trackHost(target, true);
  }
  const op = {
    op: "free",
    id: target.name,
    stream: stream && streamField(stream),
    whenIdle: (block.arena && runtime.drainingArenas.has(block.arena)) || undefined,
  } as const;
  if (session.attempt(op, [target]) && memory.foreign) dropWrapper(runtime, block);
  session.log.throwAdded();
}

/** Forgets a freed wrapper. If that owned its memory, all other wrappers of those bytes are freed with it. */
function dropWrapper({ session, wrappers }: Runtime, wrapper: Block): void {
  const address = wrappers.addressOf(wrapper);
  const others = address !== undefined && wrapper.mustFree ? [...wrappers.over(address, wrapper.bytes)] : [wrapper];
  for (const each of others) {
    if (!each.freed) session.attempt({ op: "free", id: each.name }, [each]);
    wrappers.remove(each);
  }
}

/** Frees it unless it is gone already. */
export function dispose(runtime: Runtime, block: Block): void {
  if (!block.freed && !runtime.session.closed) release(runtime, block);
}

/** Runs `prepare` on a new block, and frees the block if that throws, since the caller has no handle to it yet. */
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
