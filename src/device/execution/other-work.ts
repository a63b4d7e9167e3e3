// Tracks a Node program's pending timers and I/O, which a held wait lets go first. Other runtimes hide them.
import { type Flows, type NodeTimer, watchFlows } from "./flows.js";

/**
 * A timer that no promise waits for is more often a time limit than a sleep, so it goes first only if it is at most
 * this share of `holdWaits`.
 */
const BARE_TIMER_SHARE = 1 / 8;
const LEAST_SWEPT = 64;

interface Entry {
  readonly timer: NodeTimer;
  readonly serial: number;
  isAwaited(): boolean;
}

const isPending = ({ timer }: Entry): boolean => !timer._destroyed && timer.hasRef();

/** Watches the whole thread, while any Device that holds its waits is open. */
export class OtherWork {
  /** Undefined where timers cannot be seen. */
  flows: Flows | undefined;
  private users = 0;
  private longestTimer = 0;
  private timers: Entry[] = [];
  private timersSeen = 0;
  private sweepAt = LEAST_SWEPT;

  /**
   * Starts watching for one more Device, and returns the serial number of the next timer. That Device ignores earlier
   * timers, such as a test runner's.
   */
  open(longestTimer: number): number {
    this.flows ??= watchFlows((timer, isAwaited) => this.noteTimer(timer, isAwaited));
    this.longestTimer = Math.max(this.longestTimer, longestTimer);
    if (this.users++ === 0) this.flows?.start();
    return this.timersSeen;
  }

  close(): void {
    if (--this.users > 0) return;
    this.flows?.stop();
    [this.timers, this.longestTimer] = [[], 0];
  }

  /**
   * Takes the pending timers of up to `milliseconds` that were set since the last call. Returns a function that says
   * whether any of them is still pending, or undefined if there are none.
   */
  takeTimers(milliseconds: number, firstSerial: number): (() => boolean) | undefined {
    const isWanted = ({ timer, serial, isAwaited }: Entry): boolean =>
      serial >= firstSerial && timer._idleTimeout <= milliseconds * (isAwaited() ? 1 : BARE_TIMER_SHARE);
    const taken = this.timers.splice(0).filter((entry) => isPending(entry) && isWanted(entry));
    return taken.length === 0 ? undefined : () => taken.some(isPending);
  }

  /** A request is a file operation, a look-up of a name, or the like. */
  activity(): "immediate" | "request" | undefined {
    if (this.flows?.fileRequests.size) return "request";
    const active = this.flows ? process.getActiveResourcesInfo() : [];
    if (active.some((type) => type.includes("Req"))) return "request";
    return active.includes("Immediate") ? "immediate" : undefined;
  }

  /** A file request that outlasted a whole wait may never call back, and must not delay the next wait as well. */
  forgetRequests(): void {
    this.flows?.fileRequests.clear();
  }

  private noteTimer(timer: NodeTimer, isAwaited: () => boolean): void {
    if (timer._idleTimeout > this.longestTimer) return;
    if (this.timers.length >= this.sweepAt) {
      this.timers = this.timers.filter(isPending);
      this.sweepAt = Math.max(LEAST_SWEPT, 2 * this.timers.length);
    }
    this.timers.push({ timer, serial: this.timersSeen++, isAwaited });
  }
}
