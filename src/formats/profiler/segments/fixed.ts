import { entryOf } from "../../../core/support/index.js";
import { defaultSettings } from "../../../pytorch/model/settings.js";
import { roundUp, SEGMENT_STEP_BYTES, segmentBytes, SMALL_BLOCK_BYTES } from "../../../pytorch/model/sizes.js";
import { RangeSet, totalBytes } from "../../../pytorch/spans.js";
import { Move, type Moves, showsBlock } from "../moves.js";
import { StreamVotes } from "../streams.js";
import { widenRooms } from "./best-fit.js";
import { endOf, type Holding, holding, type Holdings } from "./holding.js";
import { type Room, touchedRooms } from "./rooms.js";

const DEFAULTS = defaultSettings();

/**
 * The size of the segment that PyTorch reserved for this allocation, or 0 if it used one that it had. The growth in
 * reserved bytes does not always tell, since the cache may have been emptied just before.
 */
function newSegmentBytes(moves: Moves, move: number, around: Holding | undefined): number {
  const [address, bytes, growth] = [moves.address[move], moves.bytes[move], moves.growth[move]];
  const usualBytes = segmentBytes(bytes, DEFAULTS);
  if (around && around.busyUntil > move) return 0;
  if (growth === usualBytes) return growth;
  if (address % SEGMENT_STEP_BYTES !== 0) return 0;
  // Only large_segment_size_mb makes a segment larger than usual.
  if (growth !== 0) return bytes > SMALL_BLOCK_BYTES ? Math.max(growth, usualBytes) : usualBytes;
  return (around ? address + bytes > endOf(around) : bytes > moves.firstReservedBytes) ? usualBytes : 0;
}

/** The segments that were taken during the trace, and for each block the one that holds it, if any does. */
function laterSegments(moves: Moves): { later: Holding[]; homes: Int32Array } {
  const later: Holding[] = [];
  const homes = new Int32Array(moves.length).fill(-1);
  const held = new RangeSet<{ address: number; bytes: number; id: number }>();
  for (let move = 0; move < moves.length; move++) {
    if (moves.kind[move] !== Move.alloc) continue;
    const address = moves.address[move];
    let id = held.find(address)?.id ?? -1;
    const bytes = newSegmentBytes(moves, move, id < 0 ? undefined : later[id]);
    if (bytes > 0) {
      for (let old; (old = held.find(address, bytes)); held.cut(old.address, old.bytes)) later[old.id].end = move;
      id = later.push(holding({ address, bytes, small: moves.bytes[move] <= SMALL_BLOCK_BYTES, start: move })) - 1;
      held.add({ address, bytes, id });
    }
    if ((homes[move] = id) >= 0) later[id].busyUntil = Math.max(later[id].busyUntil, moves.until[move]);
  }
  return { later, homes };
}

/** The smallest segments that hold these rooms. The driver starts and ends each on a multiple of 2 MiB. */
function segmentsAround(rooms: readonly Room[]): Holding[] {
  const segments: Holding[] = [];
  for (const room of rooms) {
    const address = room.address - (room.address % SEGMENT_STEP_BYTES);
    const end = roundUp(endOf(room), SEGMENT_STEP_BYTES);
    const last = segments.at(-1);
    if (last && address < endOf(last)) last.bytes = end - last.address;
    else segments.push(holding({ address, bytes: end - address, small: room.small, stream: room.stream }));
  }
  return segments;
}

/** Works out the segments of an allocator without expandable segments. `streams` is indexed by `Records.memory` row. */
export function fixedHoldings(moves: Moves, streams: Int32Array, widens: boolean): Holdings {
  const { later, homes } = laterSegments(moves);
  const touched = touchedRooms(moves, (move) => homes[move] < 0);

  /** Sets each segment's `busyUntil` and `stream`, and gives `first` as a set. */
  function survey(first: Holding[]): RangeSet<Holding> {
    const firstSet = new RangeSet(first);
    const [votes, allVotes] = [new Map<Holding, StreamVotes>(), new StreamVotes()];
    for (let move = 0; move < moves.length; move++) {
      if (!showsBlock(moves.kind[move])) continue;
      const segment = homes[move] < 0 ? firstSet.find(moves.address[move]) : later[homes[move]];
      if (!segment) continue;
      segment.busyUntil = Math.max(segment.busyUntil, moves.until[move]);
      if (moves.kind[move] !== Move.alloc) continue;
      entryOf(votes, segment, () => new StreamVotes()).add(streams[moves.rows[move]]);
      allVotes.add(streams[moves.rows[move]]);
    }
    for (const segment of [...first, ...later]) {
      const stream = votes.get(segment)?.winner;
      segment.stream = stream && stream !== allVotes.winner ? stream : 0;
    }
    return firstSet;
  }

  const least = survey(segmentsAround(touched));
  for (const room of touched) room.stream = least.find(room.address)!.stream;
  const spareBytes = moves.firstReservedBytes - moves.hiddenBytes - totalBytes(touched);
  const rooms = widens ? widenRooms(moves, touched, later, spareBytes) : touched;
  const first = survey(segmentsAround(rooms));
  for (const { address, bytes, start } of later) {
    for (
      let from = address, old;
      from < address + bytes && (old = first.find(from, address + bytes - from));
      from = endOf(old)
    ) {
      old.end = Math.min(old.end, start);
    }
  }
  return { first: first.ranges, later, rooms };
}
