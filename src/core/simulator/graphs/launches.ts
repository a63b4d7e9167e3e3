import type { Op } from "../../plan/op-table.js";
import type { AnyFault } from "../findings.js";
import type { Stream } from "../handles.js";
import { inputFault, isBadInput, raceFault } from "../hazards.js";
import type { ManagedGate } from "../managed-gate.js";
import type { Span } from "../memory/blocks.js";
import { overwriteOf } from "../memory/placed-blocks.js";
import type { StreamOrder } from "../ordering/stream-order.js";
import type { Timeline } from "../ordering/timeline.js";
import { launchedBy, type Step } from "../step.js";
import {
  type Accesses,
  changeBytes,
  graverRace,
  isPossible,
  noteAccesses,
  type Race,
  raceOf,
  type Work,
} from "../work.js";
import type { GraphNode } from "./capture.js";
import { accessesOf, callsTwin, feedsBack, type Footprint, footprintsOf, lastingWork, racesAmong } from "./summary.js";

export type ReportFault = (fault: AnyFault, step: Step) => void;

/** What a launch needs of the simulator's state. */
export interface LaunchSite {
  readonly order: StreamOrder;
  readonly streamsBySlot: Stream[];
  readonly managedGate: ManagedGate | undefined;
  readonly report: ReportFault;
}

/** A way to run one graph's nodes. */
export interface Launcher {
  /** All that the graph touches, apart from memory that it both allocates and frees. */
  readonly accesses: Accesses;
  /** The accesses that must be checked again since the latest launch, and the reads among them that are inputs. */
  unchecked(): Accesses & { readonly inputs: readonly Span[] };
  /** The first half of a launch: checks for races, at the stream's present tick. */
  admit(stream: Stream, step: Step, unchecked: Accesses): void;
  /** The second half: checks for bad inputs, and stores the bytes that the graph writes. */
  complete(): void;
  close(): void;
}

export function eachKindOnce(report: ReportFault): ReportFault {
  const seen = new Set<string>();
  return (fault, step) => void (seen.size < seen.add(fault.kind).size && report(fault, step));
}

function someExposedRead(footprints: readonly Footprint[], test: (span: Span) => unknown): boolean {
  for (const { exposed } of footprints) for (const span of exposed.values()) if (test(span)) return true;
  return false;
}

/**
 * Runs one graph. To all other work a launch is one op, so its nodes share one tick.
 *
 * A launch goes node by node only if it is the first, or may have a finding. Any other launch checks only the memory
 * that something else has touched since the previous one. Noting its accesses and storing its bytes is deferred: that
 * work is left as `Physical.arrears`, and is done only if something looks at the memory before the next launch.
 */
export class Launches implements Launcher {
  readonly accesses: Accesses;
  readonly races: ReadonlyMap<GraphNode, Race>;
  /** The first of `races` that rests on a guess. It does not make a launch unclean, but every launch warns of it. */
  private readonly doubt: [GraphNode, Race] | undefined;
  private readonly lasting: readonly Work[];
  private readonly feedsBack: boolean;
  /** A twin is the caller's code, and must run when its launch does. A later node may read what it left undefined. */
  private readonly hasTwins: boolean;
  /** The footprints with no arrears, because something has looked at their memory since the latest launch. */
  private touched: Footprint[];
  private latest: { readonly timeline: Timeline; readonly step: Step } | undefined;
  /** The latest launch had no race and met no bad input, and left none for the next. */
  private wasClean = false;
  /** The nodes that race. Set by `admit` for `complete`, and only if the launch goes node by node. */
  private racing: Set<GraphNode> | undefined;
  /** The latest launch possibly raced with outside work. The next may too, even if nothing is touched in between. */
  private mayRace = false;
  private launchesOwed = 0;
  private isCatchingUp = false;

