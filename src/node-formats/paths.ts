import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { InputError, messageOf, printable, quote } from "../core/support/index.js";
import type { CheckpointFolder, RandomAccessFile } from "../formats/checkpoint/files.js";
import type { ReadCheckpointOptions } from "../formats/checkpoint/read-checkpoint.js";
import { findOnDisk } from "./disk.js";

/** A file, an index or a model's folder, by its path or its `file:` URL. It needs Node. */
export type CheckpointPath = string | URL;

function pathOf(place: CheckpointPath): string {
  const text = String(place);
  if (text === "") throw new InputError("The checkpoint's path is empty.");
  // `import.meta.resolve` gives its URLs as text.
  if (typeof place === "string" && !/^[a-z]{2,}:\/\//i.test(text)) return text;
  if (!/^file:/i.test(text)) throw new InputError(`${quote(text)} is not on disk. Fetch it, and pass its Blob.`);
  try {
    return fileURLToPath(text);
  } catch (cause) {
    throw new InputError(`${quote(text)} is not the URL of a local file: ${messageOf(cause)}.`, { cause });
  }
}

/**
 * Calls `read` with the file or folder at a path, and puts the path in front of any `InputError`'s message. A source
 * that is not a path goes to `read` as it is.
 */
export async function fromPath<Source, Options extends ReadCheckpointOptions, Result>(
  given: Source | CheckpointPath,
  options: Options | undefined,
  read: (source: Source | RandomAccessFile | CheckpointFolder, options?: Options) => Promise<Result>,
): Promise<Result> {
  if (typeof given !== "string" && !(given instanceof URL)) return read(given, options);
  const path = pathOf(given);
  try {
    // The program may change its working folder while the load goes on.
    const { source, open } = findOnDisk(resolve(path));
    if (!source) throw new InputError("This is a pipe or a device, and a checkpoint is read from a file or a folder.");
    const isMalformed = options !== undefined && typeof options !== "object";
    return await read(source, isMalformed ? options : ({ ...options, open: options?.open ?? open } as Options));
  } catch (error) {
    if (error instanceof InputError) error.message = `${printable(path)}: ${error.message}`;
    throw error;
  }
}
