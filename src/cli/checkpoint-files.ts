import { closeSync, openSync, readdirSync, readSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { watchHeapUse } from "../core/support/index.js";
import type { CheckpointFolder, OpenFile, RandomAccessFile } from "../formats/checkpoint/files.js";
import { aboutFile, cannotRead, readChunks } from "./files.js";
import { checkHeapRoomFor } from "./heap-guard.js";

function reading<Result>(work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw cannotRead(error);
  }
}

/** It holds no descriptor between reads, since a model can have more shards than a process may have open files. */
function regularFile(path: string): RandomAccessFile | undefined {
  const stats = reading(() => statSync(path, { throwIfNoEntry: false }));
  if (!stats?.isFile()) return undefined;
  const read = (offset: number, bytes: number): Uint8Array => {
    const file = openSync(path, "r");
    try {
      const buffer = new Uint8Array(bytes);
      return buffer.subarray(0, readSync(file, buffer, 0, bytes, offset));
    } finally {
      closeSync(file);
    }
  };
  return { size: stats.size, name: basename(path), read: (offset, bytes) => reading(() => read(offset, bytes)) };
}

/** Hands `work` the folder, file or pipe at `path`, and a way to open the files beside it. */
export function withCheckpoint<Result>(
  path: string,
  work: (source: RandomAccessFile | CheckpointFolder | AsyncIterable<Uint8Array>, open?: OpenFile) => Promise<Result>,
): Promise<Result> {
  watchHeapUse(checkHeapRoomFor);
  return aboutFile(path, () => {
    if (path === "-") return work(readChunks(path));
    if (reading(() => statSync(path, { throwIfNoEntry: false }))?.isDirectory()) {
      const open: OpenFile = (name) => regularFile(join(path, name));
      return work({ names: reading(() => readdirSync(path)), open }, open);
    }
    return work(regularFile(path) ?? readChunks(path), (name) => regularFile(join(dirname(path), name)));
  });
}
