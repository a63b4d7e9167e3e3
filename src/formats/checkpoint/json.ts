import { textChunksOf } from "../../core/io/text-source.js";
import {
  aboutToUseHeap,
  count,
  InputError,
  LimitError,
  messageOf,
  printable,
  scanJson,
} from "../../core/support/index.js";
import { checkTensorCount, MAX_HEADER_BYTES } from "./checkpoint.js";
import { type RandomAccessFile, streamOf } from "./files.js";

export type JsonObject = Record<string, unknown>;

const MAX_NESTING = 64;
/** The most JSON values in a file. One tensor's entry has about eight. */
const MAX_VALUES = 5_000_000;
const VALUE_HEAP_BYTES = 64;

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/**
 * Refuses text that `JSON.parse` would turn into gigabytes. It also replaces Python's bare `Infinity` and `NaN`, which
 * published configs contain, with null.
 */
function prepare(text: string, what: string): string {
  const pieces: string[] = [];
  let copied = 0;
  let values = 0;
  let depth = 0;
  const keysByDepth: number[] = [];
  scanJson(text, (character, at) => {
    if (character === "{" || character === "[") {
      values++;
      if (++depth > MAX_NESTING) throw new LimitError(`${what} nests deeper than the limit of ${MAX_NESTING} levels.`);
      keysByDepth[depth] = 0;
    } else if (character === "}" || character === "]") {
      depth--;
    } else if (character === ":") {
      // Only a header or a weight_map has this many keys: one per tensor. The count lags by one to allow for metadata.
      if (depth > 0) checkTensorCount(keysByDepth[depth]++);
    } else if (character === ",") {
      values++;
    } else if ((character === "I" || character === "N") && at >= copied) {
      const word = character === "I" ? "Infinity" : "NaN";
      if (!text.startsWith(word, at)) return false;
      values++;
      pieces.push(text.slice(copied, text[at - 1] === "-" ? at - 1 : at), "null");
      copied = at + word.length;
    }
    if (values > MAX_VALUES) throw new LimitError(`${what} has more than the limit of ${count(MAX_VALUES, "value")}.`);
  });
  aboutToUseHeap(2 * text.length + values * VALUE_HEAP_BYTES);
  return copied === 0 ? text : pieces.join("") + text.slice(copied);
}

/** `what` starts a sentence: "The header". */
export function parseJsonObject(text: string, what: string): JsonObject {
  const prepared = prepare(text, what);
  let value: unknown;
  try {
    value = JSON.parse(prepared);
  } catch (error) {
    throw new InputError(`${what} is not valid JSON, and may be cut off or damaged: ${printable(messageOf(error))}.`);
  }
  if (isJsonObject(value)) return value;
  throw new InputError(`${what} is JSON, but not one object in braces.`);
}

export async function readJsonFile(file: RandomAccessFile): Promise<JsonObject> {
  if (file.size > MAX_HEADER_BYTES) {
    throw new LimitError(
      `An index or a config may have at most ${count(MAX_HEADER_BYTES, "byte")}, and this is over that limit.`,
    );
  }
  // Room for the decoded chunks and for the string that they are joined into.
  aboutToUseHeap(4 * file.size);
  let text = "";
  for await (const chunk of textChunksOf(streamOf(file))) text += chunk;
  if (/^\s*\{\s*"memtwin"\s*:/.test(text))
    throw new InputError("This is a plan, not a checkpoint. Check it with `memtwin run`.");
  return parseJsonObject(text, "The file");
}
