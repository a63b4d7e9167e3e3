import { entryOf } from "../../../core/support/index.js";
import { totalBytes } from "../../../pytorch/spans.js";
import type { Moves } from "../moves.js";
import { FROM_BEFORE, type Holding } from "./holding.js";

/** Bounds the search for idle segments, over the whole trace. */
const MOST_VISITS = 2 ** 26;

function byMove(holdings: readonly Holding[], moveOf: (holding: Holding) => number): Map<number, Holding[]> {
  const lists = new Map<number, Holding[]>();
  for (const each of holdings) entryOf(lists, moveOf(each), () => []).push(each);
  return lists;
}

/**
 * Explains each fall in reserved bytes as the release of segments that are not used again, and sets their `end`. Any
 * difference that remains gets a segment from `madeUp`, so that reserved bytes follow the trace's totals.
 */
export function explainFalls(
  moves: Moves,
  holdings: readonly Holding[],
  spareBytes: number,
  madeUp: (bytes: number, start: number) => Holding,
): void {
  const [taken, replaced] = [byMove(holdings, ({ start }) => start), byMove(holdings, ({ end }) => end)];
  const waiting = holdings.toSorted((one, other) => other.busyUntil - one.busyUntil);
  let idle: Holding[] = [];
  let [owedBytes, visits] = [0, 0];
  for (let move = 0; move < moves.length; move++) {
    if (moves.growth[move] === 0 && !taken.has(move)) continue;
    const overwritten = (replaced.get(move) ?? []).filter(({ end }) => end === move);
    owedBytes += totalBytes(taken.get(move) ?? []) - totalBytes(overwritten) - moves.growth[move];
    if (owedBytes > 0 && (visits += idle.length) < MOST_VISITS) {
      while (waiting.length > 0 && waiting[waiting.length - 1].busyUntil < move) idle.push(waiting.pop()!);
      // Segments whose addresses are reused soonest are released first. Those from before the trace come last, since
      // they may hold hidden blocks.
      idle = idle.filter(({ end }) => end > move).sort((one, other) => one.end - other.end || other.start - one.start);
      for (const each of idle) {
        if (each.bytes > owedBytes) continue;
        each.end = move;
        owedBytes -= each.bytes;
      }
    }
    const bytes = Math.min(owedBytes, spareBytes);
    if (bytes > 0) {
      madeUp(bytes, FROM_BEFORE).end = move;
      spareBytes -= bytes;
    } else if (bytes < 0) {
      idle.push(madeUp(-bytes, move));
    }
    owedBytes -= bytes;
  }
}
