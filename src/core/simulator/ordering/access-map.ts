import type { Step } from "../step.js";
import { type Range, RangeList } from "./range-list.js";
import type { Tick, Timeline } from "./timeline.js";

/** One op's access, in an immutable list of accesses that no order ties together. The newest is first. */
export interface Access extends Tick {
  readonly step: Step;
  /** The block that it reached the bytes through. */
  readonly through: object | undefined;
  readonly next: Access | undefined;
  /** How many more accesses may be added to the list before it is next pruned. */
  readonly grace: number;
}

/** An earlier access that is not ordered before the present one, and bytes that both touch. */
export interface Conflict extends Range {
  readonly access: Access;
  readonly wasWrite: boolean;
}

interface Segment extends Range {
  accesses: Access;
}

const FIRST_SWEEP_SIZE = 64;
const MOST_SHARED_SEGMENTS = 8;
const SHORT_LIST_LENGTH = 64;

/**
 * Returns the list with the new access `alone` in front, and without the accesses that it is ordered after. A long list
 * is pruned only when it has doubled. Outdated entries do no harm, since they come after the access that replaced them.
 */
function joined(accesses: Access, timeline: Timeline, alone: Access): Access {
  const first = firstUnordered(accesses, timeline);
  if (!first) return alone;
  const { slot, tick, step, through } = alone;
  if (accesses.grace > 0) return { slot, tick, step, through, next: first, grace: accesses.grace - 1 };
  const kept: Access[] = [];
  let shared: Access | undefined = first;
  let length = 0;
  for (let access: Access | undefined = first; access; access = access.next) {
    if (!timeline.follows(access)) length++;
    else for (; shared !== access.next; shared = shared!.next) if (shared !== access) kept.push(shared!);
  }
  const next = kept.reduceRight((rest, access): Access => ({ ...access, next: rest }), shared);
  return { slot, tick, step, through, next, grace: length > SHORT_LIST_LENGTH ? length : 0 };
}

function firstUnordered(accesses: Access, timeline: Timeline): Access | undefined {
  let access: Access | undefined = accesses;
  while (access && timeline.follows(access)) access = access.next;
  return access;
}

function allFinished(accesses: Access, timeline: Timeline): boolean {
  for (let access: Access | undefined = accesses; access; access = access.next) {
    if (!timeline.hasFinished(access)) return false;
  }
  return true;
}

/** The reads, or the writes, of one allocation that something could still race with. */
export class AccessMap {
  private readonly segments = new RangeList<Segment>();
  private sweepSize = FIRST_SWEEP_SIZE;
  /**
   * Overflow maps, by slot, for the remainder of an access that overlaps many unordered ones. Adding it to all their
   * lists would cost O(segments) per op. In a map of one timeline, a new access simply replaces the old.
   */
  private wide: Map<number, AccessMap> | undefined;
  /** How many segments the last `findConflict` looked at. */
  lastScanLength = 0;

  constructor(private readonly holdsWrites: boolean) {}

  findConflict(start: number, end: number, timeline: Timeline): Conflict | undefined {
    const { segments } = this;
    this.lastScanLength = 0;
    for (let segment = segments.seek(start); segment && segment.start < end; this.lastScanLength++) {
      const access = firstUnordered(segment.accesses, timeline);
      if (access) return this.conflict(access, segment, start, end);
      segment = allFinished(segment.accesses, timeline) ? segments.remove() : segments.next();
    }
    return (
      this.wide &&
      this.searchWide((map) => {
        const conflict = map.findConflict(start, end, timeline);
        this.lastScanLength += map.lastScanLength;
        return conflict;
      })
    );
  }

  /**
   * Notes an access at the timeline's present tick. It takes the place of those that it is ordered after, since
   * whatever could race with one of them would race with it too.
   */
  add(start: number, end: number, timeline: Timeline, step: Step, through?: object): Conflict | undefined {
    const withWide = this.holdsWrites ? this.supersedeWide(start, end, timeline) : undefined;
    return this.addSegments(start, end, timeline, step, through) ?? withWide;
  }

