// Events, and the order that they give.
import { entryOf } from "../../../core/support/index.js";
import type { Plan } from "../plan.js";
import type { Context, Stream } from "./contexts.js";
import type { Doubts } from "./doubts.js";

export interface StreamEvent {
  readonly name: string;
  /** Undefined until the plan has the event. */
  context: Context | undefined;
  /** A graph has it as a node, so it stays in the plan. */
  isHeld: boolean;
}

export class Events {
  /** How many times a held event has moved to another context. A plan's graph from before a move must be rebuilt. */
  moves = 0;
  private readonly byHandle = new Map<number, StreamEvent>();

  constructor(
    private readonly plan: Plan,
    private readonly doubts: Doubts,
  ) {}

  /** An event is named when it is first recorded, or when a graph takes it. */
  of(handle: number): StreamEvent {
    return entryOf(this.byHandle, handle, () => this.create());
  }

  known(handle: number): StreamEvent | undefined {
    return this.byHandle.get(handle);
  }

  create(): StreamEvent {
    return { name: this.plan.newName("event"), context: undefined, isHeld: false };
  }

  /** For a node of a graph, which may wait for it before anything has recorded it. */
  hold(handle: number, context: Context): StreamEvent {
    const event = this.of(handle);
    if (!event.context) this.plan.add({ op: "event", id: event.name, context: context.name });
    event.context ??= context;
    event.isHeld = true;
    return event;
  }

  /** Only a record shows which context an event belongs to. */
  prepareRecord(event: StreamEvent, context: Context): void {
    if (event.isHeld && event.context !== context) {
      this.plan.add({ op: "event", id: event.name, context: context.name });
      this.moves++;
    }
    event.context = context;
  }

  record(stream: Stream, event = this.create()): StreamEvent {
    this.prepareRecord(event, stream.context);
    this.plan.add({ op: "record", event: event.name, stream: stream.name });
    this.doubts.replace(event, stream);
    return event;
  }

  wait(stream: Stream, event: StreamEvent): void {
    this.plan.add({ op: "wait", event: event.name, stream: stream.name });
    if (this.doubts.has(event)) this.doubts.add(stream);
  }

  /** What `later` is given from now on follows what `earlier` has been given. */
  order(earlier: Stream, later: Stream): void {
    const event = this.record(earlier);
    this.wait(later, event);
    this.end(event);
  }

  sync(event: StreamEvent): void {
    if (this.doubts.has(event)) this.doubts.settle();
    else this.plan.add({ op: "sync", event: event.name });
  }

  destroy(handle: number): void {
    const event = this.byHandle.get(handle);
    if (event) this.end(event);
    this.byHandle.delete(handle);
  }

  end(event: StreamEvent): void {
    if (event.isHeld) return;
    this.doubts.drop(event);
    this.plan.add({ op: "destroy", event: event.name });
  }
}
