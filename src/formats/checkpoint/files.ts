import { type ByteSource, chunksOf } from "../../core/io/byte-source.js";
import { count, InputError } from "../../core/support/index.js";
import { MAX_HEADER_BYTES } from "./checkpoint.js";

export interface RandomAccessFile {
  readonly size: number;
  /** The file's name, without its folder. It shows whether the file is one part of a model, and names the others. */
  readonly name?: string;
  /** It is asked only for ranges inside the file. */
  read(offset: number, bytes: number): Uint8Array | Promise<Uint8Array>;
}

export type CheckpointFile = Uint8Array | Blob | RandomAccessFile;

/** Opens a file in the same folder as the first one, by name. It may return undefined if there is no such file. */
export type OpenFile = (name: string) => CheckpointFile | undefined | Promise<CheckpointFile | undefined>;

export interface CheckpointFolder {
  names: readonly string[];
  open: OpenFile;
}

const CHUNK_BYTES = 2 ** 20;

export function cutOff(hasBytes: number, needsBytes: number): InputError {
  return new InputError(
    `The file is cut off: it has ${count(hasBytes, "byte")}, and needs ${count(needsBytes, "byte")} or more. ` +
      "Copy or download it again.",
  );
}

export function isFile(source: CheckpointFile | ByteSource): source is CheckpointFile {
  return ArrayBuffer.isView(source) || "size" in source;
}

export function toRandomAccess(file: CheckpointFile): RandomAccessFile {
  if (typeof file !== "object" || file === null || !isFile(file)) {
    throw new InputError(
      "A checkpoint is read from a Uint8Array, a Blob, or an object with size and read. Only Node also takes a path.",
    );
  }
  if (ArrayBuffer.isView(file)) {
    const whole = new Uint8Array(file.buffer, file.byteOffset, file.byteLength);
    return { size: whole.length, read: (at, bytes) => whole.subarray(at, at + bytes) };
  }
  if ("read" in file) return file;
  return {
    size: file.size,
    name: (file as Partial<File>).name,
    read: async (at, bytes) => new Uint8Array(await file.slice(at, at + bytes).arrayBuffer()),
  };
}

export async function readExactly(file: RandomAccessFile, offset: number, bytes: number): Promise<Uint8Array> {
  if (offset + bytes > file.size) throw cutOff(file.size, offset + bytes);
  const result = await file.read(offset, bytes);
  if (result.length < bytes) throw cutOff(offset + result.length, offset + bytes);
  return result;
}

export async function* streamOf(file: RandomAccessFile): AsyncGenerator<Uint8Array> {
  for (let at = 0; at < file.size; at += CHUNK_BYTES) {
    yield await readExactly(file, at, Math.min(CHUNK_BYTES, file.size - at));
  }
}

/**
 * Reads a stream to its end, and returns a file with the stream's full size but only the bytes that a header can span.
 */
export async function keepHeader(source: ByteSource): Promise<RandomAccessFile> {
  const keptBytes = MAX_HEADER_BYTES + 8;
  let kept = new Uint8Array(0);
  let size = 0;
  for await (const chunk of chunksOf(source)) {
    if (size < keptBytes) {
      const part = chunk.subarray(0, keptBytes - size);
      if (size + part.length > kept.length) {
        const larger = new Uint8Array(Math.min(keptBytes, 4 * (size + part.length)));
        larger.set(kept);
        kept = larger;
      }
      kept.set(part, size);
    }
    size += chunk.length;
  }
  return { size, read: (at, bytes) => kept.subarray(at, at + bytes) };
}
