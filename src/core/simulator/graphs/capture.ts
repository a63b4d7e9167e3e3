import type { EventHandle, RecordedEvent } from "../events.js";
import type { SimulatedGpu, Stream } from "../handles.js";
import type { GraphBlock } from "../memory/blocks.js";
import type { Step } from "../step.js";
import { NO_SPANS, type Work } from "../work.js";

/** One op in a graph. One that only waits touches nothing, and is there for its edges. */
export interface GraphNode extends Work {
  readonly stream: Stream;
  /** Its edges: the nodes that it comes directly after. */
  readonly after: readonly GraphNode[];
  /** The event that it records or waits for at each launch. */
  readonly external: EventHandle | undefined;
  /** It is a copy of a child graph's node. */
  readonly isOfChild: boolean;
}

export type NodeWork = Pick<GraphNode, keyof Work | "external">;

/** A `draft` is built node by node. It has an internal stream that no op can name, and forbids no calls. */
export type CaptureMode = "global" | "thread-local" | "relaxed" | "draft";

/** The latest node of a capturing stream when an event was recorded on that stream. */
interface Mark {
  readonly capture: Capture;
  readonly node: GraphNode | undefined;
}

export const markOf = (event: RecordedEvent | undefined): Mark | undefined => event?.captured as Mark | undefined;

/** A graph being recorded. */
export class Capture {
  /** In topological order. */
  readonly nodes: GraphNode[] = [];
  /** The origin stream, then each stream that joined, each with the op that brought it in and its latest node. */
  readonly branches = new Map<Stream, { readonly joined: Step; tip: GraphNode | undefined }>();
  /** The memory that the capture has allocated and not freed. */
  readonly liveLocals = new Set<GraphBlock>();
  /** The memory of other graphs that it frees, each with the op that does. */
  readonly frees = new Map<GraphBlock, Step>();
  /** The most memory that the capture holds at once, by GPU, since streams of any GPU may join. */
  readonly peakLocalBytes = new Map<SimulatedGpu, number>();
  private readonly localBytes = new Map<SimulatedGpu, number>();

  constructor(
    readonly origin: Stream,
    readonly began: Step,
    readonly mode: CaptureMode,
    /** If the capture fails, later use of the memory that it allocated is a finding, not a skipped op. */
    readonly reportsLost = false,
  ) {
    this.branches.set(origin, { joined: began, tip: undefined });
  }

  mark(stream: Stream): Mark {
    return { capture: this, node: this.branches.get(stream)!.tip };
  }

  /** Adds a node behind its stream's last one. A stream joins by its first node. */
  record(work: NodeWork, stream: Stream, alsoAfter: GraphNode | undefined): void {
    const branch = this.branches.get(stream) ?? { joined: work.step, tip: undefined };
    const after = [branch.tip, alsoAfter].filter((node) => node !== undefined);
    branch.tip = this.add(work, after, stream);
    this.branches.set(stream, branch);
  }

  add(
    { step, reads, writes, output, external }: NodeWork,
    after: readonly GraphNode[],
    stream = this.origin,
  ): GraphNode {
    const node = { step, reads, writes, output, external, stream, after, isOfChild: false };
    this.nodes.push(node);
    return node;
  }

  /** Adds copies of another graph's nodes, and gives a node that follows them all. */
  addChild(step: Step, nodes: readonly GraphNode[], after: readonly GraphNode[]): GraphNode {
    const copies = new Map<GraphNode, GraphNode>();
    for (const node of nodes) {
      const edges = node.after.length === 0 ? after : node.after.map((earlier) => copies.get(earlier)!);
      copies.set(node, { ...node, after: edges, isOfChild: true });
      this.nodes.push(copies.get(node)!);
    }
    const ends = new Set(copies.values());
    for (const node of copies.values()) for (const earlier of node.after) ends.delete(earlier);
    const nothing = { step, reads: NO_SPANS, writes: NO_SPANS, output: undefined, external: undefined };
    return this.add(nothing, nodes.length === 0 ? after : [...ends]);
  }

  addLocal(block: GraphBlock): void {
    this.liveLocals.add(block);
    this.countLocal(block, block.bytes);
  }

  removeLocal(block: GraphBlock): void {
    this.liveLocals.delete(block);
    this.countLocal(block, -block.bytes);
  }

  private countLocal({ memory }: GraphBlock, changeBytes: number): void {
    const { gpu } = memory.context;
    const bytes = (this.localBytes.get(gpu) ?? 0) + changeBytes;
    this.localBytes.set(gpu, bytes);
    this.peakLocalBytes.set(gpu, Math.max(bytes, this.peakLocalBytes.get(gpu) ?? 0));
  }

  /** A stream whose part of the graph the origin has not waited for. */
  unjoined(): Stream | undefined {
    const reached = new Set([this.branches.get(this.origin)!.tip]);
    for (const node of reached) node?.after.forEach((earlier) => reached.add(earlier));
    return [...this.branches].find(([, { tip }]) => !reached.has(tip))?.[0];
  }
}
