import { type ByteSource, decompressed, peek } from "../../core/io/byte-source.js";
import { InputError } from "../../core/support/index.js";
import { type FileKind, fileKindOf } from "../../formats/file-kind.js";
import { LIFETIME_COLUMNS } from "../../formats/lifetimes/csv-lifetimes.js";
import { RMM_COLUMNS } from "../../formats/lifetimes/rmm-lifetimes.js";
import { findTable } from "../../formats/lifetimes/table.js";

/** The reader of tables looks for a header in the first 2^16 characters, which in UTF-16 take twice as many bytes. */
const HEAD_BYTES = 2 ** 17;
const TABLE_NAME = /\.[ct]sv(\.gz)?$/i;
const UNKNOWN_KIND =
  'This is not a plan (which starts with {"memtwin":1}), a PyTorch memory snapshot, a safetensors or GGUF file, a ' +
  "model's config, a CSV of lifetimes or an RMM log. `memtwin run`, `replay`, `layout` or `pack` says more about a " +
  "file that was meant to be one.";

async function hasTableHeader(source: ByteSource): Promise<boolean> {
  const chunks = decompressed(source);
  try {
    const { head } = await peek(chunks, HEAD_BYTES);
    // The columns' names are ASCII, so dropping zero bytes is enough to read them in UTF-16.
    const text = Buffer.from(head).toString("latin1").replaceAll("\0", "");
    return findTable(text, [...LIFETIME_COLUMNS, ...RMM_COLUMNS]) !== undefined;
  } finally {
    await chunks.return(undefined);
  }
}

/** Which view a file is for. `open` gives its bytes from the start, each time that it is called. */
export async function kindOf(open: () => ByteSource, name: string): Promise<FileKind | "workload"> {
  const kind = await fileKindOf(open(), name);
  if (kind) return kind;
  if (TABLE_NAME.test(name) || (await hasTableHeader(open()))) return "workload";
  throw new InputError(UNKNOWN_KIND);
}
