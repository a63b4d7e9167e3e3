// Files and folders on disk, as the readers of checkpoints take them.
import { readdirSync, statSync } from "node:fs";
import { open as openFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { cannotRead } from "../core/io/system-errors.js";
import type { CheckpointFolder, OpenFile, RandomAccessFile } from "../formats/checkpoint/files.js";

/** Node refuses a read of 2 GiB or more. */
const MAX_READ_BYTES = 2 ** 30;

export interface OnDisk {
  /** Undefined for a pipe or a device. */
  source: RandomAccessFile | CheckpointFolder | undefined;
  /** Opens the files in that folder, or beside that file. */
  open: OpenFile;
}

function reading<Result>(work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw cannotRead(error);
  }
}

/** It holds no descriptor between reads, since a model can have more shards than a process may have open files. */
async function readRange(path: string, offset: number, bytes: number): Promise<Uint8Array> {
  const buffer = new Uint8Array(bytes);
  const file = await openFile(path);
  try {
    let filled = 0;
    while (filled < bytes) {
      const { bytesRead } = await file.read(buffer, filled, Math.min(bytes - filled, MAX_READ_BYTES), offset + filled);
      if (bytesRead === 0) break;
      filled += bytesRead;
    }
    return buffer.subarray(0, filled);
  } finally {
    await file.close();
  }
}

function regularFile(path: string): RandomAccessFile | undefined {
  const stats = reading(() => statSync(path, { throwIfNoEntry: false }));
  if (!stats?.isFile()) return undefined;
  const read: RandomAccessFile["read"] = (offset, bytes) =>
    readRange(path, offset, bytes).catch((error) => Promise.reject(cannotRead(error)));
  return { size: stats.size, name: basename(path), read };
}

export function findOnDisk(path: string): OnDisk {
  const isFolder = reading(() => statSync(path)).isDirectory();
  const open: OpenFile = (name) => regularFile(join(isFolder ? path : dirname(path), name));
  return { source: isFolder ? { names: reading(() => readdirSync(path)), open } : regularFile(path), open };
}
