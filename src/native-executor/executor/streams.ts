import type { Context, EventHandle, Stream } from "../../core/simulator/index.js";
import type { Addon, NativeEvent, NativeStream } from "../addon/types.js";
import { releaseForGood } from "../gpu.js";
import type { Contexts } from "./contexts.js";

/** The streams and events of one executor. */
export class Streams {
  private readonly streams = new Map<number, NativeStream>();
  private readonly events = new Map<number, NativeEvent>();
  /** Events that a graph names. The driver crashes on such a graph once they are gone, so they last until the end. */
  private readonly external = new Set<number>();

  constructor(
    private readonly addon: Addon,
    private readonly contexts: Contexts,
  ) {}

  of({ id }: Stream): NativeStream {
    return this.streams.get(id)!;
  }

  create(id: number, context: Pick<Context, "id">, kind: "legacy" | "blocking" | "non-blocking"): void {
    this.streams.set(id, this.addon.openStream(this.contexts.of(context).native, kind));
  }

  destroy(stream: Stream): void {
    this.addon.release(this.of(stream));
    this.streams.delete(stream.id);
  }

  /** The driver's event for this handle, created on first use. */
  eventOf({ id, context }: EventHandle): NativeEvent {
    if (!this.events.has(id)) this.events.set(id, this.addon.openEvent(this.contexts.of(context).native));
    return this.events.get(id)!;
  }

  record(stream: Stream, event: EventHandle, isExternal: boolean): void {
    if (isExternal) this.external.add(event.id);
    this.addon.recordEvent(this.of(stream), this.eventOf(event), isExternal);
  }

  wait(stream: Stream, event: EventHandle, isExternal: boolean): void {
    if (isExternal) this.external.add(event.id);
    this.addon.wait(this.of(stream), this.eventOf(event), isExternal);
  }

  destroyEvent(event: EventHandle): void {
    if (this.external.has(event.id)) return;
    this.addon.release(this.eventOf(event));
    this.events.delete(event.id);
  }

  /** Makes `later` wait for what `earlier` has queued. */
  order(earlier: Stream, later: Stream): void {
    const event = this.addon.record(this.of(earlier));
    try {
      this.addon.wait(this.of(later), event);
    } finally {
      releaseForGood(this.addon, event);
    }
  }

  close(): void {
    for (const each of [...this.events.values(), ...this.streams.values()]) releaseForGood(this.addon, each);
    for (const table of [this.events, this.streams]) table.clear();
  }
}
