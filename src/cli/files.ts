import {
  accessSync,
  closeSync,
  constants,
  fsyncSync,
  openSync,
  readSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
} from "node:fs";
import { type Stats, writeFileSync } from "node:fs";
import { cannotRead, causeOf } from "../core/io/system-errors.js";
import { InputError, orElse, printable } from "../core/support/index.js";
import { checkHeapRoom } from "./heap-guard.js";

const CHUNK_BYTES = 2 ** 16;

export function displayName(path: string): string {
  return path === "-" ? "(standard input)" : path;
}

/** Undefined for any failure. The code that reads or writes the file reports the cause. */
export function statsOf(path: string): Stats | undefined {
  return orElse(() => statSync(path), undefined);
}

function* fileChunks(path: string, buffer?: Uint8Array): Generator<Uint8Array> {
  const file = openSync(path, "r");
  try {
    for (;;) {
      const chunk = buffer ?? Buffer.allocUnsafeSlow(CHUNK_BYTES);
      const length = readSync(file, chunk);
      if (length === 0) return;
      yield chunk.subarray(0, length);
    }
  } finally {
    closeSync(file);
  }
}

/**
 * The bytes of a file, or of standard input for `-`. It stops with a named limit before the heap runs out.
 * A reader that keeps no chunk can give one `buffer` for them all.
 */
export async function* readChunks(path: string, buffer?: Uint8Array): AsyncGenerator<Uint8Array> {
  try {
    for await (const chunk of path === "-" ? (process.stdin as AsyncIterable<Uint8Array>) : fileChunks(path, buffer)) {
      checkHeapRoom();
      yield chunk;
    }
  } catch (error) {
    throw cannotRead(error);
  }
}

/** Runs `work` on an input file, and puts the file and line in front of any complaint about it. */
export async function aboutFile<Result>(path: string, work: () => Result | Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof InputError) {
      error.message = `${printable(displayName(path))}${error.line === undefined ? "" : `:${error.line}`}: ${error.message}`;
    }
    throw error;
  }
}

/** Identifies a regular file, whatever name it is reached by. Undefined for anything else. */
function identityOf(path: string): string | undefined {
  const file = orElse(() => statSync(path, { bigint: true }), undefined);
  return file?.isFile() ? `${file.dev}:${file.ino}` : undefined;
}

/** A slip in an output flag must not cost the user a trace that took hours to record. */
export function refuseOverwriting(outputPath: string | undefined, inputPaths: readonly string[]): void {
  const output = outputPath && identityOf(outputPath);
  if (!output || !inputPaths.some((path) => path !== "-" && identityOf(path) === output)) return;
  throw new InputError(`Cannot write ${outputPath}: it is the input. Choose another name.`);
}

type Piece = string | Uint8Array;

/** Turns a system error into an `InputError`. Any other error is given back unchanged. */
export function cannotWrite(path: string, error: unknown): unknown {
  if (!(error instanceof Error && "syscall" in error)) return error;
  return new InputError(`Cannot write ${path}: ${causeOf(error)}.`);
}

/** A file that is being written. An earlier file of that name stays until `commit`. */
export class PendingFile {
  /** Undefined for a pipe or a device, which renaming would replace. */
  readonly temporary: string | undefined;
  private readonly target: string;
  private file: number | undefined;

  constructor(path: string) {
    const existing = statSync(path, { throwIfNoEntry: false });
    this.target = existing?.isFile() ? realpathSync(path) : path;
    this.temporary = existing && !existing.isFile() ? undefined : `${this.target}.${process.pid}.tmp`;
    this.file = openSync(this.temporary ?? path, "w");
  }

  write(piece: Piece): void {
    writeFileSync(this.file!, piece);
  }

  commit(): void {
    if (this.temporary) fsyncSync(this.file!);
    this.close();
    if (this.temporary) renameSync(this.temporary, this.target);
  }

  /** After `commit` it does nothing. */
  discard(): void {
    if (this.temporary) rmSync(this.temporary, { force: true });
    this.close();
  }

  private close(): void {
    const { file } = this;
    this.file = undefined;
    if (file !== undefined) closeSync(file);
  }
}

/** Throws now what writing the file would throw later, as far as that can be known. It changes no file. */
export function requireWritable(path: string): void {
  try {
    const existing = statsOf(path);
    // Opening a pipe would wait for its reader, and closing it would end that reader's input.
    if (existing?.isFIFO()) accessSync(path, constants.W_OK);
    else new PendingFile(path).discard();
  } catch (error) {
    throw cannotWrite(path, error);
  }
}

/** Writes a file whole or not at all: an earlier file of that name stays until the new one is complete. */
export function writeWhole(path: string, contents: Piece | Iterable<Piece>): void {
  const pieces = typeof contents === "string" || contents instanceof Uint8Array ? [contents] : contents;
  let file: PendingFile | undefined;
  try {
    file = new PendingFile(path);
    for (const piece of pieces) file.write(piece);
    file.commit();
  } catch (error) {
    file?.discard();
    throw cannotWrite(path, error);
  }
}
