import type { MemoryHistory } from "../../history.js";

export const UNKNOWN_LIFE = -1;

/** What a program did, in order: each request that was granted, and each free. A column for each field. */
export interface Moves {
  /** Rows of the block columns. */
  readonly block: Int32Array;
  readonly isFree: Uint8Array;
  readonly bytes: Float64Array;
  /** The logarithm of the number of moves between the block's request and its free, if the trace has both. */
  readonly life: Float32Array;
  /** Who asked for the block, as a number that means the same in both runs; 0 if that is not known. */
  readonly caller: Int32Array;
}

export function movesOf({ blocks, eventCount }: MemoryHistory, callers: Int32Array, isLeftOut: Uint8Array): Moves {
  const { startEvent, freedEvent, requestedBytes } = blocks;
  const blockAt = new Int32Array(eventCount).fill(-1);
  for (const events of [freedEvent, startEvent]) {
    events.forEach((event, id) => {
      if (blocks.bytes[id] > 0 && !isLeftOut[id] && event >= 0 && event < eventCount) blockAt[event] = id;
    });
  }
  const length = blockAt.reduce((total, id) => total + +(id >= 0), 0);
  const moves = {
    block: new Int32Array(length),
    isFree: new Uint8Array(length),
    bytes: new Float64Array(length),
    life: new Float32Array(length).fill(UNKNOWN_LIFE),
    caller: new Int32Array(length),
  };
  const requestMove = new Int32Array(startEvent.length);
  for (let event = 0, move = 0; event < eventCount; event++) {
    const id = blockAt[event];
    if (id < 0) continue;
    moves.block[move] = id;
    moves.bytes[move] = requestedBytes[id];
    moves.caller[move] = callers[id];
    if (startEvent[id] === event) requestMove[id] = move;
    else moves.isFree[move] = 1;
    if (startEvent[id] >= 0 && moves.isFree[move]) {
      moves.life[move] = moves.life[requestMove[id]] = Math.log2(move - requestMove[id]);
    }
    move++;
  }
  return moves;
}

export function mixHash(hash: number, value: number): number {
  const mixed = Math.imul(hash ^ value, 0x9e3779b1);
  return mixed ^ (mixed >>> 15);
}
