import { grown } from "./sequence-table.js";

/** A parser that takes its input in pieces. */
export interface ChunkParser {
  readonly done: boolean;
  /** How many bytes the token that `parse` stopped at needs, at least. */
  readonly neededBytes: number;
  /** Reads whole tokens, and gives the number of bytes used. `last` says that no more will come. */
  parse(bytes: Uint8Array, last: boolean): number;
}

/** Feeds a parser until it is done or the chunks end, joining each token that straddles chunks. */
export async function feed(parser: ChunkParser, chunks: AsyncIterable<Uint8Array>): Promise<void> {
  let buffer = new Uint8Array(2 ** 17);
  let length = 0;
  for await (const chunk of chunks) {
    // A gzip stream is read to its end even so, since that is where its checksum is.
    if (parser.done) continue;
    if (length + chunk.length > buffer.length) buffer = grown(buffer, 2 * (length + chunk.length));
    buffer.set(chunk, length);
    length += chunk.length;
    if (length < parser.neededBytes) continue;
    const used = parser.parse(buffer.subarray(0, length), false);
    buffer.copyWithin(0, used, length);
    length -= used;
  }
  if (!parser.done) parser.parse(buffer.subarray(0, length), true);
}
