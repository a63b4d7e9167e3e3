import { defaultSettings } from "../../../pytorch/model/settings.js";
import { pageBytes, SEGMENT_STEP_BYTES, segmentBytes, SMALL_BLOCK_BYTES } from "../../../pytorch/model/sizes.js";
import type { RangeSet } from "../../../pytorch/spans.js";
import { Move, type Moves, showsBlock } from "../moves.js";
import { endOf, type Holding } from "./holding.js";
import type { Room } from "./rooms.js";

const DEFAULTS = defaultSettings();

/** The range of addresses that the trace touches in one expandable segment. Its pages are counted from `origin`. */
export interface Reach extends Room {
  readonly pageBytes: number;
  origin: number;
  readonly pages: Map<number, Holding>;
}

/**
 * Whether the trace shows something that only expandable segments allow: a small block that crosses a 2 MiB boundary,
 * or growth by whole pages.
 */
export function isExpandable({ length, kind, address, bytes, growth }: Moves): boolean {
  let votes = 0;
  for (let move = 0; move < length; move++) {
    if (!showsBlock(kind[move])) continue;
    const offset = address[move] % SEGMENT_STEP_BYTES;
    const small = bytes[move] <= SMALL_BLOCK_BYTES;
    if (small && offset + bytes[move] > SEGMENT_STEP_BYTES) return true;
    if (kind[move] !== Move.alloc || growth[move] <= 0 || small) continue;
    if (growth[move] % pageBytes(small, DEFAULTS) !== 0) votes--;
    else if (offset > 0 || growth[move] !== segmentBytes(bytes[move], DEFAULTS)) votes++;
  }
  return votes > 0;
}

/**
 * Groups rooms by expandable segment. Each segment spans more addresses than the device has bytes, so rooms that lie
 * very far apart are in different segments.
 */
export function reachesOf(rooms: readonly Room[], mostReservedBytes: number): Reach[] {
  const reaches: Reach[] = [];
  for (const { address, bytes, small } of rooms) {
    const last = reaches.at(-1);
    if (last?.small === small && address - endOf(last) < 2 * mostReservedBytes)
      last.bytes = address + bytes - last.address;
    else {
      const origin = address - (address % SEGMENT_STEP_BYTES);
      reaches.push({
        address,
        bytes,
        small,
        stream: 0,
        pageBytes: pageBytes(small, DEFAULTS),
        origin,
        pages: new Map(),
      });
    }
  }
  // A stream has one segment for each size class, and the largest are most likely the main stream's.
  const counts = [0, 0];
  for (const reach of reaches.toSorted((one, other) => other.bytes - one.bytes)) reach.stream = counts[+reach.small]++;
  return reaches;
}

/**
 * Sets each reach's `origin`, where its pages start. It tries each multiple of 2 MiB within a page, and keeps the one
 * that best predicts how many pages were mapped each time that a block went past all earlier ones.
 */
export function findOrigins(moves: Moves, reaches: RangeSet<Reach>): void {
  const states = new Map(
    reaches.ranges.map((reach) => [reach, { top: 0, misses: new Int32Array(reach.pageBytes / SEGMENT_STEP_BYTES) }]),
  );
  for (let move = 0; move < moves.length; move++) {
    if (!showsBlock(moves.kind[move])) continue;
    const reach = reaches.find(moves.address[move])!;
    const [state, end] = [states.get(reach)!, moves.address[move] + moves.bytes[move]];
    if (end <= state.top || moves.growth[move] < 0 || (state.top === 0 && moves.growth[move] === 0)) continue;
    for (let steps = 0; steps < state.misses.length && state.top > 0; steps++) {
      const pagesUpTo = (address: number): number =>
        Math.ceil((address - reach.origin + steps * SEGMENT_STEP_BYTES) / reach.pageBytes);
      if ((pagesUpTo(end) - pagesUpTo(state.top)) * reach.pageBytes !== moves.growth[move]) state.misses[steps]++;
    }
    state.top = end;
  }
  for (const [reach, { misses }] of states) {
    reach.origin = Math.max(reach.origin - misses.indexOf(Math.min(...misses)) * SEGMENT_STEP_BYTES, 0);
  }
}
