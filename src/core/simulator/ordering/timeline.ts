import { type ClockTree, merged, tickIn, treeOf } from "./clock-tree.js";

/** Most programs have fewer streams, and for them a plain array is fastest. */
const NEAR_SLOTS = 32;

/** One op's position: `slot` is the index of its timeline in vector clocks, and `tick` counts that timeline's ops. */
export interface Tick {
  readonly slot: number;
  readonly tick: number;
}

/** A point that can be waited for: a tick, and the ticks of other timelines, by slot, that come before it. */
export interface Moment extends Tick {
  readonly clock: readonly number[];
  /** The rest of the clock, from slot `NEAR_SLOTS` on. */
  readonly farClock: ClockTree | undefined;
}

/**
 * A sequence of ops with a vector clock: a stream, a branch of a graph, or the host.
 *
 * All that the host has waited for comes before whatever is queued next, on any stream. So it is kept once, in
 * `finished`, and never merged into the streams' clocks.
 */
export class Timeline implements Moment {
  tick = 0;
  clock: number[] = [];
  farClock: ClockTree | undefined = undefined;
  /** A `Moment` holds the same `clock` array, so the array must be copied before it changes. */
  private clockIsShared = false;

  constructor(
    readonly slot: number,
    private readonly finished: readonly number[],
  ) {}

  hasFinished(earlier: Tick): boolean {
    return earlier.tick <= this.finished[earlier.slot];
  }

  /** Whether this timeline's next op is ordered after `earlier`. */
  follows(earlier: Tick): boolean {
    const { slot, tick } = earlier;
    if (slot === this.slot || tick <= this.finished[slot]) return true;
    return tick <= (slot < this.clock.length ? this.clock[slot] : tickIn(this.farClock, slot));
  }

  /** A snapshot of this timeline, which its later ops do not change. */
  now(): Timeline {
    const copy = new Timeline(this.slot, this.finished);
    copy.tick = this.tick;
    copy.clock = this.clock;
    copy.farClock = this.farClock;
    this.clockIsShared = copy.clockIsShared = true;
    return copy;
  }

  waitFor(moment: Moment): void {
    const { clock } = moment;
    for (let slot = clock.length - 1; slot >= 0; slot--) this.raise(slot, clock[slot]);
    this.farClock = merged(this.farClock, moment.farClock);
    this.raise(moment.slot, moment.tick);
  }

  private raise(slot: number, tick: number): void {
    if (this.follows({ slot, tick })) return;
    if (slot >= NEAR_SLOTS) return void (this.farClock = merged(this.farClock, treeOf(slot, tick)));
    if (this.clockIsShared) this.clock = this.clock.slice();
    this.clockIsShared = false;
    while (this.clock.length <= slot) this.clock.push(0);
    this.clock[slot] = tick;
  }
}
