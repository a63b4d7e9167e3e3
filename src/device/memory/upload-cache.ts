// Small constants that stay on the device, so that a capture can copy them where it could not upload them.
import { encode } from "../../core/dtypes/convert.js";
import { toHex } from "../../core/support/hex.js";
import { count, quote } from "../../core/support/index.js";
import type { HostData } from "../backend.js";
import { isOutsideCapture } from "../execution/waits.js";
import type { Runtime } from "../session/runtime.js";
import { type Access, allOf } from "./access.js";
import { store } from "./host-transfers.js";
import { allocate, dispose, INTERNAL, prepared } from "./lifetime.js";

const MAX_CACHED_BYTES = 4096;

function makeRoom(runtime: Runtime): boolean {
  const { entries } = runtime.uploadCache;
  if (entries.size < runtime.settings.uploadCacheEntries) return true;
  for (const [key, entry] of entries) {
    if (runtime.graphUses.get(entry)) continue;
    dispose(runtime, entry);
    return entries.delete(key);
  }
  return false;
}

/** The device's copy of these values, if it has one. Outside a capture, a miss makes one for the next time. */
export function findCached(runtime: Runtime, source: HostData, bytes: number): Access | undefined {
  if (bytes > MAX_CACHED_BYTES) return undefined;
  const { entries } = runtime.uploadCache;
  const key = `${source.dtype}:${toHex(encode(source.array, source.dtype))}`;
  const entry = entries.get(key);
  if (entry) {
    entries.delete(key);
    entries.set(key, entry);
  } else if (!runtime.session.capturing && makeRoom(runtime)) {
    const made = allocate(runtime, { label: "cached constant", kind: "device", bytes, facts: INTERNAL });
    prepared(
      runtime,
      made,
      () => store(runtime, allOf(made), source, runtime.scheduler.privateStream()) && entries.set(key, made),
    );
  }
  return entry && allOf(entry);
}

/** Call this after a cache miss. Returns whether an ordinary upload may go ahead; in a capture it is a finding. */
export function mayUploadUncached({ session, settings }: Runtime, to: Access): boolean {
  const upload = `an upload of ${count(to.bytes, "byte")} to ${quote(to.target.name)} during a capture`;
  const [cause, fix] =
    to.bytes > MAX_CACHED_BYTES
      ? [`is over the upload cache's limit of ${count(MAX_CACHED_BYTES, "byte")}`, "Upload it before the capture."]
      : [
          "is not in the upload cache",
          "Warm up first: make the same upload inside cacheUploads, outside the capture. If you did, the cache of " +
            `${count(settings.uploadCacheEntries, "entry", "entries")} was full: raise uploadCacheEntries, or free old graphs.`,
        ];
  return isOutsideCapture(session, "upload", fix, `${upload} ${cause}`);
}
