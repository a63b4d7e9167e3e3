import { type ByteSource, decompressed, peek } from "../core/io/byte-source.js";
import { kindOfHead, lookUp, SNIFFED_BYTES } from "./head.js";

/** A `trace` is a PyTorch snapshot or profiler trace; a `layout` is a checkpoint, an index of shards, or a model's config. */
export type FileKind = "plan" | "trace" | "layout";

const KINDS_BY_NAME: [RegExp, FileKind][] = [
  [/\.(jsonl|ndjson)(\.gz)?$/i, "plan"],
  [/\.(pickle|pkl|trace\.json)(\.gz)?$/i, "trace"],
  [/(\.safetensors|\.gguf|config\.json|\.index\.json)$/i, "layout"],
];

/** Which reader a file is for, by its first bytes or else by its name. It does not say that the file is valid. */
export async function fileKindOf(source: ByteSource, name = ""): Promise<FileKind | undefined> {
  const chunks = decompressed(source);
  try {
    const kind = kindOfHead((await peek(chunks, SNIFFED_BYTES)).head);
    return kind === "snapshot" || kind === "profile" ? "trace" : (kind ?? lookUp(KINDS_BY_NAME, name));
  } finally {
    await chunks.return(undefined);
  }
}
