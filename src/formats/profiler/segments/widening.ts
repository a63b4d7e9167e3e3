import { MIN_BLOCK_BYTES, roundUp, SEGMENT_STEP_BYTES, SMALL_BLOCK_BYTES } from "../../../pytorch/model/sizes.js";
import { type AddressRange, RangeSet } from "../../../pytorch/spans.js";
import type { Evidence } from "./evidence.js";
import { FreeSpace, type Gap } from "./free-space.js";
import { endOf } from "./holding.js";
import type { Room } from "./rooms.js";

const MOST_PASSED_OVER = 32;

/**
 * One attempt to widen rooms until they explain each of PyTorch's choices of a free block. Where a free block could
 * grow in more than one way, the attempt guesses, and an address identifies that guess. `refuted` has the guesses that
 * earlier attempts found wrong.
 */
export class Widening {
  readonly rooms: RangeSet<Room>;
  /** How many choices of the latest pass no widening explains, and the first guess that one of them depends on. */
  contradictions = 0;
  suspect: number | undefined;
  /** Bytes that only a guess made part of a room. */
  private readonly guessed = new RangeSet<AddressRange & { guess: number }>();
  private space = new FreeSpace();
  private changed = false;

  constructor(
    private readonly evidence: Evidence,
    rooms: readonly Room[],
    private spareBytes: number,
    private readonly refuted: ReadonlySet<number>,
  ) {
    this.rooms = new RangeSet([...rooms]);
  }

  /** Says whether any room changed. */
  pass(): boolean {
    [this.changed, this.contradictions, this.suspect] = [false, 0, undefined];
    this.evidence.play(this.rooms, (this.space = new FreeSpace()), (chosen, bytes) => this.explain(chosen, bytes));
    return this.changed;
  }

  private explain(chosen: Gap, bytes: number): void {
    const restBytes = chosen.bytes - bytes;
    // PyTorch splits a large block only if over 1 MiB remains, so a smaller remainder must be larger than it looks.
    if (!this.evidence.expandable && !chosen.room.small && restBytes > 0 && restBytes <= SMALL_BLOCK_BYTES) {
      const [moreBytes, guess] = [SMALL_BLOCK_BYTES + MIN_BLOCK_BYTES - restBytes, this.guessUnder(chosen)];
      if (!this.join(endOf(chosen)) && !this.widenEnd(chosen, moreBytes, guess)) this.contradict(guess);
      chosen = this.space.gapAt(chosen.address)!;
    }
    const pool = this.space.poolOf(chosen.room);
    const passedOver: Gap[] = [];
    for (let gap = pool.smallestOfAtLeast(bytes); gap && gap !== chosen; gap = pool.after(gap)) {
      if (passedOver.push(gap) === MOST_PASSED_OVER) break;
    }
    for (const gap of passedOver) {
      if (this.space.gapAt(gap.address) === gap && !this.widen(gap, chosen)) {
        this.contradict(this.guessUnder(chosen) ?? this.guessUnder(gap));
      }
    }
  }

  private widen(gap: Gap, chosen: Gap): boolean {
    if (this.join(endOf(gap)) || this.join(gap.address)) return true;
    const moreBytes = chosen.bytes - gap.bytes + (gap.address < chosen.address ? MIN_BLOCK_BYTES : 0);
    const guess = this.guessUnder(chosen);
    const mayGrowDown = this.rooms.find(gap.address)?.address === gap.address && !this.evidence.isStart(gap.address);
    if (!mayGrowDown) return this.widenEnd(gap, moreBytes, guess);
    // The guess that the room grows upward. The address itself already identifies the guess that it joins the room
    // below.
    const upward = gap.address + 1;
    return (
      (!this.refuted.has(upward) && this.widenEnd(gap, moreBytes, upward)) || this.widenStart(gap, moreBytes, guess)
    );
  }

  private contradict(suspect: number | undefined): void {
    this.contradictions++;
    this.suspect ??= suspect;
  }

  private guessUnder({ address, bytes }: Gap): number | undefined {
    return this.guessed.find(address + 1, bytes - 1)?.guess;
  }

  /** Merges the two rooms that meet here, if both are free at this point and may be in the same segment. */
  private join(address: number): boolean {
    const [low, high] = [this.rooms.find(address - 1), this.rooms.find(address)];
    const [before, after] = [this.space.gapAt(address - 1), this.space.gapAt(address)];
    if (!low || !high || low === high || !before || !after || !this.mayJoin(low, high)) return false;
    this.space.remove(before);
    this.space.remove(after);
    this.space.free(this.replace(low, low.address, endOf(high)), before.address, endOf(after));
    this.guessed.cut(address, 1);
    this.guessed.add({ address, bytes: 1, guess: address });
    return true;
  }

  private mayJoin(low: Room, high: Room): boolean {
    if (low.small !== high.small || low.stream !== high.stream) return false;
    const endsSegment =
      !this.evidence.expandable && low.small && high.address >= roundUp(endOf(low), SEGMENT_STEP_BYTES);
    return !endsSegment && !this.evidence.isWall(high.address) && !this.refuted.has(high.address);
  }

  private widenEnd(gap: Gap, moreBytes: number, guess: number | undefined): boolean {
    const [room, from] = [this.rooms.find(gap.address), endOf(gap)];
    if (!room || from !== endOf(room)) return false;
    const next = this.rooms.find(from, moreBytes + 1);
    const to = next?.address ?? from + moreBytes;
    const joins = next !== undefined && !this.evidence.isStart(to) && this.mayJoin(room, next);
    const mayMeet = to === from + moreBytes && !this.evidence.expandable && to % SEGMENT_STEP_BYTES === 0;
    if ((next && !joins && !mayMeet) || !this.take(room, from, to, joins ? to : guess)) return false;
    const after = joins ? this.space.gapAt(to) : undefined;
    if (after) this.space.remove(after);
    this.space.free(this.replace(room, room.address, joins ? endOf(next) : to), from, after ? endOf(after) : to);
    return true;
  }

  private widenStart(gap: Gap, moreBytes: number, guess: number | undefined): boolean {
    const [room, from] = [this.rooms.find(gap.address)!, gap.address - moreBytes];
    if (from < 0 || this.rooms.find(from, moreBytes) || !this.take(room, from, gap.address, guess)) return false;
    this.space.free(this.replace(room, from, endOf(room)), from, gap.address);
    return true;
  }

  /** Counts these untouched bytes as free, if the room's segment can have them. */
  private take(room: Room, from: number, to: number, guess: number | undefined): boolean {
    const segmentStart = room.address - (room.address % SEGMENT_STEP_BYTES);
    const leavesSegment =
      !this.evidence.expandable && room.small && (from < segmentStart || to > segmentStart + SEGMENT_STEP_BYTES);
    if (to <= from || to - from > this.spareBytes || leavesSegment || this.evidence.later.find(from, to - from))
      return false;
    this.spareBytes -= to - from;
    if (guess !== undefined) this.guessed.add({ address: from, bytes: to - from, guess });
    return true;
  }

  private replace(room: Room, address: number, end: number): Room {
    const wider = { ...room, address, bytes: end - address };
    this.rooms.cut(address, wider.bytes);
    this.rooms.add(wider);
    this.changed = true;
    return wider;
  }
}
