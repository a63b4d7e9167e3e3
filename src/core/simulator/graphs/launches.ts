import type { Fault } from "../findings.js";
import { raceFault, undefinedInput } from "../hazards.js";
import type { Span } from "../memory/blocks.js";
import type { Timeline } from "../ordering/timeline.js";
import type { Step } from "../step.js";
import { type Accesses, changeBytes, hasUndefinedBytes, noteAccesses, type Race, raceOf, type Work } from "../work.js";
import type { GraphNode } from "./capture.js";
import { callsTwin, feedsBack, type Footprint, footprintsOf, lastingWork, racesAmong } from "./summary.js";

export type ReportFault = (fault: Fault, step: Step) => void;

const stepAt = ({ op, line }: Step, launch: Step): Step => ({ op, line, launch });

function accessesOf(footprints: readonly Footprint[]): Accesses {
  const [reads, writes]: Span[][] = [[], []];
  for (const { accesses } of footprints) {
    for (const access of accesses.values()) {
      if (access.reads.length > 0) reads.push(access.reads[0]);
      else writes.push(access.writes[0]);
    }
  }
  return { reads, writes };
}

/**
 * Runs one graph. To all other work a launch is one op, so its nodes share one tick.
 *
 * A launch goes node by node only if it is the first, or may have a finding. Any other differs from the one before it
 * only in the memory that something else has touched since, so that is all that it checks. Its own accesses and bytes
 * are left as arrears on its memory, where the next launch may well replace them unseen.
 */
export class Launches {
  /** All that the graph touches, apart from its own memory. */
  readonly accesses: Accesses;
  readonly races: ReadonlyMap<GraphNode, Race>;
  private readonly lasting: readonly Work[];
  private readonly feedsBack: boolean;
  /** A twin is the caller's code, and must run when its launch does. */
  private readonly hasTwins: boolean;
  /** The memory that has no arrears, since something has looked at it after the latest launch. */
  private touched: Footprint[];
  private latest: { readonly timeline: Timeline; readonly step: Step } | undefined;
  /** The latest launch had no race and met no undefined byte. */
  private wasClean = false;
  /** Between `admit` and `complete` of a launch that goes node by node, those that race. */
  private racing: Set<GraphNode> | undefined;
  private launchesOwed = 0;
  private isCatchingUp = false;

  constructor(private readonly nodes: readonly GraphNode[]) {
    this.touched = footprintsOf(nodes);
    this.accesses = accessesOf(this.touched);
    this.races = racesAmong(nodes);
    this.lasting = lastingWork(nodes);
    this.feedsBack = feedsBack(this.lasting);
    this.hasTwins = nodes.some(callsTwin);
  }

  /** The part of `accesses` that the latest launch does not vouch for, and the reads among them that are inputs. */
  unchecked(): Accesses & { readonly inputs: readonly Span[] } {
    return { ...accessesOf(this.touched), inputs: this.touched.flatMap(({ inputs }) => inputs) };
  }

  /** The first half of a launch, at the timeline's present tick: its races. */
  admit(timeline: Timeline, step: Step, { reads, writes }: Accesses, report: ReportFault): void {
    if (this.latest) timeline.waitFor(this.latest.timeline);
    const isClean =
      this.wasClean &&
      !reads.some((span) => raceOf(span, timeline, false) || hasUndefinedBytes(span)) &&
      !writes.some((span) => raceOf(span, timeline, true));
    this.racing = isClean ? undefined : this.findRaces(timeline, step, report);
    this.latest = { timeline: timeline.now(), step };
    if (isClean) this.leaveArrears();
  }

  /** The second half: its undefined inputs, and the bytes that it leaves. */
  complete(report: ReportFault): void {
    const { racing } = this;
    if (!racing) {
      this.launchesOwed++;
      if (this.hasTwins) this.catchUp();
      return;
    }
    let isClean = racing.size === 0;
    let fault: Fault | undefined;
    for (const node of this.nodes) {
      const metUndefined = node.reads.some(hasUndefinedBytes);
      isClean &&= !metUndefined;
      if (metUndefined && !fault && !racing.has(node)) {
        const step = stepAt(node.step, this.latest!.step);
        if ((fault = undefinedInput(node, step))) report(fault, step);
      }
      changeBytes(node);
    }
    this.wasClean = isClean;
    if (isClean) this.leaveArrears();
  }

  private findRaces(timeline: Timeline, launch: Step, report: ReportFault): Set<GraphNode> {
    this.wasClean = false;
    const racing = new Set<GraphNode>();
    for (const node of this.nodes) {
      const step = stepAt(node.step, launch);
      const outside = noteAccesses(node, timeline, step);
      const race = outside ?? this.races.get(node);
      if (race && racing.add(node).size === 1) report(raceFault(race, step, outside ? "stream" : "branch"), step);
    }
    return racing;
  }

  private leaveArrears(): void {
    for (const footprint of this.touched.splice(0)) {
      footprint.physical.settle();
      footprint.physical.arrears = () => this.settle(footprint);
    }
  }

  private settle(footprint: Footprint): void {
    if (this.isCatchingUp) return;
    footprint.physical.arrears = undefined;
    this.touched.push(footprint);
    const { timeline, step } = this.latest!;
    for (const access of footprint.accesses.values()) noteAccesses(access, timeline, stepAt(access.step, step));
    this.catchUp();
  }

  private catchUp(): void {
    const passes = this.feedsBack ? this.launchesOwed : Math.min(this.launchesOwed, 1);
    this.launchesOwed = 0;
    this.isCatchingUp = true;
    try {
      for (let pass = 0; pass < passes; pass++) this.lasting.forEach(changeBytes);
    } finally {
      this.isCatchingUp = false;
    }
  }
}
