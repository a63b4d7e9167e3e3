import type { Stream } from "../handles.js";
import type { Block } from "../memory/blocks.js";
import type { Moment } from "../ordering/timeline.js";
import type { Step } from "../step.js";
import type { Work } from "../work.js";

/** One op in a graph. One that only waits touches nothing, and is there for its edges. */
export interface GraphNode extends Work {
  readonly stream: Stream;
  /** Its edges: the nodes that it comes directly after. */
  readonly after: readonly GraphNode[];
}

/** One `record`. Recording a name again destroys its event and makes a new one. */
export interface RecordedEvent {
  readonly id: number;
  readonly name: string;
  readonly recorded: Step;
  /** What it marks: a moment of its stream or, if it was captured, the node that its stream had come to. */
  moment?: Moment;
  readonly captured: { readonly capture: Capture; readonly node: GraphNode | undefined } | undefined;
}

/** A graph being recorded. */
export class Capture {
  /** In an order in which each comes after its edges. */
  readonly nodes: GraphNode[] = [];
  /** The origin first, then each stream that joined, with the op by which it did and its latest node. */
  readonly branches = new Map<Stream, { readonly joined: Step; tip: GraphNode | undefined }>();
  readonly liveLocals = new Set<Block>();
  peakLocalBytes = 0;
  hasBlockingStream: boolean;
  private localBytes = 0;

  constructor(
    readonly origin: Stream,
    readonly began: Step,
    /** If it fails, a use of its own memory is a finding. */
    readonly reportsLost: boolean,
  ) {
    this.branches.set(origin, { joined: began, tip: undefined });
    this.hasBlockingStream = origin.blocking;
  }

  /** A stream joins by its first node. */
  record({ step, reads, writes, output }: Work, stream: Stream, alsoAfter: GraphNode | undefined): void {
    const branch = this.branches.get(stream) ?? { joined: step, tip: undefined };
    const after = [branch.tip, alsoAfter].filter((node) => node !== undefined);
    this.nodes.push((branch.tip = { step, reads, writes, output, stream, after }));
    this.branches.set(stream, branch);
    this.hasBlockingStream ||= stream.blocking;
  }

  addLocal(block: Block): void {
    this.liveLocals.add(block);
    this.localBytes += block.bytes;
    this.peakLocalBytes = Math.max(this.peakLocalBytes, this.localBytes);
  }

  removeLocal(block: Block): void {
    this.liveLocals.delete(block);
    this.localBytes -= block.bytes;
  }

  /** A stream whose part of the graph the origin has not waited for. */
  unjoined(): Stream | undefined {
    const reached = new Set([this.branches.get(this.origin)!.tip]);
    for (const node of reached) node?.after.forEach((earlier) => reached.add(earlier));
    return [...this.branches].find(([, { tip }]) => !reached.has(tip))?.[0];
  }
}