  private addSegments(
    start: number,
    end: number,
    timeline: Timeline,
    step: Step,
    through?: object,
  ): Conflict | undefined {
    const { segments } = this;
    const { slot, tick } = timeline;
    const alone: Access = { slot, tick, step, through, next: undefined, grace: 0 };
    let segment = segments.seek(start);
    if (segment && segment.start === start && segment.end === end) {
      const rivals = (segment.accesses = joined(segment.accesses, timeline, alone)).next;
      return rivals && this.conflict(rivals, segment, start, end);
    }

    if (segment && segment.start < start) {
      segments.insert({ start: segment.start, end: start, accesses: segment.accesses });
      segment.start = start;
    }
    let conflict: Conflict | undefined;
    let covered = start;
    let shared = 0;
    while (segment && segment.start < end) {
      const accesses = joined(segment.accesses, timeline, alone);
      const rivals = accesses.next;
      const { start: from, end: to } = segment;
      if (rivals) conflict ??= this.conflict(rivals, segment, start, end);
      if (to > end) segment.start = end;
      else segment = segments.remove();
      if (!rivals) continue;
      if (covered < from) segments.insert({ start: covered, end: from, accesses: alone });
      covered = Math.min(to, end);
      segments.insert({ start: from, end: covered, accesses });
      if (++shared < MOST_SHARED_SEGMENTS || covered === end) continue;
      this.wideMapOf(slot).addSegments(covered, end, timeline, step, through);
      end = covered;
    }
    if (covered < end) segments.insert({ start: covered, end, accesses: alone });
    if (segments.size > this.sweepSize) this.sweep(timeline);
    return conflict;
  }

  /** Like `findConflict`, for a write that will be noted in another map. Drops the accesses that it replaces. */
  supersede(start: number, end: number, timeline: Timeline): Conflict | undefined {
    const { segments } = this;
    for (let segment = segments.seek(start); segment && segment.start < end;) {
      const access = firstUnordered(segment.accesses, timeline);
      if (access) return this.conflict(access, segment, start, end);
      segment = segment.start >= start && segment.end <= end ? segments.remove() : segments.next();
    }
    return this.supersedeWide(start, end, timeline);
  }

  /** Raises `ticks`, by slot, to the latest accesses in the range that `counts` accepts. */
  collect(range: Range, counts: (access: Access) => boolean, ticks: Map<number, number>): void {
    const { segments } = this;
    const { start, end } = range;
    for (let segment = segments.seek(start); segment && segment.start < end; segment = segments.next()) {
      for (let access: Access | undefined = segment.accesses; access; access = access.next) {
        if (counts(access)) ticks.set(access.slot, Math.max(access.tick, ticks.get(access.slot) ?? 0));
      }
    }
    this.wide?.forEach((map) => map.collect(range, counts, ticks));
  }

  private wideMapOf(slot: number): AccessMap {
    let map = (this.wide ??= new Map<number, AccessMap>()).get(slot);
    if (!map) this.wide.set(slot, (map = new AccessMap(this.holdsWrites)));
    return map;
  }

  private supersedeWide(start: number, end: number, timeline: Timeline): Conflict | undefined {
    return this.wide && this.searchWide((map) => map.supersede(start, end, timeline));
  }

  private searchWide(search: (map: AccessMap) => Conflict | undefined): Conflict | undefined {
    for (const [slot, map] of this.wide!) {
      const conflict = search(map);
      if (conflict) return conflict;
      if (map.segments.size === 0) this.wide!.delete(slot);
    }
    return undefined;
  }

  private conflict(access: Access, segment: Range, start: number, end: number): Conflict {
    const wasWrite = this.holdsWrites;
    return { start: Math.max(start, segment.start), end: Math.min(end, segment.end), access, wasWrite };
  }

  private sweep(timeline: Timeline): void {
    this.segments.retain((segment) => !allFinished(segment.accesses, timeline));
    this.sweepSize = Math.max(FIRST_SWEEP_SIZE, 2 * this.segments.size);
  }
}
