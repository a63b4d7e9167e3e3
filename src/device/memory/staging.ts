// Transfers of a host array that do not block. They pass through pinned memory of the Device's own.
import { encode } from "../../core/dtypes/convert.js";
import type { HostArray } from "../../core/dtypes/dtypes.js";
import type { Block, Payload } from "../../core/simulator/index.js";
import type { HostData } from "../backend.js";
import { isOutsideCapture, whenStreamsDone } from "../execution/waits.js";
import type { Runtime } from "../session/runtime.js";
import { streamField } from "../session/scheduler.js";
import { type Access, allOf } from "./access.js";
import { load, store } from "./host-transfers.js";
import { allocate, allocateArena, dispose, INTERNAL, prepared, reserve, viewOf } from "./lifetime.js";
import { copy } from "./stream-work.js";

const STAGING_BYTES = 16 * 2 ** 20;
const STAGING_ALIGN = 256;

/** Copies the values to staging memory now, so the caller may change its array as soon as this returns. */
export function stagedUpload(runtime: Runtime, to: Access, source: HostData, stream: string): boolean {
  const fix = "Upload before the capture, copy from pinned memory, or use cacheUploads for a small constant.";
  if (!isOutsideCapture(runtime.session, "an upload from an array", fix)) return false;
  const lease = stagingLease(runtime, to.bytes, "staged upload");
  if (!lease) return uploadDirectly(runtime, to, source, stream);
  try {
    return store(runtime, allOf(lease), source, stream) && copy(runtime, allOf(lease), to, stream);
  } finally {
    dispose(runtime, lease);
  }
}

export function stagedDownload(runtime: Runtime, from: Access, into: HostData, stream: string): Promise<HostArray> {
  const { session } = runtime;
  if (!isOutsideCapture(session, "a download to an array", "Copy to pinned memory instead."))
    return Promise.resolve(into.array);
  const label = `download of ${from.target.name}`;
  const staged =
    stagingLease(runtime, from.bytes, label) ??
    allocate(runtime, { label, kind: "pinned", bytes: from.bytes, facts: INTERNAL });
  let ran = false;
  prepared(runtime, staged, () => (ran = copy(runtime, from, allOf(staged), stream)));
  return whenStreamsDone(runtime, [stream], () => {
    try {
      if (ran) load(runtime, allOf(staged), into, stream);
      return into.array;
    } finally {
      dispose(runtime, staged);
    }
  });
}

function stagingLease(runtime: Runtime, bytes: number, label: string): Block | undefined {
  const { session } = runtime;
  if (bytes > STAGING_BYTES) return undefined;
  if (!runtime.stagingArena || runtime.stagingArena.freed) {
    const fields = { bytes: STAGING_BYTES, align: STAGING_ALIGN, ...INTERNAL, writeFirst: true };
    runtime.stagingArena = allocateArena(runtime, "staging", fields, true);
  }
  const room = session.simulator.arenaOf(runtime.stagingArena.name)?.statistics().largestFreeExtent ?? 0;
  return room >= bytes ? reserve(session, runtime.stagingArena, [bytes], label)[0] : undefined;
}

/**
 * Uploads with no staging memory. On a GPU this blocks, as CUDA may for pageable memory. It is applied as a `call`,
 * which does not count as a wait by the host, so it hides no race.
 */
function uploadDirectly(
  { session, scheduler, backend }: Runtime,
  to: Access,
  source: HostData,
  stream: string,
): boolean {
  const part = to.bytes === to.target.bytes ? to.target : viewOf(session, to.target, to.offset, to.bytes);
  const payload: Payload = backend.realMemory?.upload(source) ?? {
    twin: (_, [bytes]) => void encode(source.array, source.dtype, bytes),
  };
  const op = { op: "call", name: "upload", writes: [part.name], stream: streamField(stream) } as const;
  return scheduler.enqueue(op, stream, { reads: [], writes: [part] }, payload);
}
