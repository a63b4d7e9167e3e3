// Transfers of a host array that do not block. They pass through pinned memory of the Device's own.
import { encode } from "../../core/dtypes/convert.js";
import type { HostArray } from "../../core/dtypes/dtypes.js";
import type { Payload } from "../../core/simulator/executor.js";
import type { HostData } from "../backend.js";
import { isOutsideCapture, whenStreamsDone } from "../execution/waits.js";
import type { Runtime } from "../session/runtime.js";
import { streamField } from "../session/scheduler.js";
import { type Access, type Allocation, allOf, NO_ACCESSES } from "./allocation.js";
import { load, store } from "./host-transfers.js";
import { allocate, allocateArena, dispose, prepared, reserve, viewOf } from "./lifetime.js";
import { copy } from "./stream-work.js";

const STAGING_BYTES = 16 * 2 ** 20;
const STAGING_ALIGN = 256;

export class Staging {
  private arena: Allocation | undefined;

  constructor(private readonly runtime: Runtime) {}

  /** The values are taken now, so the caller may change its array at once. */
  upload(to: Access, source: HostData, stream: string): boolean {
    const { runtime } = this;
    const fix = "Upload before the capture, copy from pinned memory, or use cacheUploads for a small constant.";
    if (!isOutsideCapture(runtime.session, "an upload from an array", fix)) return false;
    const lease = this.lease(to.bytes, "staged upload");
    if (!lease) return this.uploadDirectly(to, source, stream);
    try {
      return store(runtime, allOf(lease.whole), source, stream) && copy(runtime, allOf(lease.whole), to, stream);
    } finally {
      dispose(runtime, lease);
    }
  }

  download(from: Access, into: HostData, stream: string): Promise<HostArray> {
    const { runtime } = this;
    const { session } = runtime;
    if (!isOutsideCapture(session, "a download to an array", "Copy to pinned memory instead."))
      return Promise.resolve(into.array);
    const label = `download of ${from.target.name}`;
    const staged =
      this.lease(from.bytes, label) ??
      allocate(runtime, { label, kind: "pinned", bytes: from.bytes, ownership: "internal" });
    let ran = false;
    prepared(runtime, staged, () => (ran = copy(runtime, from, allOf(staged.whole), stream)));
    return whenStreamsDone(session, [stream], () => {
      try {
        if (ran) load(runtime, allOf(staged.whole), into, stream);
        return into.array;
      } finally {
        dispose(runtime, staged);
      }
    });
  }

  private lease(bytes: number, label: string): Allocation | undefined {
    const { session } = this.runtime;
    if (bytes > STAGING_BYTES) return undefined;
    if (!this.arena || this.arena.whole.skipped) {
      const request = { label: "staging", bytes: STAGING_BYTES, align: STAGING_ALIGN, ownership: "internal" } as const;
      this.arena = allocateArena(session, request);
    }
    const room = session.simulator.arenaOf(this.arena.whole.name)?.statistics().largestFreeExtent ?? 0;
    return room >= bytes ? reserve(session, this.arena, [bytes], label)[0] : undefined;
  }

  /** A GPU blocks here, as CUDA may for pageable memory. As a `call` it still orders nothing, so no race is hidden. */
  private uploadDirectly(to: Access, source: HostData, stream: string): boolean {
    const { session, scheduler, backend } = this.runtime;
    const part = to.bytes === to.target.bytes ? to.target : viewOf(session, to.target, to.offset, to.bytes);
    const payload: Payload = backend.realMemory?.upload(source) ?? {
      twin: (_, [bytes]) => void encode(source.array, source.dtype, bytes),
    };
    const op = { op: "call", name: "upload", writes: [part.name], stream: streamField(stream) } as const;
    return scheduler.enqueue(op, stream, NO_ACCESSES, [allOf(part)], payload);
  }
}
