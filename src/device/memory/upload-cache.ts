import { encode } from "../../core/dtypes/convert.js";
import { Fault } from "../../core/simulator/findings.js";
import { toHex } from "../../core/support/hex.js";
import { count, quote } from "../../core/support/text.js";
import type { HostData } from "../backend.js";
import type { Runtime } from "../session/runtime.js";
import { type Access, type Allocation, allOf } from "./allocation.js";
import { store, writeOp } from "./host-transfers.js";
import { allocate, dispose, prepared } from "./lifetime.js";

const MAX_CACHED_BYTES = 4096;

/** Small constants that stay on the device, so that a capture can copy them where it could not upload them. */
export class UploadCache {
  openGuards = 0;
  /** The least recently used comes first. */
  private readonly entries = new Map<string, Allocation>();

  constructor(
    private readonly runtime: Runtime,
    private readonly maxEntries: number,
  ) {}

  /** The device's copy of these values, if it has one. Outside a capture, a miss makes one for the next time. */
  find(source: HostData, bytes: number): Access | undefined {
    if (bytes > MAX_CACHED_BYTES) return undefined;
    const key = `${source.dtype}:${toHex(encode(source.array, source.dtype))}`;
    const entry = this.entries.get(key);
    if (entry) {
      this.entries.delete(key);
      this.entries.set(key, entry);
    } else if (!this.runtime.session.simulator.capturing && this.makeRoom()) this.add(key, source, bytes);
    return entry && allOf(entry.whole);
  }

  refuseInCapture(to: Access): false {
    const upload = `an upload of ${count(to.bytes, "byte")} to ${quote(to.target.name)} during a capture`;
    const [cause, fix] =
      to.bytes > MAX_CACHED_BYTES
        ? [`is over the upload cache's limit of ${count(MAX_CACHED_BYTES, "byte")}`, "Upload it before the capture."]
        : [
            "is not in the upload cache",
            "Warm up first: make the same upload inside cacheUploads, outside the capture. If you did, the cache of " +
              `${count(this.maxEntries, "entry", "entries")} was full: raise uploadCacheEntries, or free old graphs.`,
          ];
    return this.runtime.session.refuse(writeOp(to), new Fault("illegal-in-capture", `${upload} ${cause}`, fix));
  }

  private makeRoom(): boolean {
    if (this.entries.size < this.maxEntries) return true;
    for (const [key, entry] of this.entries) {
      if (entry.liveGraphs > 0) continue;
      dispose(this.runtime, entry);
      return this.entries.delete(key);
    }
    return false;
  }

  private add(key: string, source: HostData, bytes: number): void {
    const { runtime } = this;
    const entry = allocate(runtime, { label: "cached constant", kind: "device", bytes, ownership: "internal" });
    prepared(runtime, entry, () => {
      if (store(runtime, allOf(entry.whole), source, runtime.scheduler.privateStream())) this.entries.set(key, entry);
    });
  }
}
