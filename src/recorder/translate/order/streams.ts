// Streams, and the calls that are about all the streams of a context.
import { entryOf } from "../../../core/support/index.js";
import type { Plan } from "../plan.js";
import type { Context, Contexts, Stream } from "./contexts.js";
import type { Doubts } from "./doubts.js";
import type { Events, StreamEvent } from "./events.js";

const LEGACY_STREAM = 1;
const PER_THREAD_STREAM = 2;

/** The fields of an entry that say which stream it is on. */
export type Queued = Readonly<Record<string, number>>;

export class Streams {
  private readonly byHandle = new Map<number, Stream>();
  /** The streams that have had no work. They stay out of the plan until they do, since PyTorch makes dozens. */
  private readonly unused = new Map<number, { readonly context: number; readonly isBlocking: boolean }>();
  /** For each context that was told to wait for events, an idle stream that waited too. New streams follow it. */
  private readonly gates = new Map<Context, Stream>();

  constructor(
    private readonly plan: Plan,
    private readonly contexts: Contexts,
    private readonly events: Events,
    private readonly doubts: Doubts,
    private readonly onClosed: (name: string) => void,
  ) {}

  of(queued: Queued): Stream {
    const stream = this.find(queued);
    this.doubts.inherit(stream);
    return stream;
  }

  create(handle: number, context: number, isBlocking: boolean): void {
    this.destroy(handle);
    this.unused.set(handle, { context, isBlocking });
  }

  destroy(handle: number): void {
    const stream = this.byHandle.get(handle);
    if (stream) this.close(stream);
    this.unused.delete(handle);
    this.byHandle.delete(handle);
  }

  /** A new event that marks the same work as `event` does now, even if `event` is recorded again. */
  snapshot(event: StreamEvent): StreamEvent {
    const relay = this.open("relay", event.context!, false);
    this.events.wait(relay, event);
    const copy = this.events.record(relay);
    this.close(relay);
    return copy;
  }

  /** The event marks all the work that the context has been given. */
  recordContext(event: StreamEvent, context: Context): void {
    const streams = [...context.streams];
    const relay = this.open("relay", context, false);
    for (const stream of streams) this.events.order(stream, relay);
    this.events.record(relay, event);
    this.close(relay);
  }

  /** All the work that the context is given from now on follows the event. */
  holdContext(context: Context, event: StreamEvent): void {
    entryOf(this.gates, context, () => this.open("relay", context, false));
    for (const stream of context.streams) this.events.wait(stream, event);
  }

  sync(stream: Stream): void {
    if (this.doubts.has(stream)) this.doubts.settle();
    else this.plan.add({ op: "sync", stream: stream.name });
  }

  syncContext(context: Context): void {
    if (this.doubts.hasAnyIn(context)) this.doubts.settle();
    else this.plan.add({ op: "sync", context: context.name });
  }

  endContext(context: Context): void {
    this.syncContext(context);
    for (const [handle, stream] of this.byHandle) if (stream.context === context) this.destroy(handle);
    for (const stream of context.streams) if (stream !== context.legacy) this.close(stream);
    context.streamsByThread.clear();
    this.gates.delete(context);
  }

  private find({ stream: handle, context, thread }: Queued): Stream {
    if (handle === LEGACY_STREAM) return this.contexts.of(context).legacy;
    if (handle === PER_THREAD_STREAM) {
      const owner = this.contexts.of(context);
      return entryOf(owner.streamsByThread, thread, () => this.open("per-thread stream", owner, true));
    }
    const known = this.byHandle.get(handle);
    if (known) return known;
    const made = this.unused.get(handle) ?? { context, isBlocking: false };
    const stream = this.open("stream", this.contexts.of(made.context), made.isBlocking);
    this.unused.delete(handle);
    this.byHandle.set(handle, stream);
    return stream;
  }

  private open(noun: string, context: Context, isBlocking: boolean): Stream {
    const stream = { name: this.plan.newName(noun), context, isBlocking };
    this.plan.add({ op: "stream", id: stream.name, blocking: isBlocking, context: context.name });
    context.streams.add(stream);
    const gate = this.gates.get(context);
    if (gate) this.events.order(gate, stream);
    return stream;
  }

  private close(stream: Stream): void {
    this.plan.add({ op: "destroy", stream: stream.name });
    stream.context.streams.delete(stream);
    this.doubts.drop(stream);
    this.onClosed(stream.name);
  }
}
