// How captures and drafts grow, and end.
import { type Op, threadOf } from "../../core/plan/op-table.js";
import type { Captures } from "./capture-rules.js";
import { blocksIn } from "./graphs.js";
import type { Heap } from "./heap.js";
import type { Names } from "./names.js";
import type { Order } from "./order.js";
import type { Capture, CaptureMode, Graph, Node, Recording, Request } from "./things.js";

export class Recorder implements Captures {
  /** The captures that are open. */
  captures: readonly Capture[] = [];
  readonly threadModes = new Map<string, CaptureMode>();

  constructor(
    private readonly order: Order,
    private readonly names: Names,
    private readonly heap: Heap,
  ) {}

  begin(op: Op<"capture">, { line, context, stream }: Request): void {
    const origin = stream!;
    const tips = new Map([[origin, this.order.after()]]);
    origin.capture = {
      line,
      context,
      origin,
      tips,
      thread: threadOf(op),
      mode: op.mode ?? "global",
      nodes: [],
      isOpen: true,
    };
    this.captures = [...this.captures, origin.capture];
  }

  /** Whether an op is recorded, or joins its stream to a capture, and so does not run. */
  takes({ op, recording, event }: Request): boolean {
    return recording !== undefined || (op.op === "wait" && event!.latest?.capture !== undefined);
  }

  /** The node that an op would be. */
  nodeOf(request: Request): Node {
    const { stream, after = [], graph } = request;
    const moment = this.order.after(stream?.capture!.tips.get(stream), ...after.map((node) => node.moment));
    return { request, moment, inner: graph?.nodes };
  }

  add(request: Request): void {
    const { op, stream, recording } = request;
    if ((op.op === "record" || op.op === "wait") && stream && !op.external) return this.link(request);
    const node = this.nodeOf(request);
    recording!.nodes.push(node);
    stream?.capture!.tips.set(stream, node.moment);
    if ("node" in op && op.node !== undefined) this.names.node.set(op.node, node);
  }

  /** Makes a graph of a recording. Memory that it allocated and did not free becomes live at each launch. */
  finish(recording: Recording, autoFree = false): Graph {
    for (const block of blocksIn(recording.nodes, "alloc")) block.memory.outlives = !block.freed;
    this.close(recording);
    return { context: recording.context, nodes: recording.nodes, autoFree };
  }

  /** Discards a capture. The memory that it allocated never comes to exist. */
  drop(capture: Capture): void {
    for (const { name, freed } of blocksIn(capture.nodes, "alloc")) if (!freed) this.names.buffer.set(name, null);
    this.close(capture);
  }

  private close(recording: Recording): void {
    recording.isOpen = false;
    for (const block of blocksIn(recording.nodes, "alloc")) this.heap.release(block);
    for (const stream of this.captures.find((each) => each === recording)?.tips.keys() ?? [])
      stream.capture = undefined;
    this.captures = this.captures.filter((each) => each !== recording);
  }

  /** An event within a capture is no node. It only makes edges. */
  private link({ op, stream, event }: Request): void {
    if (op.op === "record") {
      event!.latest = { moment: stream!.capture!.tips.get(stream!)!, capture: stream!.capture };
    } else if (event!.latest) {
      const { tips } = (stream!.capture = event!.latest.capture!);
      tips.set(stream!, this.order.after(tips.get(stream!), event!.latest.moment));
    }
  }
}
