import { aliasFault } from "../aliases.js";
import type { EventHandle, RecordedEvent } from "../events.js";
import { graverFault, isWarning } from "../findings.js";
import { inputFault, raceFault } from "../hazards.js";
import type { StreamTimeline } from "../ordering/stream-order.js";
import type { Moment } from "../ordering/timeline.js";
import type { Stream } from "../handles.js";
import { launchedBy, type Step } from "../step.js";
import { pageableSourceFault } from "../uploads.js";
import { type Accesses, changeBytes, noteAccesses } from "../work.js";
import type { GraphNode } from "./capture.js";
import { eachKindOnce, type Launcher, type LaunchSite, type ReportFault } from "./launches.js";
import { accessesOf, footprintsOf } from "./summary.js";
import { chainsOf } from "./topology.js";

/**
 * Runs a graph whose nodes differ in their order with outside work, as they do around an external event. Each chain of
 * nodes has a timeline of its own, and every launch goes node by node.
 */
export class BranchedLaunches implements Launcher {
  readonly accesses: Accesses;
  private readonly inputs: Accesses["reads"];
  private readonly chainOf: ReadonlyMap<GraphNode, number>;
  private readonly chains: StreamTimeline[] = [];
  /** The launch in progress, set by `admit` for `complete`. */
  private running: { launch: Step; faulty: Set<GraphNode>; report: ReportFault } | undefined;

  constructor(
    private readonly nodes: readonly GraphNode[],
    private readonly site: LaunchSite,
  ) {
    const footprints = footprintsOf(nodes);
    this.accesses = accessesOf(footprints);
    this.inputs = footprints.flatMap(({ inputs }) => inputs);
    this.chainOf = chainsOf(nodes);
  }

  unchecked(): ReturnType<Launcher["unchecked"]> {
    return { ...this.accesses, inputs: this.inputs };
  }

  admit(stream: Stream, launch: Step): void {
    const { order, streamsBySlot, managedGate } = this.site;
    const { faulty, report } = (this.running = { launch, faulty: new Set(), report: eachKindOnce(this.site.report) });
    const moments = new Map<GraphNode, Moment>();
    const records = new Map<EventHandle, RecordedEvent>();
    for (const node of this.nodes) {
      const step = launchedBy(node.step, launch);
      const chain = (this.chains[this.chainOf.get(node)!] ??= order.open("free", stream.context));
      streamsBySlot[chain.slot] = stream;
      if (node.after.length === 0) chain.waitFor(stream.timeline);
      for (const earlier of node.after) chain.waitFor(moments.get(earlier)!);
      const event = node.external;
      const awaited = event && step.op.op === "wait" && !records.has(event) && event.latest.moment;
      if (awaited) chain.waitFor(awaited);
      order.tick(chain);
      const moment = chain.now();
      moments.set(node, moment);
      if (event && step.op.op === "record") records.set(event, { event, recorded: step, moment, captured: undefined });

      const early = pageableSourceFault(node, order.host, step);
      const race = noteAccesses(node, chain, step);
      const busy = managedGate?.pass(node, chain, step);
      const raced = race && raceFault(race, step, race.conflict.access.step.launch === launch ? "branch" : "stream");
      const fault = [raced, early, aliasFault(node, step), busy].reduce(graverFault, undefined);
      if (fault) report(fault, step);
      if (fault && !isWarning(fault)) faulty.add(node);
    }
    for (const chain of this.chains) stream.timeline.waitFor(chain);
    for (const [event, record] of records) event.latest = record;
  }

  complete(): void {
    const { launch, faulty, report } = this.running!;
    for (const node of this.nodes) {
      const step = launchedBy(node.step, launch);
      const fault = !faulty.has(node) && inputFault(node, step);
      if (fault) report(fault, step);
      changeBytes(node, step);
    }
  }

  close(): void {
    for (const chain of this.chains) this.site.order.close(chain);
  }
}
