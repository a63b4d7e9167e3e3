import { InputError, quote } from "../../core/support/index.js";
import type { Runtime } from "../session/runtime.js";
import { streamField } from "../session/scheduler.js";
import { DeviceEvent } from "./event.js";
import { Handle } from "./handle.js";
import { whenStreamsDone } from "./waits.js";

export interface StreamOption {
  /** The default is the device's stream. */
  stream?: Stream;
}

/** A queue of work that runs in order. */
export class Stream extends Handle {
  /** @internal */
  constructor(runtime: Runtime, name: string) {
    super(runtime, "stream", name);
  }

  /** A new event that fires when the work queued so far is done. */
  record(): DeviceEvent {
    const { session } = this.runtime;
    const stream = this.liveName();
    const event = session.names.next("event");
    const ran = session.apply({ op: "record", event, stream: streamField(stream), mustFree: true });
    return new DeviceEvent(this.runtime, event, stream, !ran || session.isCapturing(stream));
  }

  /** Orders later work on this stream after an event, or after all that another stream has queued so far. */
  wait(other: DeviceEvent | Stream): void {
    const { runtime } = this;
    const stream = this.liveName();
    if (other instanceof Stream) return runtime.scheduler.order(streamOf(runtime, other), stream);
    const event = runtime.own("an event or a stream", other, DeviceEvent).liveName();
    runtime.session.apply({ op: "wait", event, stream: streamField(stream) });
  }

  /** Blocks until the work queued so far is done. */
  synchronize(): void {
    this.runtime.scheduler.synchronize(this.liveName());
  }

  /** Like `synchronize`, but does not block. Only code that runs after the `await` counts as ordered after the work. */
  whenDone(): Promise<void> {
    return whenStreamsDone(this.runtime, [this.liveName()]);
  }

  /** Destroys the stream without waiting. Work that is already queued still runs. */
  free(): void {
    if (this.isBuiltIn) throw new InputError(`The stream ${quote(this.name)} lasts as long as its device.`);
    this.freed = this.runtime.scheduler.destroy(this.liveName());
  }

  override [Symbol.dispose](): void {
    if (!this.isBuiltIn) super[Symbol.dispose]();
  }

  private get isBuiltIn(): boolean {
    return this.name === "main" || this.name === "legacy";
  }
}

/** The name behind a `stream` option. */
export function streamOf(runtime: Runtime, stream: Stream | undefined): string {
  return stream === undefined ? runtime.stream : runtime.own("a stream", stream, Stream).liveName();
}
