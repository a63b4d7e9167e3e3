import {
  type CheckpointFile,
  type OpenFile,
  type RandomAccessFile,
  toRandomAccess,
} from "../../formats/checkpoint/files.js";
import {
  layoutCheckpoint,
  type LayoutCheckpointOptions,
  seekable,
} from "../../formats/checkpoint/layout-checkpoint.js";
import { isFolder } from "../../formats/checkpoint/read-checkpoint.js";
import type { Attachment } from "./attachment.js";

/** Lays a checkpoint out, and keeps what that took of each file. No byte of a tensor's data is among it. */
export async function headersOf(
  source: Parameters<typeof layoutCheckpoint>[0],
  name: string,
  options: LayoutCheckpointOptions,
): Promise<Pick<Attachment, "files" | "isFolder">> {
  const opened = new Map<string, { file: RandomAccessFile; neededBytes: number }>();
  const watch = (fileName: string, given: CheckpointFile): RandomAccessFile => {
    const entry = opened.get(fileName) ?? { file: toRandomAccess(given), neededBytes: 0 };
    opened.set(fileName, entry);
    return {
      size: entry.file.size,
      name: fileName,
      read(offset, bytes) {
        entry.neededBytes = Math.max(entry.neededBytes, offset + bytes);
        return entry.file.read(offset, bytes);
      },
    };
  };
  const open: OpenFile = async (fileName) => {
    const file = await options.open?.(fileName);
    return file && watch(fileName, file);
  };

  const watched = isFolder(source) ? { names: source.names, open } : watch(name, await seekable(source));
  const { tensors } = await layoutCheckpoint(watched, { ...options, open: options.open && open });
  // A reader takes whole chunks, and so runs past the header.
  for (const { shard = name, fileOffset = Infinity } of tensors) {
    const entry = opened.get(shard);
    if (entry) entry.neededBytes = Math.min(entry.neededBytes, fileOffset);
  }
  const files = [];
  for (const [fileName, { file, neededBytes }] of opened) {
    files.push({ name: fileName, size: file.size, data: Buffer.from(await file.read(0, neededBytes)) });
  }
  return { files, isFolder: isFolder(source) };
}
