import { availableParallelism } from "node:os";
import { MIB } from "../../core/support/index.js";

export const DEFAULT_TUNING = {
  /** The calling thread is one of them. */
  threads: Math.min(availableParallelism(), 16),
  /** What one thread takes on at a time. */
  pieceBytes: MIB / 4,
  /** The ring holds `chunks` × `chunkBytes` of pinned memory, from the first large transfer on. */
  chunks: 8,
  chunkBytes: 4 * MIB,
  /** A transfer of fewer bytes than this is one driver call. */
  directBelowBytes: 2 * MIB,
  /** From this size up, stores bypass the cache: the target would not fit, and would only push other data out. */
  uncachedFromBytes: 8 * MIB,
  /** False keeps to plain C++, as on a processor without AVX2. */
  vector: true,
};

export type Tuning = typeof DEFAULT_TUNING;

/** The first and last chunks overlap no other work, so a transfer of a few MiB uses chunks smaller than the ring's. */
export function chunkBytesFor(storedBytes: number, { chunks, chunkBytes, pieceBytes }: Tuning): number {
  const pieces = Math.max(1, Math.ceil(storedBytes / chunks / pieceBytes));
  return Math.min(chunkBytes, pieces * pieceBytes);
}
