import { TRACE_ACTION } from "../snapshot.js";

import { patternsIn } from "./patterns.js";
import type { Program } from "./program.js";

/** For this many rows into a turn, a pattern may still depend on the previous turn. */
const PATTERN_ROWS = 8;

/** A pattern that spans the start of a turn is missing from the first. Then the turns end a few rows before it. */
export function withLastTurn(program: Program, anchors: number[], endEvent: number, withSizes: boolean): number[] {
  const { startEvent, freedEvent } = program.requests;
  const [before, last] = anchors.slice(-2);
  if (endEvent - startEvent[last] > 2 * (startEvent[last] - startEvent[before])) return anchors;
  const { rows, hashes } = patternsIn(program, startEvent[before], endEvent, withSizes);
  const place = rows.indexOf(last);
  const back = place - hashes.lastIndexOf(hashes[hashes.length - 1], place);
  const missing = place - (rows.length - 1 - place + back);
  const isWhole =
    back > 0 && back <= Math.min(PATTERN_ROWS, place) && Math.abs(missing) <= Math.max(PATTERN_ROWS / 2, place / 25);
  if (!isWhole) return anchors;
  const earlier = (row: number): number => {
    for (let left = back; left > 0 && row >= 0;) left -= +(startEvent[--row] >= 0);
    return row;
  };
  // If the first turn has the pattern after all, what comes before it is the setup, which stays.
  const ends = anchors.map(earlier);
  const isTurn = (row: number): boolean =>
    row > 0 && [row, row - 1].some((each) => freedEvent[each] < startEvent[ends[1]]);
  return [...ends.slice(ends[0] >= place / 2 && isTurn(ends[0]) ? 0 : 1), rows[rows.length - 1]];
}

/** The event after each row's allocation and the frees that usually follow it, such as that of the block it replaces. */
export function eventsAfter({ actions, requests }: Program, rows: readonly number[]): number[] {
  const untilNext = (row: number, most: number): number => {
    const from = requests.startEvent[row] + 1;
    let event = from;
    while (event < Math.min(from + most, actions.length) && actions[event] !== TRACE_ACTION.alloc) event++;
    return event;
  };
  const [before, last] = rows.slice(-2);
  const usual = untilNext(before, Infinity) - requests.startEvent[before] - 1;
  return rows.map((row) => untilNext(row, row === last ? usual : Infinity));
}
