import { type Capture, type Graph as Recorded, MOVE_IT_OUT } from "../../core/simulator/index.js";
import { checkOptions, InputError, quote, requireFunction, requireSynchronous } from "../../core/support/index.js";
import type { Runtime } from "../session/runtime.js";
import { streamField } from "../session/scheduler.js";
import { Handle } from "./handle.js";
import { streamOf, type StreamOption } from "./stream.js";
import { isOutsideCapture } from "./waits.js";

/** Recorded work that can be launched many times. `device.capture` makes one. */
export class Graph extends Handle {
  /** @internal */
  constructor(
    runtime: Runtime,
    name: string,
    private readonly stream: string,
    /** Undefined if the capture failed. */
    private readonly recorded: Recorded | undefined,
  ) {
    super(runtime, "graph", name);
    this.countUses(1);
  }

  /** False from the moment that any memory it touches is freed, even if the address is in use again. */
  isCurrent(): boolean {
    return !this.freed && !this.runtime.session.closed && this.recorded?.isCurrent() === true;
  }

  /** Queues the graph, which works on its buffers' contents as they are then. The default stream is the capture's. */
  launch(options?: StreamOption): void {
    checkOptions("launch", options, ["stream"]);
    const { runtime, recorded } = this;
    const { session, scheduler } = runtime;
    const graph = this.liveName();
    if (!recorded) return;
    const onOwnStream = options?.stream === undefined && scheduler.streams.has(this.stream);
    const stream = onOwnStream ? this.stream : streamOf(runtime, options?.stream);
    scheduler.track(stream, recorded.launches.accesses);
    session.apply({ op: "launch", graph, stream: streamField(stream) });
  }

  /** Destroys the graph. Launches that are already queued still run. */
  free(): void {
    const graph = this.liveName();
    if (this.recorded) this.runtime.session.apply({ op: "destroy", graph });
    this.freed = true;
    this.countUses(-1);
  }

  private countUses(change: number): void {
    const { graphUses } = this.runtime;
    for (const block of this.recorded?.body.blocks.keys() ?? [])
      graphUses.set(block, (graphUses.get(block) ?? 0) + change);
  }
}

const NOT_ASYNC = "A capture's function must not be async, since other code would run inside the capture.";

/**
 * In a plan, a graph may allocate memory that outlives each launch. A `DeviceBuffer` is allocated and freed only once,
 * and cannot stand for such memory, so a Device refuses it.
 */
function requireNoLiveLocals(ended: Capture): void {
  const [local] = ended.liveLocals;
  if (!local || ended.unjoined()) return;
  throw new InputError(
    `The async memory ${quote(local.name)} outlives the capture that it was allocated in. ` +
      "Free it before the capture ends, or allocate it before the capture begins.",
  );
}

export function capture(runtime: Runtime, body: () => void, stream: string, label: string): Graph {
  requireFunction("What is captured", body);
  const { session, scheduler } = runtime;
  const name = session.names.next(label);
  // A plan may have several captures open at once, but a Device's event tracking can follow only one.
  if (!isOutsideCapture(session, "a second capture", MOVE_IT_OUT)) return new Graph(runtime, name, stream, undefined);
  // When findings are thrown, using a failed capture's memory must throw too. A skipped op would look like success.
  const begin = { op: "capture", stream: streamField(stream), reportLost: session.log.throws || undefined } as const;
  const began = session.attempt<"capture">(begin);
  const end = { op: "end-capture", graph: name, stream: streamField(stream) } as const;
  try {
    session.log.throwAdded();
    if (!began) return new Graph(runtime, name, stream, undefined);
    scheduler.trackCapture(stream, () => requireSynchronous(body(), NOT_ASYNC));
    requireNoLiveLocals(began.subject);
    return new Graph(runtime, name, stream, session.apply(end)?.subject.graph);
  } finally {
    if (began && session.capturing && !session.closed) session.apply({ ...end, discard: true });
  }
}
