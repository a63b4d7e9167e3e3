import type { Step } from "../step.js";
import { AccessLog } from "./access-log.js";
import type { Access, Conflict } from "./access-map.js";
import type { Tick, Timeline } from "./timeline.js";

/**
 * The accesses to one piece of physical memory that a later op could race with.
 * The host's own accesses are never kept: all that is queued after them is ordered after them.
 */
export class History {
  private readonly writes = new AccessLog(true);
  private reads: AccessLog | undefined = undefined;
  private atomics: AccessLog | undefined = undefined;
  /** The accesses that are only guessed. They are kept apart, so that none takes the place of a certain one. */
  guesses: History | undefined = undefined;

  /** Checks a stream's read for a conflict, and notes it. `atomic` and `write` do the same for their accesses. */
  read(start: number, end: number, timeline: Timeline, step: Step, through?: object): Conflict | undefined {
    (this.reads ??= new AccessLog(false)).note(start, end, timeline, step, through);
    return this.writes.check(start, end, timeline) ?? this.atomics?.check(start, end, timeline);
  }

  atomic(start: number, end: number, timeline: Timeline, step: Step, through?: object): Conflict | undefined {
    (this.atomics ??= new AccessLog(true)).note(start, end, timeline, step, through);
    return this.writes.check(start, end, timeline) ?? this.reads?.check(start, end, timeline);
  }

  write(start: number, end: number, timeline: Timeline, step: Step, through?: object): Conflict | undefined {
    const withRead = this.reads?.supersede(start, end, timeline);
    const withAtomic = this.atomics?.supersede(start, end, timeline);
    return this.writes.note(start, end, timeline, step, through) ?? withRead ?? withAtomic;
  }

  /** Checks a stream's access without noting it, for an access that is noted in another history. */
  checkStream(start: number, end: number, timeline: Timeline, isWrite: boolean): Conflict | undefined {
    return (
      this.writes.check(start, end, timeline) ??
      (isWrite ? this.reads?.check(start, end, timeline) : undefined) ??
      this.atomics?.check(start, end, timeline)
    );
  }

  /** Checks an access without noting or caching anything. It serves the host, and a stream's access not yet queued. */
  checkHost(start: number, end: number, timeline: Timeline, isWrite: boolean): Conflict | undefined {
    return (
      this.writes.peek(start, end, timeline) ??
      (isWrite ? this.reads?.peek(start, end, timeline) : undefined) ??
      this.atomics?.peek(start, end, timeline)
    );
  }

  /** Like `checkHost`, for an atomic access. */
  checkAtomic(start: number, end: number, timeline: Timeline): Conflict | undefined {
    return this.writes.peek(start, end, timeline) ?? this.reads?.peek(start, end, timeline);
  }

  /** One of the latest writes to these bytes that `timeline` does not follow, and whose op `matches`. */
  findWriter(start: number, end: number, timeline: Timeline, matches: (step: Step) => boolean): Conflict | undefined {
    if (!this.checkHost(start, end, timeline, false)) return undefined;
    let access: Access | undefined;
    const keep = (each: Access): boolean => !timeline.follows(each) && matches(each.step) && Boolean((access ??= each));
    for (const log of [this.writes, this.atomics]) log?.collect({ start, end }, keep, new Map());
    return access && { start, end, access, wasWrite: true };
  }

  /** What `timeline` would have to wait for before such an access: one tick for each stream. */
  pending(start: number, end: number, timeline: Timeline, isWrite: boolean, isAtomic = false): Tick[] {
    if (!this.checkHost(start, end, timeline, isWrite)) return [];
    const ticks = new Map<number, number>();
    for (const log of [this.writes, isWrite ? this.reads : undefined, isAtomic ? undefined : this.atomics])
      log?.collectPending(start, end, timeline, ticks);
    return Array.from(ticks, ([slot, tick]) => ({ slot, tick }));
  }
}
