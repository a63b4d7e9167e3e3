import { formatSize, LimitError } from "../support/index.js";

/** The most names in one namespace, freed ones included. A JavaScript `Map` holds at most 2^24. */
export const MAX_NAMES = 16_000_000;
export const MAX_LIVE_STREAMS = 65_536;
export const MAX_GPUS = 1024;
/** Each row of a pitched op is an access of its own. */
export const MAX_ROWS = 2 ** 20;
/** Counts the nodes of child graphs too, since each level of nesting can double the total. */
export const MAX_DRAFT_NODES = 2 ** 20;
export const MAX_BLOCK_DEPTH = 64;
/** The most bytes computed for one digest, or for the kernels behind one read. This much takes minutes. */
export const MAX_COMPUTED_BYTES = 256 * 2 ** 30;

/** The most bytes that one JavaScript twin may have in real arrays while it runs. */
export const MAX_TWIN_BYTES = 4 * 2 ** 30;
/** The most runs of one twin's writes that `unwritten` tells apart. Beyond that, whole patches count as written. */
export const MAX_WRITTEN_RUNS = 2 ** 14;

export function checkComputedBytes(bytes: number, subject: string): void {
  if (bytes <= MAX_COMPUTED_BYTES) return;
  throw new LimitError(
    `${subject} come to ${formatSize(bytes)}, over the simulator's limit of ${formatSize(MAX_COMPUTED_BYTES)} ` +
      "to compute for one op.",
  );
}
