import { describeValue, formatSize, InputError, LimitError } from "../support/index.js";

/** Bytes from anywhere: memory, a dropped file, `fetch`, or a Node stream. */
export type ByteSource = Uint8Array | Blob | ReadableStream<Uint8Array> | AsyncIterable<Uint8Array>;

/** The most that a gzipped input may unpack to. */
const MAX_DECOMPRESSED_BYTES = 16 * 2 ** 30;
const CHUNK_BYTES = 2 ** 20;

function notBytes(source: unknown): never {
  throw new InputError(`A file's bytes come as a Uint8Array, a Blob or a stream, not ${describeValue(source)}.`);
}

export async function* chunksOf(source: ByteSource): AsyncGenerator<Uint8Array> {
  if (typeof source !== "object" || source === null) notBytes(source);
  // `instanceof` would miss an array from another realm, as test runners make them.
  if (ArrayBuffer.isView(source)) {
    const bytes = new Uint8Array(source.buffer, source.byteOffset, source.byteLength);
    for (let at = 0; at < bytes.length; at += CHUNK_BYTES) yield bytes.subarray(at, at + CHUNK_BYTES);
  } else if ("getReader" in source) {
    // Not every browser can iterate over a stream.
    const reader = source.getReader();
    try {
      for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
    } finally {
      await reader.cancel().catch(() => undefined);
    }
  } else if (Symbol.asyncIterator in source) {
    yield* source;
  } else {
    if (typeof source.stream !== "function") notBytes(source);
    yield* chunksOf(source.stream());
  }
}

/** Looks at a source's first bytes. `head` has at least `bytes` unless the source is shorter; `all` still has them. */
export async function peek(
  source: ByteSource,
  bytes: number,
): Promise<{ head: Uint8Array; all: AsyncGenerator<Uint8Array> }> {
  const rest = chunksOf(source);
  let head: Uint8Array = new Uint8Array(0);
  while (head.length < bytes) {
    const next = await rest.next();
    if (next.done) break;
    const longer = new Uint8Array(head.length + next.value.length);
    longer.set(head);
    longer.set(next.value, head.length);
    head = longer;
  }
  async function* all(): AsyncGenerator<Uint8Array> {
    try {
      if (head.length > 0) yield head;
      yield* rest;
    } finally {
      await rest.return(undefined);
    }
  }
  return { head, all: all() };
}

/** The source's bytes, unpacked if they are gzipped. */
export async function* decompressed(source: ByteSource, maxBytes = MAX_DECOMPRESSED_BYTES): AsyncGenerator<Uint8Array> {
  const { head, all } = await peek(source, 2);
  if (head[0] !== 0x1f || head[1] !== 0x8b) return yield* all;

  // Node's DecompressionStream queues thousands of writes, so each small piece is awaited to keep memory bounded.
  const { readable, writable } = new DecompressionStream("gzip");
  let sourceFailure: { error: unknown } | undefined;
  async function* guarded(): AsyncGenerator<Uint8Array> {
    try {
      yield* all;
    } catch (error) {
      sourceFailure = { error };
      throw error;
    }
  }
  const writer = writable.getWriter();
  void (async () => {
    for await (const chunk of guarded()) await writer.write(new Uint8Array(chunk));
    await writer.close();
  })().catch((error: unknown) => writer.abort(error).catch(() => undefined));

  let total = 0;
  try {
    for await (const chunk of chunksOf(readable)) {
      total += chunk.length;
      if (total > maxBytes) break;
      yield chunk;
    }
  } catch (error) {
    if (sourceFailure) throw sourceFailure.error;
    throw new InputError("The gzip data is cut off or damaged. Copy the file again.", { cause: error });
  }
  if (total > maxBytes) throw new LimitError(`The file unpacks to over the limit of ${formatSize(maxBytes)}.`);
}
