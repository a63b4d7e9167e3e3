import type { Stamp } from "../../registry/registry.js";
import { aliasFault } from "../aliases.js";
import type { EventHandle, RecordedEvent } from "../events.js";
import type { Context, SimulatedGpu, Stream } from "../handles.js";
import type { AddressBook } from "../memory/address-book.js";
import { type Block, GraphBlock } from "../memory/blocks.js";
import { keeperOf } from "../memory/placed-blocks.js";
import type { Moment } from "../ordering/timeline.js";
import type { Step } from "../step.js";
import { isPageableUpload } from "../uploads.js";
import { type Accesses, isSparseTwin } from "../work.js";
import { BranchedLaunches } from "./branched-launches.js";
import type { Capture, GraphNode } from "./capture.js";
import { type Launcher, Launches, type LaunchSite } from "./launches.js";
import { sortOf } from "./topology.js";

/** Whether the node can race in a way that the graph's summary (see summary.ts) would not show. */
const escapesSummary = (node: GraphNode): boolean =>
  isPageableUpload(node) || aliasFault(node, node.step) !== undefined;

/** What a capture has recorded. */
export class GraphBody {
  readonly nodes: readonly GraphNode[];
  /** What the graph uses, with the first op to use each: outside `blocks`, other graphs' memory, and `events`. */
  readonly blocks = new Map<Block, Step>();
  readonly borrowed = new Map<GraphBlock, Step>();
  readonly events = new Map<EventHandle, Step>();
  /** The blocks, and the memory of other graphs, that its guesses name. */
  readonly guessedBlocks = new Map<Block, Step>();
  /** The events for which the graph waits on a record from outside, as opposed to one of its own record nodes. */
  readonly awaitedEvents = new Set<EventHandle>();
  /** Its own memory that is live after a launch, and the memory of other graphs that is then freed. */
  readonly outputs: readonly GraphBlock[];
  readonly frees: ReadonlyMap<GraphBlock, Step>;
  /** The most that its own `async` memory takes of each GPU at once. */
  readonly peakLocalBytes: ReadonlyMap<SimulatedGpu, number>;
  readonly hasWork: boolean;
  readonly hasMemoryNodes: boolean;
  readonly hasRecordedTwins: boolean;
  readonly touchesVirtualMemory: boolean;
  /** Undefined if a block was freed before the capture ended. */
  private readonly stamp: Stamp | undefined;

  constructor({ nodes, liveLocals, frees, peakLocalBytes }: Capture, addresses: AddressBook) {
    this.nodes = nodes;
    this.outputs = [...liveLocals];
    this.frees = frees;
    this.peakLocalBytes = peakLocalBytes;
    const recorded = new Set<EventHandle>();
    for (const { step, reads, writes, external } of nodes) {
      if (external && step.op.op === "record") recorded.add(external);
      else if (external && !recorded.has(external)) this.awaitedEvents.add(external);
      if (external && !this.events.has(external)) this.events.set(external, step);
      for (const span of [...reads, ...writes]) {
        const block = keeperOf(span.block);
        if (block instanceof GraphBlock && block.phase === "recorded") continue;
        const uses: Map<Block, Step> = span.isGuess
          ? this.guessedBlocks
          : block instanceof GraphBlock
            ? this.borrowed
            : this.blocks;
        if (!uses.has(block)) uses.set(block, step);
      }
    }
    const sorts = new Set(nodes.map(sortOf));
    this.hasMemoryNodes = nodes.some(({ step: { op } }) => op.op === "alloc" || op.op === "free");
    this.hasRecordedTwins = nodes.some(({ output }) => isSparseTwin(output) && output.isRecorded);
    this.hasWork = ["kernel", "fill", "copy", "callback", "record", "wait"].some((sort) => sorts.has(sort));
    this.touchesVirtualMemory = [...this.blocks.keys(), ...this.guessedBlocks.keys()].some(
      ({ memory }) => memory.space,
    );
    this.stamp = this.firstFreed() ? undefined : addresses.stamp(this.blocks.keys());
  }

  isCurrent(): boolean {
    return this.stamp?.isCurrent() ?? false;
  }

  /** Clears the history of memory that the graph both allocates and frees, since each launch gets it afresh. */
  forgetScratch(): void {
    for (const { step, writes } of this.nodes) {
      if (step.op.op === "free" && !this.frees.has(writes[0].block as GraphBlock)) writes[0].memory.physical.forget();
    }
  }

  firstFreed(): Block | undefined {
    for (const block of this.blocks.keys()) if (block.freed) return block;
    return undefined;
  }
}

/** An executable graph. An `update` replaces its body. */
export class Graph {
  /** The end of its latest launch. */
  private lastLaunch: Moment | undefined = undefined;
  /** The records that its latest launch waited for. */
  awaited: readonly RecordedEvent[] = [];
  /** The `State.reachVersion` at which the graph was last checked to have access to all its memory. */
  checkedVersion = -1;
  private launcher: Launcher | undefined = undefined;

  constructor(
    readonly id: number,
    readonly name: string,
    readonly context: Context,
    readonly autoFree: boolean,
    public body: GraphBody,
    private readonly site: LaunchSite,
  ) {}

  get launches(): Launcher {
    const { body, site, launcher } = this;
    if (launcher) return launcher;
    // `BranchedLaunches` keeps timelines between launches, which would wrongly order launches of a graph with no work.
    const isOneOp = !body.hasWork || (body.events.size === 0 && !site.managedGate && !body.nodes.some(escapesSummary));
    return (this.launcher = new (isOneOp ? Launches : BranchedLaunches)(body.nodes, site));
  }

  isCurrent(): boolean {
    return this.body.isCurrent();
  }

  /** The first half of a launch: orders it after the previous launch, and checks for races. */
  admit(stream: Stream, step: Step, unchecked: Accesses): void {
    const { body, lastLaunch } = this;
    if (lastLaunch && body.hasWork) stream.timeline.waitFor(lastLaunch);
    else if (body.hasMemoryNodes) body.forgetScratch();
    if (body.awaitedEvents.size + this.awaited.length > 0)
      this.awaited = Array.from(body.awaitedEvents, ({ latest }) => latest);
    this.launches.admit(stream, step, unchecked);
    this.lastLaunch = stream.timeline.now();
  }

  update(body: GraphBody): void {
    this.body = body;
    body.forgetScratch();
    this.checkedVersion = -1;
    this.forgetLaunches();
  }

  /** Drops the launcher, whose summary depends on the graph's nodes and on the pages mapped under them. */
  forgetLaunches(): void {
    this.launcher?.close();
    this.launcher = undefined;
  }
}
