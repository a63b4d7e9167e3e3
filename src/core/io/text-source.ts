import { InputError } from "../support/index.js";
import { type ByteSource, decompressed, peek } from "./byte-source.js";

/** JSON starts with an ASCII character, so a zero byte beside it reveals UTF-16 even with no byte-order mark. */
function encodingOf([first, second]: Uint8Array): string {
  if ((first === 0xff && second === 0xfe) || (first > 0 && second === 0)) return "utf-16le";
  if ((first === 0xfe && second === 0xff) || (first === 0 && second > 0)) return "utf-16be";
  return "utf-8";
}

/** The text of a source: gzipped or not, UTF-8 or UTF-16, without its byte-order mark. */
export async function* textChunksOf(source: ByteSource): AsyncGenerator<string> {
  const { head, all } = await peek(decompressed(source), 2);
  const encoding = encodingOf(head);
  // Replacing bad bytes could make two different names equal, so they are refused.
  const decoder = new TextDecoder(encoding, { fatal: true });
  const decode = (chunk?: Uint8Array): string => {
    try {
      return decoder.decode(chunk, { stream: chunk !== undefined });
    } catch {
      throw new InputError(`The file is not ${encoding.toUpperCase()} text. If it is text, save it as UTF-8.`);
    }
  };
  for await (const chunk of all) yield decode(chunk);
  yield decode();
}
