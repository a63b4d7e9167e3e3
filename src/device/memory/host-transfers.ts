// The host's own reads and writes, and blocking transfers between a host array and a buffer.
import { bytesOf, decode, encode } from "../../core/dtypes/convert.js";
import { isNarrowFloat } from "../../core/dtypes/dtypes.js";
import type { Op } from "../../core/plan/op-table.js";
import { isDeviceOnly, isReadable, type Payload, type Rope, type Span } from "../../core/simulator/index.js";
import { quote } from "../../core/support/index.js";
import type { HostData } from "../backend.js";
import { UnknownValuesError } from "../errors.js";
import { calledAs } from "../session/calls.js";
import type { Runtime } from "../session/runtime.js";
import { streamField } from "../session/scheduler.js";
import type { Session } from "../session/session.js";
import { copyWithJunk } from "../simulated/junk.js";
import { type Access, allOf, isEmpty, isUsable, isValid, spanOf } from "./access.js";

export function writeOp({ target, offset, bytes }: Access, stream = "main"): Op<"write"> {
  return {
    op: "write",
    to: target.name,
    offset: offset || undefined,
    unknown: true,
    bytes,
    stream: streamField(stream),
  };
}

export function readOp({ target, offset, bytes }: Access, stream = "main"): Op<"read"> {
  const part = bytes === target.bytes && offset === 0 ? undefined : bytes;
  return { op: "read", from: target.name, offset: offset || undefined, bytes: part, stream: streamField(stream) };
}

/**
 * Handles an access of no bytes, and returns whether it passed. It needs an op only on a block that is not readable
 * yet: a read is then a finding, and a write of an empty lease makes the lease readable.
 */
export function touchNothing(session: Session, access: Access, opOf: (access: Access) => Op): boolean {
  const { target } = access;
  session.requireOpen();
  return isReadable(target.block) || session.apply(opOf(access), [target]) !== undefined;
}

/** Tells the simulator that a write did not finish, and may have left any mix of old and new bytes. */
export function noteFailedWrite(session: Session, target: Span): void {
  const { spoiled, missing } = target.block;
  if (!isUsable(target) || spoiled || missing || session.closed) return;
  session.attempt({ ...writeOp(allOf(target)), failed: true }, [target]);
}

/** Runs a write. If it fails on a lease, notes that, since the previous holder's bytes could pass for the new ones. */
export function notingFailure(session: Session, target: Span, write: () => boolean): void {
  let ran = false;
  try {
    ran = write();
  } finally {
    if (!ran && target.block.arena) noteFailedWrite(session, target);
  }
}

/** Does the waiting that a direct access by the host needs, and returns whether the access may go ahead. */
export function admitHost({ session, scheduler, backend }: Runtime, access: Access, isWrite: boolean): boolean {
  if (!isValid(access)) return true;
  // Without concurrent access, touching managed memory while the GPU runs anything kills the process.
  const needsIdleGpu = access.target.memory.kind === "managed" && !backend.capabilities.concurrentManaged;
  if (needsIdleGpu && !session.apply({ op: "sync" })) return false;
  scheduler.trackHost(spanOf(access), isWrite);
  return true;
}

function applyTransfer(runtime: Runtime, op: Op, access: Access, stream: string, payload: Payload): boolean {
  const { session, scheduler } = runtime;
  const { kind } = access.target.memory;
  const isWrite = op.op === "write";
  if (!isDeviceOnly(kind)) {
    // Managed memory stands in for device memory, so its transfers follow the stream's work just the same.
    if (kind === "managed" && isValid(access) && !scheduler.synchronize(stream)) return false;
    if (!admitHost(runtime, access, isWrite)) return false;
  } else if (!session.capturing && isValid(access)) {
    const spans = [spanOf(access)];
    scheduler.track(stream, isWrite ? { reads: [], writes: spans } : { reads: spans, writes: [] });
  }
  return session.attempt(op, [access.target], payload) !== undefined;
}

export function store(runtime: Runtime, access: Access, source: HostData, stream: string): boolean {
  const { session, backend } = runtime;
  session.requireOpen();
  if (isEmpty(access)) return touchNothing(session, access, writeOp);
  const stored = (): Uint8Array => encode(source.array, source.dtype);
  const payload: Payload = backend.realMemory ? { attachment: source } : { data: stored() };
  const ran = applyTransfer(runtime, writeOp(access, stream), access, stream, payload);
  if (ran) session.recording?.saveBytes(session.line, () => payload.data ?? stored());
  session.log.throwAdded();
  return ran;
}

/** Tells the simulator of bytes that the host has already stored. The caller must call `log.throwAdded` afterwards. */
export function tellOfBytes(session: Session, target: Span, offset: number, bytes: Uint8Array): void {
  const op = writeOp({ target, offset, bytes: bytes.length });
  calledAs(op, "a write to the array");
  const payload = session.backend.realMemory ? undefined : { data: new Uint8Array(bytes) };
  if (session.attempt(op, [target], payload)) session.recording?.saveBytes(session.line, () => bytes);
}

/** Throws if the simulator does not know these values, unless a finding was collected: no value is promised then. */
export function requireKnown({ log }: Session, contents: Rope, name: string): void {
  if (contents.state === "known" || (!log.throws && log.findings.length > 0)) return;
  throw new UnknownValuesError(
    `The simulator does not know the values of ${quote(name)}: they come from a kernel with no twin, or from foreign ` +
      "memory. Give the kernel a twin, or run on a GPU.",
  );
}

export function load(runtime: Runtime, access: Access, into: HostData, stream: string): void {
  const { session, backend } = runtime;
  session.requireOpen();
  if (isEmpty(access)) return void touchNothing(session, access, readOp);
  let contents: Rope | undefined;
  applyTransfer(runtime, readOp(access, stream), access, stream, {
    receive: (seen) => (contents = seen),
    attachment: into,
  });
  session.log.throwAdded();
  if (!contents || backend.realMemory) return;
  requireKnown(session, contents, access.target.name);
  if (isNarrowFloat(into.dtype))
    decode(copyWithJunk(contents, new Uint8Array(access.bytes)), into.dtype, into.array as Float32Array);
  else copyWithJunk(contents, bytesOf(into.array));
}
