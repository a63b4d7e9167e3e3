import { InputError } from "../../core/support/index.js";
import { HEAD_NAMES, kindOfHead } from "../head.js";
import { type RandomAccessFile, readExactly } from "./files.js";

export type FileKind = "safetensors" | "gguf" | "json" | "gzip";

export const HEAD_BYTES = 9;
/** The most that `identify` reads. */
export const LONG_HEAD_BYTES = 4096;

const CONVERT = "Save the model as safetensors, or give its config.json if it is a Mamba.";
const COMMENT = "The file starts with a comment, which JSON does not allow. Remove it.";

/** Files that people mistake for a checkpoint, by their first bytes. */
const LOOK_ALIKES: [start: string, advice: string][] = [
  ["version https://git-lfs", "This is a Git LFS pointer, not the file itself. Fetch that with `git lfs pull`."],
  ["PK\x03\x04", `This is a zip file, as torch.save and NumPy write them. ${CONVERT}`],
  [
    "\x80",
    `This looks like a pickle. For a PyTorch memory snapshot, use \`memtwin replay\`. Is it a model? ${CONVERT}`,
  ],
  ["\x89HDF", `This is an HDF5 file. ${CONVERT}`],
  ["tjgg", "This is a GGML file from before GGUF. Convert it to GGUF."],
  ["lmgg", "This is a GGML file from before GGUF. Convert it to GGUF."],
  ["```", "The file starts with a Markdown fence. Keep only the JSON inside it."],
  ["//", COMMENT],
  ["/*", COMMENT],
  ["<", "This is a web page, or other markup. Download the raw file, not the page that shows it."],
];

/** A safetensors file starts with a 64-bit length, whose low bytes can match any signature. Its upper half is zero. */
function startsLikeSafetensors(head: Uint8Array): boolean {
  return head.length >= HEAD_BYTES && head.subarray(4, 8).every((byte) => byte === 0);
}

/** Byte 8 of gzip is its compression level, 0, 2 or 4, where safetensors has text. */
export function isGzip(head: Uint8Array): boolean {
  return head[0] === 0x1f && head[1] === 0x8b && !(startsLikeSafetensors(head) && head[8] > 4);
}

/** What a file is, by its first bytes and never by its name. */
export async function identify(file: RandomAccessFile): Promise<FileKind> {
  if (file.size === 0) throw new InputError("The file is empty.");
  const head = await readExactly(file, 0, Math.min(file.size, HEAD_BYTES));
  if (String.fromCharCode(...head).startsWith("GGUF")) return "gguf";
  if (isGzip(head)) return "gzip";
  if (startsLikeSafetensors(head) && head[8] !== 0) return "safetensors";

  const longHead = await readExactly(file, 0, Math.min(file.size, LONG_HEAD_BYTES));
  const start = String.fromCharCode(...longHead);
  // Without a byte-order mark and zero bytes, ASCII reads the same in UTF-8 and UTF-16.
  const text = start
    .replace(/^(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)/, "")
    .replaceAll("\0", "")
    .trimStart();
  const isJson = /^(?:\{\s*(?:["'}/]|$)|\[\s*[{"\]])/.test(text);
  const kind = isJson ? kindOfHead(longHead) : undefined;
  // A config can have keys of any name, so require a key that is specific to traces before refusing the file.
  if (
    (kind === "snapshot" || kind === "profile") &&
    /"(?:total_size|device_traces|addr|traceEvents|deviceProperties|ph)"\s*:/.test(text) &&
    !text.includes('"weight_map"')
  )
    throw new InputError(`This is ${HEAD_NAMES[kind]}, not a checkpoint. Give it to \`memtwin replay\`.`);
  if (isJson || (text === "" && file.size > start.length && start[0] !== "\0")) return "json";
  if (start.startsWith('{"', 8)) return "safetensors";
  throw new InputError(
    LOOK_ALIKES.find(([signature]) => text.startsWith(signature))?.[1] ??
      "This is not a safetensors or GGUF file, a safetensors index, or a Mamba config.json; or its start is damaged.",
  );
}
