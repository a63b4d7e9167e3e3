import type { ByteSource } from "../io/byte-source.js";
import { textChunksOf } from "../io/text-source.js";
import { count, LimitError } from "../support/index.js";

const MAX_TEXT_LENGTH = 2 ** 27;

/** A plan file as one string, for an editor: unpacked if it is gzipped, from UTF-8 or UTF-16. */
export async function readPlanText(source: ByteSource): Promise<string> {
  let text = "";
  for await (const chunk of textChunksOf(source)) {
    text += chunk;
    if (text.length <= MAX_TEXT_LENGTH) continue;
    throw new LimitError(
      `The plan is over the limit of ${count(MAX_TEXT_LENGTH, "character")} for showing it. ` +
        "`memtwin run` takes any length, and `memtwin shrink` cuts a plan down to one finding.",
    );
  }
  return text;
}
