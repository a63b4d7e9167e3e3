// Checks a buffer's uploads and downloads, and chooses their route.
import { type HostValues, toHostArray } from "../../core/dtypes/convert.js";
import { byteLengthOf, DTYPES, type HostArray } from "../../core/dtypes/dtypes.js";
import { isOnHost } from "../../core/simulator/index.js";
import { checkOptions, count, InputError, requireWhole } from "../../core/support/index.js";
import type { HostData } from "../backend.js";
import { streamOf, type StreamOption } from "../execution/stream.js";
import type { Runtime } from "../session/runtime.js";
import { type Access, isUsable, isValid, type TypedTarget } from "./access.js";
import { load, notingFailure, readOp, store, writeOp } from "./host-transfers.js";
import { newHostArray } from "./scope-arrays.js";
import { stagedDownload, stagedUpload } from "./staging.js";
import { copy } from "./stream-work.js";
import { findCached, mayUploadUncached } from "./upload-cache.js";

export interface UploadOptions extends StreamOption {
  /** Where a partial upload starts, in elements. Without it, the values must be exactly as many as the buffer has. */
  offset?: number;
}

export interface DownloadOptions<Array> extends StreamOption {
  /** Where a partial download starts, in elements. */
  offset?: number;
  /** How many elements to copy. The default is the length of `into`, or else the rest of the buffer. */
  length?: number;
  /** An array that receives the values, in place of a new one. */
  into?: Array;
}

function offsetBytesOf({ dtype }: TypedTarget, offset = 0): number {
  requireWhole("An offset", offset);
  return byteLengthOf(dtype, offset);
}

function route(runtime: Runtime, to: Access, source: HostData, stream: string, blocks: boolean): boolean {
  const { session, scheduler, uploadCache } = runtime;
  if (to.bytes === 0 || !isValid(to)) return store(runtime, to, source, stream);
  if (uploadCache.openGuards > 0 && !isOnHost(to.target.memory.kind)) {
    const cached = findCached(runtime, source, to.bytes);
    const isCaptured = session.isCapturing(stream);
    if (cached) return copy(runtime, cached, to, stream) && (!blocks || isCaptured || scheduler.synchronize(stream));
    if (!mayUploadUncached(runtime, to)) return false;
  }
  return blocks ? store(runtime, to, source, stream) : stagedUpload(runtime, to, source, stream);
}

export function upload(
  runtime: Runtime,
  buffer: TypedTarget,
  values: HostValues,
  options: UploadOptions,
  blocks: boolean,
): void {
  checkOptions("An upload", options, ["offset", "stream"]);
  const { target, dtype } = buffer;
  const stream = streamOf(runtime, options.stream);
  const array = toHostArray(values, dtype);
  const to = { target, offset: offsetBytesOf(buffer, options.offset), bytes: byteLengthOf(dtype, array.length) };
  if (options.offset === undefined && to.bytes !== target.bytes && isUsable(target)) {
    return void runtime.session.apply({ ...writeOp(to, stream), whole: dtype }, [target]);
  }
  const write = (): boolean => route(runtime, to, { array, dtype }, stream, blocks);
  // An upload that is out of bounds touches no byte, so its failure does not spoil the lease.
  if (isValid(to) && target.block.arena?.writeFirst) notingFailure(runtime.session, target, write);
  else write();
}

interface Download {
  readonly from: Access;
  readonly into: HostData;
  readonly stream: string;
  readonly isRefused: boolean;
}

function planDownload(runtime: Runtime, buffer: TypedTarget, options: DownloadOptions<HostArray>): Download {
  checkOptions("A download", options, ["offset", "length", "into", "stream"]);
  const { target, dtype } = buffer;
  const { HostArray, bytes: elementBytes } = DTYPES[dtype];
  const { into } = options;
  const stream = streamOf(runtime, options.stream);
  const offset = offsetBytesOf(buffer, options.offset);
  const length = options.length ?? into?.length ?? Math.max(0, target.bytes - offset) / elementBytes;
  const from = { target, offset, bytes: byteLengthOf(dtype, length) };
  if (into !== undefined && (into?.[Symbol.toStringTag] !== HostArray.name || into.length !== length)) {
    throw new InputError(`"into" must be a ${HostArray.name} of ${count(length, "element")}.`);
  }
  const isPartial = options.offset !== undefined || options.length !== undefined;
  const isRefused = !isPartial && from.bytes !== target.bytes && isUsable(target);
  if (isRefused) runtime.session.apply({ ...readOp(from, stream), whole: dtype }, [target]);
  // Do not allocate for a length that is out of bounds: the read will report the finding.
  const array = into ?? newHostArray(dtype, from.bytes <= target.bytes ? length : 0);
  return { from, into: { array, dtype }, stream, isRefused };
}

export function download(runtime: Runtime, buffer: TypedTarget, options: DownloadOptions<HostArray>): HostArray {
  const { from, into, stream, isRefused } = planDownload(runtime, buffer, options);
  if (!isRefused) load(runtime, from, into, stream);
  return into.array;
}

export function downloadAsync(
  runtime: Runtime,
  buffer: TypedTarget,
  options: DownloadOptions<HostArray>,
): Promise<HostArray> {
  const { from, into, stream, isRefused } = planDownload(runtime, buffer, options);
  if (!isRefused && from.bytes > 0 && isValid(from)) return stagedDownload(runtime, from, into, stream);
  if (!isRefused) load(runtime, from, into, stream);
  return Promise.resolve(into.array);
}
