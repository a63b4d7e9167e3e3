// A GPU may take any time, so a wait may end as late as it likes. Code that forgot its `await` then runs first, and its
// race is found. This only picks one of the orders that a GPU could give, so it raises no false alarm.
import type { RecordedEvent } from "../../core/simulator/index.js";
import { entryOf } from "../../core/support/index.js";
import { MOST_SLEEPS } from "./flows.js";
import { OtherWork } from "./other-work.js";
import { type Ordered, WaitOrder } from "./wait-order.js";

/**
 * The most steps of other work that a wait lets go first, weighted by `COST`. Steps are counted, not time, so that a
 * busy machine gets the same findings.
 */
const PATIENCE = 256;
const COST = { timers: PATIENCE / MOST_SLEEPS, immediate: 4, request: 1 };

interface Wait extends Ordered<Wait> {
  readonly owner: HeldWaits;
  /** Settles when a real GPU is done. Others wait behind it, so that the order does not depend on the GPU's speed. */
  readonly fired: Promise<unknown>;
  /** The value of `spent` at which its patience ends. */
  readonly deadline: number;
  release(): void;
}

const otherWork = /* @__PURE__ */ new OtherWork();
const order = /* @__PURE__ */ new WaitOrder<Wait>();
let spent = 0;
let isRunning = false;
let hasNewWait = false;

// Tests may replace the global timers and those of Node's modules with fakes. So this file keeps the original
// `setTimeout`, and calls Node's scheduler through its prototype, which fake timers leave alone.
const { setTimeout: firstSetTimeout } = globalThis;
function schedule(method: "wait" | "yield"): Promise<void> {
  if (!otherWork.flows) return new Promise((resume) => firstSetTimeout(resume, 1));
  const { scheduler } = process.getBuiltinModule("node:timers/promises");
  return (Object.getPrototypeOf(scheduler) as typeof scheduler)[method].call(scheduler, 1);
}
const pause = (): Promise<void> => schedule("wait");
export const nextTurn = (): Promise<void> => schedule("yield");

/** Lets the program's other work advance by one step, and returns whether there was any. */
async function giveWay({ longestTimer, firstTimer }: HeldWaits, asksForActivity: boolean): Promise<boolean> {
  const activity = asksForActivity ? otherWork.activity() : undefined;
  const timersPending = activity === "request" ? undefined : otherWork.takeTimers(longestTimer, firstTimer);
  if (!activity && !timersPending) return false;
  spent += timersPending ? COST.timers : COST[activity!];
  if (activity === "request") await pause();
  // The loop is bounded, since a timer that keeps being refreshed may never fire.
  for (let paused = 0; paused <= longestTimer && timersPending?.(); paused++) await pause();
  return true;
}

/** Ends one wait per turn of the event loop, so the code after it runs before the next wait orders any more work. */
async function releaseAll(): Promise<void> {
  isRunning = true;
  let isQuiet = false;
  do {
    // Where timers cannot be seen, an extra pause lets short ones fire first, even those set just after the wait.
    if (!otherWork.flows && hasNewWait) await pause();
    const isNew = hasNewWait;
    hasNewWait = false;
    await nextTurn();
    const wait = order.next()!;
    // Asking Node for its activity costs time per timer and socket, so a long run of old waits asks only once.
    const asksForActivity: boolean = !isQuiet || isNew || hasNewWait || order.isShort;
    isQuiet = spent >= wait.deadline || !(await giveWay(wait.owner, asksForActivity));
    if (!isQuiet) continue;
    if (spent >= wait.deadline) otherWork.forgetRequests();
    await wait.fired;
    order.end(wait);
    wait.release();
  } while (order.next());
  isRunning = false;
}

/** Delays the promises of one Device's waits, such as those of `whenDone`. */
export class HeldWaits {
  readonly firstTimer: number;
  private readonly lanes = new Map<string, Wait[]>();

  constructor(readonly longestTimer: number) {
    this.firstTimer = otherWork.open(longestTimer);
    this.before();
  }

  /** A flow that calls the Device is not idle, so its sleep count starts again. */
  before(): void {
    otherWork.flows?.noteCall();
  }

  after(): void {}

  /**
   * Settles as `done` does, but only once the wait is released. By default, `isFollowed` asks about the async function
   * that is awaiting now.
   */
  hold(
    stream: string,
    record: RecordedEvent | undefined,
    done: Promise<unknown>,
    isFollowed = otherWork.flows?.followedTest() ?? (() => true),
  ): Promise<unknown> {
    const lane = entryOf(this.lanes, stream, () => []);
    const [line, deadline, fired] = [record?.recorded.line ?? 0, spent + PATIENCE, done.catch(() => undefined)];
    hasNewWait = true;
    const released = new Promise<void>((resolve) => {
      const release = (): void => (lane.length === 0 && this.lanes.delete(stream), resolve());
      order.add({ owner: this, lane, line, deadline, fired, isFollowed, isOver: false, release });
    });
    if (!isRunning) void releaseAll();
    return released.then(() => done);
  }

  close(): void {
    otherWork.close();
  }
}
