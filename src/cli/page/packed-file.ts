import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import { type ByteSource, decompressed } from "../../core/io/byte-source.js";
import { formatSize, LimitError } from "../../core/support/index.js";

/** As base64, this stays below the longest string that a browser can hold. */
const MAX_PACKED_BYTES = 256 * 2 ** 20;

/** A whole file, gzipped once. */
export async function packed(source: ByteSource): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let total = 0;
  await pipeline(decompressed(source), createGzip(), async (output: AsyncIterable<Buffer>) => {
    for await (const chunk of output) {
      chunks.push(chunk);
      if ((total += chunk.length) <= MAX_PACKED_BYTES) continue;
      throw new LimitError(
        `Gzipped, it is over the limit of ${formatSize(MAX_PACKED_BYTES)} for a file inside a page. ` +
          "Write the empty page with `memtwin view`, and drop the file on it.",
      );
    }
  });
  return Buffer.concat(chunks);
}
