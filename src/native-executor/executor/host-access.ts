// The ops in which the host itself touches bytes: `write`, `read`, and a `staged` copy.
import {
  type Command,
  expectedBytes,
  isDeviceOnly,
  type ReadValue,
  readValueOf,
  type Region,
  type Rope,
  type Stream,
} from "../../core/simulator/index.js";
import type { NativeMemory, NativeStream } from "../addon/types.js";
import { createSha256 } from "../sha256.js";
import type { Resources } from "./resources.js";

const CHUNK_BYTES = 4 * 2 ** 20;

/** Gives the stream to copy on, or undefined where the host touches the memory itself. */
export function prepareHostAccess(
  resources: Resources,
  { memory }: Region,
  stream: Stream | undefined,
): NativeStream | undefined {
  if (stream && isDeviceOnly(memory.kind)) return resources.streams.of(stream);
  const { gpu } = resources.contexts.of(memory.context);
  if (memory.kind === "managed" && !gpu.info.features.concurrentManaged) {
    // On such a GPU the host crashes if it touches any managed memory while any kernel runs.
    if (resources.modes.isCapturing)
      gpu.require("concurrentManaged", "the host to touch managed memory during a capture");
    resources.contexts.waitForAll();
  }
  return undefined;
}

/** From `offset` in the region on. */
export function store(
  resources: Resources,
  to: Region,
  source: Uint8Array,
  stream: Stream | undefined,
  offset: number,
): void {
  const [native, at] = resources.allocations.locate(to);
  const on = prepareHostAccess(resources, to, stream);
  if (on === undefined) resources.addon.store(native, at + offset, source);
  else resources.addon.copyFromArray(on, native, at + offset, source);
}

export function load(
  resources: Resources,
  from: Region,
  target: Uint8Array,
  stream: Stream | undefined,
  offset: number,
): void {
  const [native, at] = resources.allocations.locate(from);
  const on = prepareHostAccess(resources, from, stream);
  if (on === undefined) resources.addon.load(native, at + offset, target);
  else resources.addon.copyToArray(on, native, at + offset, target);
}

/** Pageable memory of the executor's own. A GPU with pageable access may read it long after the call has returned. */
function stagingMemory({ addon, releases }: Resources, on: NativeStream, bytes: number): NativeMemory {
  const memory = addon.allocate(on, "host", bytes);
  releases.holdStaged(memory, bytes);
  return memory;
}

function stage(resources: Resources, to: Region, source: Uint8Array, stream: Stream, offset: number): void {
  const { addon, allocations, releases, streams } = resources;
  const [on, [native, at]] = [streams.of(stream), allocations.locate(to)];
  const staging = stagingMemory(resources, on, source.length);
  addon.store(staging, 0, source);
  addon.copy(on, staging, 0, native, at + offset, source.length);
  releases.keepWithinBounds();
}

/** Unknown bytes still get a real copy, so that the op has its place in stream order. One chunk is enough for that. */
export function write(resources: Resources, { op, subject: to, output, stream, isStaged }: Command<"write">): void {
  // The simulator treats a staged write of no bytes as waiting for nothing.
  if (op.staged && to.bytes === 0) return;
  const contents = output as Rope;
  if (isStaged) resources.addon.syncStream(resources.streams.of(stream!));
  const chunk = Buffer.alloc(Math.min(to.bytes, CHUNK_BYTES));
  const put = (piece: Uint8Array, offset: number): void =>
    isStaged ? stage(resources, to, piece, stream!, offset) : store(resources, to, piece, stream, offset);
  if (to.bytes === 0 || contents.state !== "known") return put(chunk, 0);
  for (let done = 0; done < to.bytes; done += chunk.length) {
    const piece = chunk.subarray(0, to.bytes - done);
    contents.copyTo(piece, done);
    put(piece, done);
  }
}

export function read(resources: Resources, command: Command<"read">): ReadValue | void {
  const { subject: from, stream } = command;
  const fetch = (target: Uint8Array, offset: number): void => load(resources, from, target, stream, offset);
  if (from.bytes > 0 && expectedBytes(command).state !== "known")
    return fetch(Buffer.allocUnsafe(Math.min(from.bytes, CHUNK_BYTES)), 0);
  return readValueOf(from.bytes, fetch, createSha256);
}

export function stagedCopy(resources: Resources, { op, reads: [from], writes: [to], stream }: Command<"copy">): void {
  const { addon, allocations, streams } = resources;
  const { rows = 1, bytes = to.bytes, fromPitch = bytes, toPitch = bytes } = op;
  const [on, [source, at]] = [streams.of(stream!), allocations.locate(from)];
  addon.syncStream(on);
  const staging = stagingMemory(resources, on, rows * bytes);
  const chunk = Buffer.allocUnsafe(Math.min(bytes, CHUNK_BYTES));
  for (let row = 0; row < rows; row++) {
    for (let done = 0; done < bytes; done += chunk.length) {
      const piece = chunk.subarray(0, bytes - done);
      addon.load(source, at + row * fromPitch + done, piece);
      addon.store(staging, row * bytes + done, piece);
    }
  }
  if (rows === 1) addon.copy(on, staging, 0, ...allocations.locate(to), bytes);
  else addon.copyRows(on, staging, 0, ...allocations.locate(to), bytes, rows, bytes, toPitch);
}
