import type { Runtime } from "../session/runtime.js";
import { Handle } from "./handle.js";
import { whenEventsDone } from "./waits.js";

/** A point in a stream's work. `stream.record()` makes one. */
export class DeviceEvent extends Handle {
  /** A promise may outlive `free`, and still needs the event. */
  private holders = 1;

  /** @internal */
  constructor(
    runtime: Runtime,
    name: string,
    private readonly wasCaptured: boolean,
  ) {
    super(runtime, "event", name);
  }

  /** Blocks until the work before the event is done. */
  synchronize(): void {
    this.runtime.session.apply({ op: "sync", event: this.liveName() });
  }

  /** The same wait as a promise. It orders what comes after the `await`. */
  whenDone(): Promise<void> {
    const { session } = this.runtime;
    session.requireOpen();
    const event = this.liveName();
    if (this.wasCaptured || session.capturing) return Promise.resolve(this.synchronize());
    this.holders++;
    return whenEventsDone(session, [event], () => this.letGo());
  }

  free(): void {
    this.liveName();
    this.runtime.session.requireOpen();
    this.freed = true;
    this.letGo();
  }

  private letGo(): void {
    const { session } = this.runtime;
    if (--this.holders === 0 && !session.closed) session.apply({ op: "destroy", event: this.name });
  }
}
