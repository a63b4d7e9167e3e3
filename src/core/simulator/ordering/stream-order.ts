import { finishTree } from "./clock-tree.js";
import { AS_WORK, type LegacyWaits } from "./legacy-rule.js";
import { type Moment, type Tick, Timeline } from "./timeline.js";

/**
 * A stream's relation to its GPU's legacy stream. Blocking streams of the primary context are "tied" to it: they
 * synchronize with it implicitly. All others are "free".
 */
export type LegacyRole = "legacy" | "tied" | "free";

const MOST_RETIRED_TRIED = 64;

export class StreamTimeline extends Timeline {
  /** The tick of its last op that may have touched memory. */
  workTick = 0;
  /** It has had an op since the host last waited for everything. */
  isBusy = false;
  /** For a tied stream, the legacy stream's tick when it last waited for that. */
  legacyTick = 0;

  constructor(
    slot: number,
    finished: readonly number[],
    readonly role: LegacyRole,
    /** The stream's context. A legacy stream and its tied streams share one. */
    readonly context: object,
  ) {
    super(slot, finished);
  }
}

/** Is told of queued ops and of implicit waits, so that a timeline can draw them. */
export interface OrderListener {
  queued(timeline: StreamTimeline): void;
  /** The op that is about to be queued waits for this stream, by the rule of the legacy stream. */
  waitsByLegacyRule(earlier: StreamTimeline): void;
  hostWaitsFor(timeline: StreamTimeline): void;
}

/** What is ordered before what, among the host and the streams. It knows nothing of memory. */
export class StreamOrder {
  /** By slot, the last tick that the host has waited for. */
  private readonly finished: number[] = [];
  /** By slot, the latest stream that is busy. */
  private readonly busy = new Map<number, StreamTimeline>();
  /** By context: its legacy stream, and the tied streams with ops that the legacy stream has not waited for. */
  private readonly legacies = new Map<object, { timeline: StreamTimeline; tiedSince: Set<StreamTimeline> }>();
  private readonly retired: { lastWork: Tick; lastTick: number }[] = [];
  /** By slot and tick, what is to happen once the host has waited for it. */
  private readonly watchers = new Map<number, Map<number, (() => void)[]>>();
  readonly host = new Timeline(-1, this.finished);

  constructor(private readonly listener?: OrderListener) {}

  open(role: LegacyRole, context: object): StreamTimeline {
    // Reusing the slots of destroyed streams keeps clocks short. Ticks go on from where they were.
    const recent = this.retired.slice(-MOST_RETIRED_TRIED);
    const reusable = recent.findLastIndex(({ lastWork }) => this.host.hasFinished(lastWork));
    const [reused] = reusable < 0 ? [] : this.retired.splice(reusable - recent.length, 1);
    const timeline = new StreamTimeline(
      reused?.lastWork.slot ?? this.finished.push(0) - 1,
      this.finished,
      role,
      context,
    );
    timeline.tick = reused?.lastTick ?? 0;
    if (role === "legacy") this.legacies.set(context, { timeline, tiedSince: new Set() });
    return timeline;
  }

  close(timeline: StreamTimeline): void {
    const { slot, tick, workTick, role, context } = timeline;
    // Keep `tiedSince` bounded in a program that makes a blocking stream in each step and never uses the legacy stream.
    if (role === "tied" && !this.listener && this.host.hasFinished({ slot, tick }))
      this.legacies.get(context)!.tiedSince.delete(timeline);
    this.retired.push({ lastWork: { slot, tick: workTick }, lastTick: tick });
  }

  /** Starts the stream's next op. `isWork` is false for an op that only records or waits for an event. */
  advance(timeline: StreamTimeline, isWork = true, waits = AS_WORK): void {
    if (timeline.role !== "free") this.orderWithLegacy(timeline, waits);
    this.tick(timeline, isWork);
    this.listener?.queued(timeline);
  }

  /** Like `advance`, without the legacy stream's rule or the listener. The branches of a graph use it directly. */
  tick(timeline: StreamTimeline, isWork = true): void {
    timeline.tick++;
    if (isWork) timeline.workTick = timeline.tick;
    if (!timeline.isBusy) this.busy.set(timeline.slot, timeline);
    timeline.isBusy = true;
  }