  constructor(
    private readonly nodes: readonly GraphNode[],
    private readonly site: LaunchSite,
  ) {
    this.touched = footprintsOf(nodes);
    this.accesses = accessesOf(this.touched);
    this.races = racesAmong(nodes);
    this.doubt = [...this.races].find(([, race]) => isPossible(race));
    this.lasting = lastingWork(nodes);
    this.feedsBack = feedsBack(this.lasting);
    this.hasTwins = nodes.some(callsTwin);
  }

  unchecked(): ReturnType<Launcher["unchecked"]> {
    const { reads, writes } = accessesOf(this.touched);
    const inputs: Span[] = [];
    for (const footprint of this.touched) for (const span of footprint.inputs) inputs.push(span);
    return { reads, writes, inputs };
  }

  admit({ timeline }: Stream, step: Step, { reads, writes }: Accesses): void {
    const isClean =
      this.wasClean &&
      !(step.op as Op<"launch">).unwritten &&
      (!this.latest || timeline.follows(this.latest.timeline)) &&
      !reads.some((span) => raceOf(span, timeline, false)) &&
      !writes.some((span) => raceOf(span, timeline, true)) &&
      !someExposedRead(this.touched, isBadInput);
    this.racing = isClean ? undefined : this.findRaces(timeline, step);
    this.latest = { timeline: timeline.now(), step };
    if (!isClean) return;
    this.leaveArrears();
    if (!this.doubt) return;
    const doubted = launchedBy(this.doubt[0].step, step);
    this.site.report(raceFault(this.doubt[1], doubted, "branch"), doubted);
  }

  complete(): void {
    const { racing } = this;
    if (!racing) {
      if (this.hasTwins) this.withoutSettling(() => (this.wasClean = this.runNodes(undefined)));
      else this.launchesOwed++;
      return;
    }
    const isClean = this.runNodes(racing) && racing.size === 0 && !this.mayRace;
    this.wasClean = isClean && !someExposedRead(this.touched, overwriteOf);
    if (this.wasClean) this.leaveArrears();
  }

  /** Nothing to release: any arrears are still settled when something looks at the memory. */
  close(): void {}

  /** Stores each node's output, and returns whether every input was good. */
  private runNodes(racing: Set<GraphNode> | undefined): boolean {
    let report: ReportFault | undefined;
    for (const node of this.nodes) {
      const step = launchedBy(node.step, this.latest!.step);
      if (node.reads.some(isBadInput)) {
        report ??= eachKindOnce(this.site.report);
        const fault = !racing?.has(node) && inputFault(node, step);
        if (fault) report(fault, step);
      }
      changeBytes(node, step);
    }
    return !report;
  }

  private findRaces(timeline: Timeline, launch: Step): Set<GraphNode> {
    this.wasClean = this.mayRace = false;
    const racing = new Set<GraphNode>();
    let hasWarned = false;
    for (const node of this.nodes) {
      const step = launchedBy(node.step, launch);
      const outside = noteAccesses(node, timeline, step);
      const race = graverRace(outside, this.races.get(node));
      if (!race) continue;
      const isFirst = isPossible(race) ? !hasWarned : racing.add(node).size === 1;
      if (isFirst) this.site.report(raceFault(race, step, race === outside ? "stream" : "branch"), step);
      hasWarned ||= isPossible(race);
      this.mayRace ||= outside !== undefined;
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
    for (const access of footprint.accesses.values()) noteAccesses(access, timeline, launchedBy(access.step, step));
    this.catchUp();
  }

  private catchUp(): void {
    const passes = this.feedsBack ? this.launchesOwed : Math.min(this.launchesOwed, 1);
    this.launchesOwed = 0;
    this.withoutSettling(() => {
      for (let pass = 0; pass < passes; pass++)
        for (const work of this.lasting) changeBytes(work, launchedBy(work.step, this.latest!.step));
    });
  }

  private withoutSettling(change: () => void): void {
    this.isCatchingUp = true;
    try {
      change();
    } finally {
      this.isCatchingUp = false;
    }
  }
}
