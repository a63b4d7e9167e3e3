import type { Step } from "../step.js";
import { AccessMap, type Conflict } from "./access-map.js";
import { ClearedRanges } from "./cleared-ranges.js";
import type { Range } from "./range-list.js";
import type { Timeline } from "./timeline.js";

const LONG_SCAN = 32;
const MOST_CLEARED = 16;

/** The reads, writes or atomics of one memory, with a cache for ops that check many of them and replace none. */
export class AccessLog extends AccessMap {
  /** The cache: one entry for each group of checking ops that is unordered with the other groups. */
  private cleared: ClearedRanges[] | undefined = undefined;

  note(start: number, end: number, timeline: Timeline, step: Step, through?: object): Conflict | undefined {
    if (this.cleared) for (const cleared of this.cleared) cleared.remove(start, end);
    return this.add(start, end, timeline, step, through);
  }

  /** Checks a stream's op, and remembers a long search for the next one. */
  check(start: number, end: number, timeline: Timeline): Conflict | undefined {
    let cleared = this.clearedFor(timeline);
    const conflict = this.findOutside(start, end, timeline, cleared);
    if (!cleared && this.lastScanLength <= LONG_SCAN) return conflict;

    const reader = { slot: timeline.slot, tick: timeline.tick };
    if (!cleared)
      this.cleared = [(cleared = new ClearedRanges(reader)), ...(this.cleared ?? [])].slice(0, MOST_CLEARED);
    cleared.reader = reader;
    const clearEnd = conflict?.start ?? end;
    // The conflict that was found need not be the one with the lowest offset.
    if (clearEnd === start || (conflict && this.findOutside(start, clearEnd, timeline, cleared))) return conflict;
    for (const gap of cleared.knowsWriters ? cleared.gapsIn(start, clearEnd) : []) {
      this.collect(gap, (access) => !timeline.hasFinished(access), cleared.writers);
    }
    cleared.add(start, clearEnd);
    return conflict;
  }

  /** Like `check`, but caches nothing. It serves the host, and questions about an access that has not been queued. */
  peek(start: number, end: number, timeline: Timeline): Conflict | undefined {
    return this.findOutside(start, end, timeline, this.clearedFor(timeline));
  }

  /** Raises `ticks` to the accesses that `timeline` does not follow. */
  collectPending(start: number, end: number, timeline: Timeline, ticks: Map<number, number>): void {
    const gaps: Range[] = this.clearedFor(timeline)?.gapsIn(start, end) ?? [{ start, end }];
    for (const gap of gaps) this.collect(gap, (access) => !timeline.follows(access), ticks);
  }

  /** The host needs no cache, since the accesses that it has waited for are dropped when a search meets them. */
  private clearedFor(timeline: Timeline): ClearedRanges | undefined {
    const { cleared } = this;
    if (!cleared || timeline.slot < 0) return undefined;
    return (
      cleared.find(({ reader }) => reader.slot === timeline.slot) ?? cleared.find((each) => each.areClearFor(timeline))
    );
  }

  private findOutside(start: number, end: number, timeline: Timeline, cleared?: ClearedRanges): Conflict | undefined {
    if (!cleared) return this.findConflict(start, end, timeline);
    for (const gap of cleared.gapsIn(start, end)) {
      const conflict = this.findConflict(gap.start, gap.end, timeline);
      if (conflict) return conflict;
    }
    return undefined;
  }
}
