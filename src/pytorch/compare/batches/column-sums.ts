// To sum the columns of a matrix, as the gradient of every bias does, PyTorch takes a buffer of twice the matrix's size in
// f32. But it does so only from 1,021 rows on, and the buffer stops growing once the GPU is busy. No line through two sizes
// gives that, so these follow `setReduceConfig` in ATen's Reduce.cuh.
import type { MemoryHistory } from "../../history.js";
import { MIN_BLOCK_BYTES } from "../../model/sizes.js";

export interface ColumnSum {
  readonly rows: number;
  readonly columns: number;
}

export const LEAST_ROWS = 1021;
export const ELEMENT_BYTES = [4, 2];
const COLUMNS_OF_A_BLOCK = 128;
const [LEAST_ROWS_OF_A_BLOCK, MOST_ROWS_OF_A_BLOCK] = [64, 1024];
/** For each column, from each block of threads that has a part of it. */
const PART_BYTES = 512;
/** The blocks of threads that fill an H100. A smaller GPU takes fewer, and so a smaller buffer. */
const BUSY_BLOCKS = 132 * 16;
const COUNTER_BYTES = 4;

/** The buffer for a sum with this many times its rows. */
export function bufferBytes({ rows, columns }: ColumnSum, times: number): number {
  const allRows = rows * times;
  if (allRows < LEAST_ROWS) return 0;
  const busyParts = Math.ceil(BUSY_BLOCKS / Math.ceil(columns / COLUMNS_OF_A_BLOCK));
  const parts = Math.max(Math.min(busyParts, allRows / LEAST_ROWS_OF_A_BLOCK), allRows / MOST_ROWS_OF_A_BLOCK);
  return PART_BYTES * columns * Math.ceil(parts);
}

export interface SeenSums {
  /** 1 for each buffer, and for the counters that come with it. */
  readonly isScratch: Uint8Array;
  readonly byBuffer: ReadonlyMap<number, ColumnSum>;
}

/** Such a sum asks for its result, its buffer and its counters, and frees the last two before anything else happens. */
export function seenSums({ blocks }: MemoryHistory, areRounded: boolean): SeenSums {
  const { requestedBytes, startEvent, freedEvent } = blocks;
  const isScratch = new Uint8Array(startEvent.length);
  const byBuffer = new Map<number, ColumnSum>();
  for (let buffer = 1; buffer + 1 < startEvent.length; buffer++) {
    const counters = buffer + 1;
    // Each free is two events.
    if (startEvent[buffer] < 0 || freedEvent[counters] !== startEvent[counters] + 1) continue;
    if (freedEvent[buffer] < freedEvent[counters] || freedEvent[buffer] > freedEvent[counters] + 2) continue;
    for (const elementBytes of ELEMENT_BYTES) {
      const columns = requestedBytes[buffer - 1] / elementBytes;
      const parts = requestedBytes[buffer] / (PART_BYTES * columns);
      const counterBytes = COUNTER_BYTES * Math.ceil(columns / COLUMNS_OF_A_BLOCK);
      const isSum = areRounded
        ? requestedBytes[counters] === MIN_BLOCK_BYTES * Math.ceil(counterBytes / MIN_BLOCK_BYTES)
        : requestedBytes[counters] === counterBytes && Number.isInteger(parts);
      if (!isSum || parts * LEAST_ROWS_OF_A_BLOCK < LEAST_ROWS) continue;
      byBuffer.set(buffer, { rows: Math.floor(parts) * LEAST_ROWS_OF_A_BLOCK, columns });
      isScratch[buffer] = isScratch[counters] = 1;
      break;
    }
  }
  return { isScratch, byBuffer };
}
