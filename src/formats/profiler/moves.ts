import { defaultSettings } from "../../pytorch/model/settings.js";
import { pageBytes, roundUp, SMALL_BLOCK_BYTES } from "../../pytorch/model/sizes.js";
import { AddressTable } from "../../pytorch/recording/address-table.js";
import type { Records } from "./records.js";

/**
 * The kinds of _move_, which is one of the profiler's memory events. `firstFree` frees a block from before the trace,
 * and `strayFree` a block whose allocation the profiler missed.
 */
export const Move = { alloc: 0, free: 1, firstFree: 2, strayFree: 3, oom: 4 } as const;

/** One device's memory events, in order. */
export interface Moves {
  readonly length: number;
  /** Each move's row in `Records.memory`. */
  readonly rows: Uint32Array;
  readonly kind: Uint8Array;
  readonly address: Float64Array;
  readonly bytes: Float64Array;
  /** The change in reserved bytes since the move before. */
  readonly growth: Float64Array;
  /** For an `alloc` or a `firstFree`, the move that frees the block, or `length`. */
  readonly until: Int32Array;
  readonly firstFrees: Uint32Array;
  readonly firstReservedBytes: number;
  /** The bytes of the _hidden_ blocks: those that stay allocated for the whole trace, and so appear in no event. */
  readonly hiddenBytes: number;
  /** How many times Total Allocated changed with no event to explain it. */
  readonly gaps: number;
}

const MOST_TIED = 16;

/** Older traces have times in whole microseconds. This orders events with equal times by their running totals. */
function untie({ time, address, bytes, allocated }: Records["memory"]["columns"], rows: Uint32Array): void {
  const before = (row: number): number => allocated[row] - (Number.isNaN(address[row]) ? 0 : bytes[row]);
  for (let at = 1; at < rows.length; at++) {
    for (let other = at; other < at + MOST_TIED && time[rows[other]] === time[rows[at]]; other++) {
      const row = rows[other];
      if (before(row) !== allocated[rows[at - 1]]) continue;
      if (other > at) rows.copyWithin(at + 1, at, other)[at] = row;
      break;
    }
  }
}

/** `rows` must be in order of time. */
export function movesOf({ memory: { columns } }: Records, rows: Uint32Array): Moves {
  untie(columns, rows);
  const { length } = rows;
  const [address, bytes, growth] = [0, 0, 0].map(() => new Float64Array(length));
  const [kind, until] = [new Uint8Array(length), new Int32Array(length).fill(length)];
  const change = (row: number): number => (Number.isNaN(columns.address[row]) ? 0 : columns.bytes[row]);
  const live = new AddressTable();
  let allocatedBytes = columns.allocated[rows[0]] - change(rows[0]);
  // If nothing was allocated before the first request, and that request could account for all reserved bytes, then most
  // likely nothing was reserved before it either.
  const startsEmpty =
    allocatedBytes === 0 && change(rows[0]) > 0 && columns.reserved[rows[0]] <= mostNewBytes(change(rows[0]));
  const firstReservedBytes = startsEmpty ? 0 : columns.reserved[rows[0]];
  let [hiddenBytes, missedBytes, gaps] = [Math.max(allocatedBytes, 0), 0, 0];

  rows.forEach((row, move) => {
    address[move] = columns.address[row];
    bytes[move] = Math.abs(columns.bytes[row]);
    growth[move] = columns.reserved[row] - (move > 0 ? columns.reserved[rows[move - 1]] : firstReservedBytes);
    // The profiler sees only its own thread and those of autograd, but the totals count every thread.
    const unseenBytes = columns.allocated[row] - change(row) - allocatedBytes;
    allocatedBytes = columns.allocated[row];
    missedBytes += Math.max(unseenBytes, 0);
    if (unseenBytes !== 0) gaps++;

    if (Number.isNaN(address[move])) kind[move] = Move.oom;
    else if (change(row) > 0) {
      const displaced = live.set(address[move], move);
      if (displaced >= 0) until[displaced] = move;
    } else {
      const start = live.take(address[move]);
      until[start < 0 ? move : start] = move;
      if (start >= 0) kind[move] = Move.free;
      else if (bytes[move] > missedBytes && bytes[move] <= hiddenBytes) {
        kind[move] = Move.firstFree;
        hiddenBytes -= bytes[move];
      } else {
        kind[move] = Move.strayFree;
        missedBytes = Math.max(missedBytes - bytes[move], 0);
      }
    }
  });
  const firstFrees = rows.map((_, move) => move).filter((move) => kind[move] === Move.firstFree);
  return { length, rows, kind, address, bytes, growth, until, firstFrees, firstReservedBytes, hiddenBytes, gaps };
}

/** The most that a block's request can have added to reserved bytes, under the default settings. */
function mostNewBytes(bytes: number): number {
  return roundUp(bytes, pageBytes(bytes <= SMALL_BLOCK_BYTES, defaultSettings()));
}

/** Whether the move is the first that shows a block. */
export function showsBlock(kind: number): boolean {
  return kind === Move.alloc || kind === Move.firstFree;
}
