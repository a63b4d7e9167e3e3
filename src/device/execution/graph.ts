import { InputError } from "../../core/support/errors.js";
import { isPromise } from "../../core/support/promises.js";
import { quote } from "../../core/support/text.js";
import { checkOptions, requireFunction } from "../arguments.js";
import { isReadable } from "../session/guards.js";
import type { Runtime } from "../session/runtime.js";
import { CaptureNotes, streamField } from "../session/scheduler.js";
import type { StreamOption } from "./stream.js";

/** Recorded work that can be launched many times. `device.capture` makes one. */
export class Graph implements Disposable {
  readonly name: string;
  private freed = false;

  /** @internal */
  constructor(
    private readonly runtime: Runtime,
    name: string,
    private readonly stream: string,
    /** Undefined if the capture failed. */
    private readonly notes: CaptureNotes | undefined,
  ) {
    this.name = name;
    this.countUses(1);
  }

  /** False from the moment that any memory it touches is freed, even if the address is in use again. */
  isCurrent(): boolean {
    return !this.freed && !this.runtime.session.closed && !this.runtime.session.simulator.isStale(this.name);
  }

  /** Runs the graph on the bytes of this moment; by default on the stream that captured it. */
  launch(options?: StreamOption): void {
    checkOptions("launch", options, ["stream"]);
    const { runtime, notes } = this;
    this.requireLive();
    if (!notes) return;
    const onOwnStream = options?.stream === undefined && runtime.scheduler.streams.has(this.stream);
    const stream = onOwnStream ? this.stream : runtime.streamOf(options?.stream);
    const op = { op: "launch", graph: this.name, stream: streamField(stream) } as const;
    if (this.isCurrent() && !notes.inputs.every((input) => isReadable(runtime.session, op, input))) return;
    runtime.scheduler.enqueue(op, stream, notes.reads, notes.writes);
  }

  /** Launches that are queued still run. */
  free(): void {
    this.requireLive();
    if (this.notes) this.runtime.session.apply({ op: "destroy", graph: this.name });
    this.freed = true;
    this.countUses(-1);
  }

  [Symbol.dispose](): void {
    if (!this.freed && !this.runtime.session.closed) this.free();
  }

  private requireLive(): void {
    if (this.freed) throw new InputError(`The graph ${quote(this.name)} was freed.`);
  }

  private countUses(change: number): void {
    for (const allocation of this.notes?.users.keys() ?? []) allocation.liveGraphs += change;
  }
}

function record({ scheduler }: Runtime, notes: CaptureNotes, origin: string, body: () => void): void {
  const result: unknown = body();
  if (isPromise(result)) {
    result.then(undefined, () => undefined);
    throw new InputError("A capture's function must not be async, since other code would run inside the capture.");
  }
  for (const fork of notes.trackedForks) if (fork !== origin) scheduler.order(fork, origin);
}

export function capture(runtime: Runtime, body: () => void, stream: string, label: string): Graph {
  requireFunction("What is captured", body);
  const { session, scheduler } = runtime;
  const name = session.newName(label);
  if (!session.apply({ op: "capture", stream: streamField(stream) }))
    return new Graph(runtime, name, stream, undefined);

  const notes = (scheduler.capture = new CaptureNotes());
  const end = { op: "end-capture", graph: name, stream: streamField(stream) } as const;
  let made = false;
  try {
    record(runtime, notes, stream, body);
    made = session.apply(end);
  } finally {
    scheduler.capture = undefined;
    if (session.simulator.capturing && !session.closed) session.apply({ ...end, discard: true });
    for (const local of made ? [] : notes.locals) if (session.live.delete(local)) session.discard(local.whole);
  }
  return new Graph(runtime, name, stream, made ? notes : undefined);
}
