import { AddressTable } from "../../../pytorch/recording/address-table.js";
import { RangeSet } from "../../../pytorch/spans.js";
import { Move, type Moves } from "../moves.js";
import { FreeSpace, type Gap } from "./free-space.js";
import { endOf, type Holding } from "./holding.js";
import type { Room } from "./rooms.js";

/** What the first `length` moves of a trace show of the segments from before it. */
export class Evidence {
  readonly later = new RangeSet<Holding>();
  private readonly starts = new AddressTable();
  private readonly walls = new Set<number>();

  constructor(
    private readonly moves: Moves,
    readonly length: number,
    rooms: Room[],
    later: readonly Holding[],
    readonly expandable: boolean,
  ) {
    for (const segment of later) {
      if (segment.start < length && !this.later.find(segment.address, segment.bytes)) this.later.add(segment);
    }
    const space = new FreeSpace();
    this.play(new RangeSet(rooms), space, ({ address }) => {
      this.starts.set(address, 0);
      if (space.gapAt(address - 1)) this.walls.add(address);
    });
  }

  /** A block is allocated at the start of a free one, so no unseen free memory lies just before this address. */
  isStart(address: number): boolean {
    return this.starts.get(address) >= 0;
  }

  /**
   * Whether a block was allocated here while the memory just below was free. That happens only at a segment's start.
   */
  isWall(address: number): boolean {
    return this.walls.has(address);
  }

  /** Puts the blocks where they were recorded. `onChoice` sees each free block that is taken, and may widen rooms. */
  play(rooms: RangeSet<Room>, space: FreeSpace, onChoice: (chosen: Gap, bytes: number) => void): void {
    const { kind, address, bytes, growth, firstFrees } = this.moves;
    for (const room of rooms.ranges) space.free(room, room.address, endOf(room));
    for (const move of firstFrees) {
      const gap = space.gapAt(address[move]);
      if (gap) space.take(gap, gap.room, address[move], address[move] + bytes[move]);
    }
    for (let move = 0; move < this.length; move++) {
      const [from, to] = [address[move], address[move] + bytes[move]];
      if (kind[move] === Move.strayFree || kind[move] === Move.oom) continue;
      const segment = this.later.find(from);
      const room = segment ?? rooms.find(from);
      if (!room) continue;
      if (kind[move] !== Move.alloc) {
        space.free(room, from, to);
        continue;
      }
      if (segment?.start === move) space.free(segment, segment.address, endOf(segment));
      const gap = space.gapAt(from);
      if (!gap) continue;
      if (gap.address === from && growth[move] === 0) onChoice(gap, bytes[move]);
      space.take(space.gapAt(from)!, segment ?? rooms.find(from)!, from, to);
    }
  }
}
