import { aboutToUseHeap } from "../../../core/support/index.js";
import { SEGMENT_STEP_BYTES, SMALL_BLOCK_BYTES } from "../../../pytorch/model/sizes.js";
import { AddressTable } from "../../../pytorch/recording/address-table.js";
import type { AddressRange } from "../../../pytorch/spans.js";
import { type Moves, showsBlock } from "../moves.js";
import { byAddress, endOf } from "./holding.js";

const ROOM_BYTES = 128;

/**
 * A range in a segment from before the trace, each byte of which is free at some time during the trace. Hidden blocks
 * can lie only between rooms.
 */
export interface Room extends AddressRange {
  readonly small: boolean;
  stream: number;
}

/**
 * The rooms that the blocks of the chosen moves cover, by address. Unless segments are expandable, two blocks that meet
 * where a segment could end are put in separate rooms.
 */
export function touchedRooms(moves: Moves, chooses: (move: number) => boolean, expandable = false): Room[] {
  const blocks: Room[] = [];
  const starts = new AddressTable();
  for (let move = 0; move < moves.length; move++) {
    if (!showsBlock(moves.kind[move]) || !chooses(move)) continue;
    const [address, bytes] = [moves.address[move], moves.bytes[move]];
    const id = starts.get(address);
    if (id >= 0) blocks[id].bytes = Math.max(blocks[id].bytes, bytes);
    else {
      aboutToUseHeap(ROOM_BYTES);
      starts.set(address, blocks.push({ address, bytes, small: bytes <= SMALL_BLOCK_BYTES, stream: 0 }) - 1);
    }
  }
  const rooms: Room[] = [];
  for (const block of blocks.sort(byAddress)) {
    const last = rooms.at(-1);
    const mayPart = !expandable && block.address % SEGMENT_STEP_BYTES === 0;
    if (!last || block.address > endOf(last) || (block.address === endOf(last) && mayPart)) rooms.push(block);
    else last.bytes = Math.max(last.bytes, endOf(block) - last.address);
  }
  return rooms;
}
