// Instantiated graphs. What a kernel touches is known only from a launch, and may change from one to the next. So the
// plan's graph is built at the first launch, and again whenever a launch differs.
import { entryOf, quote } from "../../../core/support/index.js";
import type { Entry } from "../../log/reader.js";
import type { Owner } from "../memory/address-map.js";
import type { Stream } from "../order/contexts.js";
import type { StreamEvent } from "../order/events.js";
import type { Parts } from "../parts.js";
import { reportMissteps } from "../work/work.js";
import { addGraph, applyMemoryNode, isSameRun, laneOf, type Run, worksOf } from "./draft.js";
import { type Content, type GraphNode, type Listing, nodesByHandle, takeContents, Unfolded } from "./listing.js";

const NODE_TYPES: Readonly<Record<number, string>> = {
  8: "an external semaphore",
  9: "an external semaphore",
  12: "stream memory operations",
  13: "a condition",
};
const UPDATE_FAILED = 910;

/** What the plan's graph was built from. */
interface Built {
  readonly run: Run;
  readonly isGuess: boolean;
  readonly eventMoves: number;
  /** The buffers that it names, but for those that it allocates. */
  readonly owners: readonly Owner[];
}

export class GraphInstance {
  private readonly name: string;
  private byHandle: Map<number, GraphNode> | undefined;
  private unfolded: Unfolded | undefined;
  private built: Built | undefined;
  private isInPlan = false;
  private lastLaunch: { readonly event: StreamEvent; readonly stream: Stream } | undefined;
  /** By the index of a callback's node, the event that follows it. */
  private readonly marks = new Map<number, StreamEvent>();
  /** The site of an update that failed, until the next change or launch. */
  private failedUpdate: { readonly site: string | undefined } | undefined;
  /** The graph has been reported as stale, so further findings about its addresses would only repeat that. */
  private wasStale = false;

  constructor(
    private readonly parts: Parts,
    private readonly listing: Listing,
  ) {
    this.name = parts.plan.newName("graph");
  }

  /** The nodes keep their handles. */
  update(given: Listing): void {
    takeContents(this.listing, given);
    this.noteChange();
    this.wasStale = false;
  }

  changeNode(handle: number, change: { readonly content?: Content | Listing; readonly isEnabled?: boolean }): void {
    const node = (this.byHandle ??= nodesByHandle(this.listing)).get(handle);
    if (node) Object.assign(node, change);
    if (change.content && "nodes" in change.content) this.byHandle = undefined;
    this.noteChange();
  }

  launch(entry: Entry, stream: Stream): void {
    const { streams, events, doubts, host, footprints, failures } = this.parts;
    const graph = (this.unfolded ??= new Unfolded(this.listing));
    const runs = graph.withAction("callback").map(([index, { entry }]) => [index, host.nextRun(entry.fields.id, true)]);
    const callbacks = new Map(runs.map(([index, run]) => [index, footprints.ofCallback(run)]));
    const run = { entry, footprint: footprints.ofLaunch(entry.fields.footprint), callbacks, stream };
    if (entry.fields.footprint && !run.footprint) failures.noteUnfinished(this.name);
    this.parts.counts.graphLaunches++;
    this.reportFailedUpdate();
    // The driver puts a graph's launches in order, whatever their streams.
    if (this.lastLaunch && this.lastLaunch.stream !== stream) events.wait(stream, this.lastLaunch.event);
    this.noteUnseenOrder(graph, stream);

    this.addLaunch(graph, run);
    for (const [, content] of graph.memoryNodes) applyMemoryNode(this.parts, content);
    for (const [, { event }] of graph.withAction("record")) doubts.replace(event!, stream);
    this.lastLaunch = { stream, event: events.record(stream, this.lastLaunch?.event) };
    for (const [index, callbackRun] of runs) {
      doubts.replace(this.marks.get(index)!, stream);
      host.noteQueued(callbackRun, streams.snapshot(this.marks.get(index)!));
    }
  }

  /** Handles a failed call on this graph, if the cause is known. Gives whether it was. */
  explainFailure({ action, fields }: Entry): boolean {
    const { plan } = this.parts;
    // Programs try an update, and instantiate anew if it fails.
    if (action === "update" && fields.status === UPDATE_FAILED) {
      this.failedUpdate = { site: plan.site };
      return true;
    }
    const live = action === "launch" && [...(this.unfolded?.allocations ?? [])].find(({ isDormant }) => !isDormant);
    if (!live) return false;
    plan.say({
      kind: "unfreed-graph-memory",
      name: "cuGraphLaunch",
      message: `the launch of ${quote(this.name)} failed, since ${quote(live.name)} is still live from its last one`,
      fix: "Free it between the launches, or instantiate the graph with cudaGraphInstantiateFlagAutoFreeOnLaunch.",
      about: [live.name],
    });
    return true;
  }