  /**
   * The moment that an event recorded now would mark. On a tied stream the event waits for the legacy stream, although
   * the stream itself does not.
   */
  momentToRecord(timeline: StreamTimeline): Moment {
    const moment = timeline.now();
    const legacy = timeline.role === "tied" && this.legacies.get(timeline.context)!.timeline;
    if (legacy && legacy.isBusy && legacy.tick > timeline.legacyTick) {
      moment.waitFor(legacy);
      this.listener?.waitsByLegacyRule(legacy);
    }
    return moment;
  }

  hostWaitsFor({ slot, tick, clock, farClock }: Moment): void {
    for (let other = 0; other < clock.length; other++) this.finish(other, clock[other]);
    if (farClock) finishTree(farClock, (other, otherTick) => this.finish(other, otherTick));
    this.finish(slot, tick);
  }

  /** Like any action on the legacy stream, its sync waits for the tied streams too. The reverse does not hold. */
  hostWaitsForStream(timeline: StreamTimeline): void {
    this.hostWaitsFor(timeline);
    this.listener?.hostWaitsFor(timeline);
    if (timeline.role !== "legacy") return;
    const { tiedSince } = this.legacies.get(timeline.context)!;
    for (const tied of tiedSince) this.hostWaitsForStream(tied);
    // The host has waited for them, so only a listener still needs to hear that the legacy stream's next op does too.
    if (!this.listener) tiedSince.clear();
  }

  /** The timelines that the host may also wait for when it waits for this stream, or for one more op on it. */
  awaitedWith(timeline: StreamTimeline): Moment[] {
    if (timeline.role === "free") return [timeline];
    const { timeline: legacy, tiedSince } = this.legacies.get(timeline.context)!;
    return timeline === legacy ? [legacy, ...tiedSince] : [timeline, legacy];
  }

  /** What the host's timeline would be after waiting for these moments. The real one is not changed. */
  hostAfter(moments: readonly Moment[]): Timeline {
    const host = new Timeline(this.host.slot, this.finished);
    for (const moment of moments) host.waitFor(moment);
    return host;
  }

  hostWaitsForContext(context: object): void {
    for (const timeline of this.busy.values()) {
      if (timeline.context !== context) continue;
      this.hostWaitsFor(timeline);
      this.listener?.hostWaitsFor(timeline);
      timeline.isBusy = false;
      this.busy.delete(timeline.slot);
    }
  }

  hostWaitsForAll(): void {
    if (this.busy.size === 0) return;
    for (const timeline of this.busy.values()) {
      this.finish(timeline.slot, timeline.tick);
      timeline.isBusy = false;
    }
    this.busy.clear();
    for (const { tiedSince } of this.legacies.values()) if (tiedSince.size > 0) tiedSince.clear();
  }

  /** Calls `then` once the host has waited for all these ticks. None of them may be finished already. */
  whenFinished(ticks: readonly Tick[], then: () => void): void {
    let left = ticks.length;
    const countDown = (): void => void (--left === 0 && then());
    for (const { slot, tick } of ticks) {
      const byTick = this.watchers.get(slot) ?? new Map<number, (() => void)[]>();
      this.watchers.set(slot, byTick);
      if (!byTick.get(tick)?.push(countDown)) byTick.set(tick, [countDown]);
    }
  }

  private finish(slot: number, tick: number): void {
    const before = this.finished[slot];
    if (tick <= before) return;
    this.finished[slot] = tick;
    const byTick = this.watchers.size > 0 && this.watchers.get(slot);
    if (!byTick) return;
    // Each tick is passed once in a run, so this costs no more than its op did.
    for (let passed = before + 1; passed <= tick && byTick.size > 0; passed++) {
      byTick.get(passed)?.forEach((countDown) => countDown());
      byTick.delete(passed);
    }
    if (byTick.size === 0) this.watchers.delete(slot);
  }

  private orderWithLegacy(timeline: StreamTimeline, { forTied, forLegacy }: LegacyWaits): void {
    const { timeline: legacy, tiedSince } = this.legacies.get(timeline.context)!;
    if (timeline === legacy) {
      if (!forTied || tiedSince.size === 0) return;
      for (const tied of tiedSince) this.waitByLegacyRule(legacy, tied);
      tiedSince.clear();
      return;
    }
    tiedSince.add(timeline);
    if (!forLegacy || legacy.tick === timeline.legacyTick) return;
    if (legacy.isBusy) this.waitByLegacyRule(timeline, legacy);
    timeline.legacyTick = legacy.tick;
  }

  private waitByLegacyRule(later: StreamTimeline, earlier: StreamTimeline): void {
    later.waitFor(earlier);
    this.listener?.waitsByLegacyRule(earlier);
  }
}
