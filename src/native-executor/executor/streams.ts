import type { Context, RecordedEvent, Stream } from "../../core/simulator/index.js";
import type { NativeEvent, NativeStream } from "../addon/types.js";
import { type Gpu, type GpuContext, releaseForGood } from "../gpu.js";

/** The contexts, streams and events of one executor. */
export class Streams {
  private readonly streams = new Map<number, NativeStream>();
  private readonly events = new Map<number, NativeEvent>();
  /** Each context in use, with its legacy stream, which serves only to name the context in an allocation. */
  private readonly contexts = new Map<number, { context: GpuContext; legacy: NativeStream }>();

  constructor(private readonly gpu: Gpu) {
    try {
      const { native } = this.createContext(0);
      this.streams.set(0, gpu.addon.openStream(native, "non-blocking"));
      this.streams.set(1, gpu.addon.openStream(native, "legacy"));
    } catch (error) {
      this.close();
      throw error;
    }
  }

  of(stream: Stream): NativeStream {
    return this.streams.get(stream.id)!;
  }

  eventOf(event: RecordedEvent): NativeEvent {
    return this.events.get(event.id)!;
  }

  contextOf({ context }: Stream): GpuContext {
    return this.contexts.get(context.id)!.context;
  }

  anyStreamOf(context: Context): NativeStream {
    return this.contexts.get(context.id)!.legacy;
  }

  createContext(id: number): GpuContext {
    const context = this.gpu.context(this.contexts.size);
    this.contexts.set(id, { context, legacy: this.gpu.addon.openStream(context.native, "legacy") });
    return context;
  }

  create(stream: Stream): void {
    const kind = stream.blocking ? "blocking" : "non-blocking";
    this.streams.set(stream.id, this.gpu.addon.openStream(this.contextOf(stream).native, kind));
  }

  destroy(stream: Stream): void {
    this.gpu.addon.release(this.of(stream));
    this.streams.delete(stream.id);
  }

  record(event: RecordedEvent, stream: Stream): void {
    this.events.set(event.id, this.gpu.addon.record(this.of(stream)));
  }

  destroyEvent(event: RecordedEvent): void {
    this.gpu.addon.release(this.eventOf(event));
    this.events.delete(event.id);
  }

  /** Makes `later` wait for what `earlier` has queued. */
  order(earlier: Stream, later: Stream): void {
    const { addon } = this.gpu;
    const event = addon.record(this.of(earlier));
    try {
      addon.wait(this.of(later), event);
    } finally {
      releaseForGood(addon, event);
    }
  }

  /** Not during a capture. */
  waitForAll(): void {
    for (const { context } of this.contexts.values()) this.gpu.addon.syncContext(context.native);
  }

  close(): void {
    const legacies = Array.from(this.contexts.values(), ({ legacy }) => legacy);
    for (const each of [...this.events.values(), ...this.streams.values(), ...legacies]) {
      releaseForGood(this.gpu.addon, each);
    }
    for (const table of [this.events, this.streams, this.contexts]) table.clear();
  }
}