  destroy(): void {
    const { plan, events, transfers } = this.parts;
    if (this.isInPlan) plan.add({ op: "destroy", graph: this.name });
    if (this.lastLaunch) events.end(this.lastLaunch.event);
    for (const mark of this.marks.values()) events.end(mark);
    for (const [index] of this.unfolded?.withAction("copy") ?? []) transfers.endLane(laneOf(this.name, index));
  }

  private noteChange(): void {
    this.unfolded = this.built = this.failedUpdate = undefined;
  }

  private reportFailedUpdate(): void {
    if (!this.failedUpdate) return;
    this.parts.plan.say({
      kind: "update-mismatch",
      name: "cuGraphExecUpdate",
      message: `the driver refused to update ${quote(this.name)}, which was then launched as it had been`,
      fix: "Check the update's result, and if it failed, instantiate the new graph.",
      site: this.failedUpdate.site,
    });
    this.failedUpdate = undefined;
  }

  private noteUnseenOrder(graph: Unfolded, stream: Stream): void {
    const { plan, doubts } = this.parts;
    if (graph.withAction("wait").some(([, { event }]) => doubts.has(event!))) doubts.add(stream);
    for (const [, { entry }] of graph.withAction("other-node")) {
      doubts.add(stream);
      plan.sayOnce({
        kind: "unmodelled-call",
        name: "cuGraphLaunch",
        message: `a graph has a node with ${NODE_TYPES[entry.fields.type] ?? "an unknown type"}, whose work and order are not seen`,
        fix: "The graph's races are only warnings, and those of that node are missed.",
      });
    }
  }

  private addLaunch(graph: Unfolded, run: Run): void {
    const { plan, doubts } = this.parts;
    const isGuess = doubts.has(run.stream);
    const launches = (): boolean => plan.add({ op: "launch", graph: this.name, stream: run.stream.name });
    if (!this.isBuiltFor(run, isGuess)) {
      // torch.compile replays a graph only if its inputs have the old addresses, and they may be new tensors.
      if (run.entry.fields.isCompiled) graph.dropGoneOwners();
      this.build(graph, run, isGuess);
    }
    if (launches()) return;
    // The simulator has reported the graph as stale. It did run, though, over whatever has those addresses now.
    this.wasStale = true;
    if (graph.dropGoneOwners()) {
      this.build(graph, run, isGuess);
      if (launches()) return;
    }
    this.build(graph, run, true);
    launches();
  }

  private isBuiltFor(run: Run, isGuess: boolean): boolean {
    const { built } = this;
    if (built?.isGuess !== isGuess || built.eventMoves !== this.parts.events.moves) return false;
    return isSameRun(built.run, run) && !built.owners.some((owner) => owner.isGone || owner.isDormant);
  }

  private build({ nodes, allocations }: Unfolded, run: Run, isGuess: boolean): void {
    const { plan, events, memory } = this.parts;
    const { stream } = run;
    // Placing an allocation forgets the freed buffers at its addresses, which must happen before a node names one.
    for (const owner of allocations) memory.place(owner);
    const works = worksOf(this.parts, this.name, nodes, run);
    const missed = works.flatMap((work) => [...(work?.touches?.missteps?.keys() ?? [])]);
    works.forEach((work, at) => work && !this.wasStale && reportMissteps(plan, work, stream, nodes[at].content!.site));
    const marks = new Map<number, StreamEvent>();
    for (const index of run.callbacks.keys()) {
      marks.set(
        index,
        entryOf(this.marks, index, () => events.create()),
      );
      events.prepareRecord(marks.get(index)!, stream.context);
    }

    if (this.isInPlan) plan.add({ op: "destroy", graph: this.name });
    this.isInPlan = true;
    const named = addGraph(this.parts, { graph: this.name, nodes, works, stream, isGuess, marks });
    const owners = [...named].filter((owner) => !owner.isGone && !allocations.has(owner));
    // If this launch used a graph's memory while it was not allocated, the next may find it allocated. So build again.
    const lasts = !missed.some((owner) => owner.kind === "graph");
    this.built = lasts ? { run, isGuess, eventMoves: events.moves, owners } : undefined;
  }
}
