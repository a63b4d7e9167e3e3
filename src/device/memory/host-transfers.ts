// Blocking transfers between a host array and a buffer.
import { bytesOf, decode, encode } from "../../core/dtypes/convert.js";
import { isNarrowFloat } from "../../core/dtypes/dtypes.js";
import type { Op } from "../../core/plan/op-table.js";
import { isDeviceOnly } from "../../core/simulator/entities.js";
import type { Contents, Payload } from "../../core/simulator/executor.js";
import { quote } from "../../core/support/text.js";
import type { HostData } from "../backend.js";
import { UnknownValuesError } from "../errors.js";
import { isClearOfScopes, isReadable, noteWritten } from "../session/guards.js";
import type { Runtime } from "../session/runtime.js";
import { streamField } from "../session/scheduler.js";
import type { Session } from "../session/session.js";
import { copyWithJunk } from "../simulated/junk.js";
import { type Access, isEmpty, isValid, NO_ACCESSES, type Target } from "./allocation.js";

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

/** Prepares an access that the host makes at once, and says whether it may go ahead. */
export function admitHost({ session, scheduler, backend }: Runtime, op: Op, access: Access): boolean {
  const isWrite = op.op === "write";
  if (!isValid(access)) return true;
  // Without concurrent access, touching managed memory while the GPU runs anything kills the process.
  const needsIdleGpu = access.target.allocation.kind === "managed" && !backend.capabilities.concurrentManaged;
  if (needsIdleGpu && !session.apply({ op: "sync" })) return false;
  scheduler.trackHost(access, isWrite);
  return isClearOfScopes(session, op, access, isWrite) && (isWrite || isReadable(session, op, access));
}

function applyTransfer(runtime: Runtime, op: Op, access: Access, stream: string, payload: Payload): boolean {
  const { session, scheduler } = runtime;
  const { kind } = access.target.allocation;
  const isWrite = op.op === "write";
  if (isDeviceOnly(kind)) {
    if (scheduler.tracksEvents && !scheduler.capture) {
      scheduler.track(stream, isWrite ? NO_ACCESSES : [access], isWrite ? [access] : NO_ACCESSES);
    }
  } else {
    // Managed memory stands in for device memory, so its transfers follow the stream's work just the same.
    if (kind === "managed" && isValid(access) && !scheduler.synchronize(stream)) return false;
    if (!admitHost(runtime, op, access)) return false;
  }
  return session.attempt(op, [access.target], payload);
}

export function store(runtime: Runtime, access: Access, source: HostData, stream: string): boolean {
  const { session, backend } = runtime;
  session.requireOpen();
  const stored = (): Uint8Array => encode(source.array, source.dtype);
  let ran = true;
  if (!isEmpty(access)) {
    const payload: Payload = backend.realMemory ? { attachment: source } : { data: stored() };
    ran = applyTransfer(runtime, writeOp(access, stream), access, stream, payload);
    if (ran) session.recording?.saveBytes(session.step.line, () => payload.data ?? stored());
  }
  if (ran) noteWritten(access);
  session.log.throwAdded();
  return ran;
}

/** Tells the twin of bytes that the host has put in place by itself. Its finding is left for `log.throwAdded`. */
export function tellOfBytes(session: Session, target: Target, offset: number, bytes: Uint8Array): void {
  const op = writeOp({ target, offset, bytes: bytes.length });
  const payload = session.backend.realMemory ? undefined : { data: new Uint8Array(bytes) };
  if (session.attempt(op, [target], payload)) session.recording?.saveBytes(session.step.line, () => bytes);
}

/** Once a finding was collected, values are no longer promised, and junk serves. */
export function requireKnown({ log }: Session, contents: Contents, name: string): void {
  if (contents.state === "known" || (!log.throws && log.findings.length > 0)) return;
  throw new UnknownValuesError(
    `The simulator does not know the values of ${quote(name)}: they come from a kernel with no twin, or from foreign ` +
      "memory. Give the kernel a twin, or run on a GPU.",
  );
}

export function load(runtime: Runtime, access: Access, into: HostData, stream: string): void {
  const { session, backend } = runtime;
  const op = readOp(access, stream);
  session.requireOpen();
  if (isEmpty(access)) return void isReadable(session, op, access);
  let contents: Contents | undefined;
  applyTransfer(runtime, op, access, stream, { receive: (seen) => (contents = seen), attachment: into });
  session.log.throwAdded();
  if (!contents || backend.realMemory) return;
  requireKnown(session, contents, access.target.name);
  if (isNarrowFloat(into.dtype))
    decode(copyWithJunk(contents, new Uint8Array(access.bytes)), into.dtype, into.array as Float32Array);
  else copyWithJunk(contents, bytesOf(into.array));
}
