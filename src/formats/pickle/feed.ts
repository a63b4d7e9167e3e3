import { grown } from "./sequence-table.js";

/** A parser that takes its input in pieces. */
export interface ChunkParser {
  readonly done: boolean;
  /** How many bytes the token that `parse` stopped at needs, at least. */
  readonly neededBytes: number;
  /** Reads whole tokens, and gives the number of bytes used. `last` says that no more will come. */
  parse(bytes: Uint8Array, last: boolean): number;
}

/** Enough of a chunk to complete most tokens that began in the one before. */
const JOINED_BYTES = 2 ** 12;

/** Feeds a parser until it is done or the chunks end, joining each token that straddles chunks. */
export async function feed(parser: ChunkParser, chunks: AsyncIterable<Uint8Array>): Promise<void> {
  let buffer = new Uint8Array(2 ** 17);
  let length = 0;
  function keep(bytes: Uint8Array): void {
    if (length + bytes.length > buffer.length) buffer = grown(buffer, 2 * (length + bytes.length));
    buffer.set(bytes, length);
    length += bytes.length;
  }
  // A gzip stream is read to its end even once the parser is done, since that is where its checksum is.
  for await (const given of chunks) {
    // A Node Buffer is of another class, which would slow the parser's loops.
    const chunk = new Uint8Array(given.buffer, given.byteOffset, given.length);
    let at = 0;
    while (length > 0 && at < chunk.length && !parser.done) {
      const piece = chunk.subarray(at, at + Math.max(JOINED_BYTES, parser.neededBytes - length));
      keep(piece);
      at += piece.length;
      if (length < parser.neededBytes) continue;
      const used = parser.parse(buffer.subarray(0, length), false);
      buffer.copyWithin(0, used, length);
      length -= used;
      // Once all the unparsed bytes come from this chunk, parse them in place, without copying.
      if (length <= at && at < chunk.length) [at, length] = [at - length, 0];
    }
    if (at < chunk.length && !parser.done) keep(chunk.subarray(at + parser.parse(chunk.subarray(at), false)));
  }
  if (!parser.done) parser.parse(buffer.subarray(0, length), true);
}
