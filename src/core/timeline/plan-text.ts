import type { ByteSource } from "../io/byte-source.js";
import { textChunksOf } from "../io/text-source.js";
import { count, LimitError } from "../support/index.js";

/** V8 has no string over 2^29 - 24 characters. A million recorded ops of a training run take 100 to 400 million. */
const MAX_TEXT_LENGTH = 500_000_000;

/** A plan file as one string, for an editor: unpacked if it is gzipped, from UTF-8 or UTF-16. */
export async function readPlanText(source: ByteSource): Promise<string> {
  let text = "";
  for await (const chunk of textChunksOf(source)) {
    if (text.length + chunk.length > MAX_TEXT_LENGTH) {
      throw new LimitError(
        `The plan is over the limit of ${count(MAX_TEXT_LENGTH, "character")} for showing it. ` +
          "`memtwin run` takes any length, and `memtwin shrink` cuts a plan down to one finding.",
      );
    }
    text += chunk;
  }
  return text;
}
