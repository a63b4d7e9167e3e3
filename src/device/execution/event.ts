import type { Runtime } from "../session/runtime.js";
import { Handle } from "./handle.js";
import { whenEventsDone } from "./waits.js";

/** A point in a stream's work. `stream.record()` makes one. */
export class DeviceEvent extends Handle {
  /** The user's handle and each pending `whenDone` promise hold the event. The last to let go destroys it. */
  private holders = 1;

  /** @internal */
  constructor(
    runtime: Runtime,
    name: string,
    private readonly stream: string,
    private readonly wasCaptured: boolean,
  ) {
    super(runtime, "event", name);
  }

  /** Blocks until the work before the event is done. */
  synchronize(): void {
    this.runtime.session.apply({ op: "sync", event: this.liveName() });
  }

  /** Like `synchronize`, but does not block. Only code that runs after the `await` counts as ordered after the work. */
  whenDone(): Promise<void> {
    const { session } = this.runtime;
    session.requireOpen();
    const event = this.liveName();
    if (this.wasCaptured || session.capturing) return Promise.resolve(this.synchronize());
    this.holders++;
    return whenEventsDone(this.runtime, { events: [event], stream: this.stream, letGo: () => this.letGo() });
  }

  /** Whether the work before the event is done. It never blocks. A true answer orders what follows, as a wait does. */
  query(): boolean {
    const { session, backend, polls } = this.runtime;
    session.requireOpen();
    const event = this.liveName();
    // CUDA forbids a query wherever it forbids a wait, so in those cases the `sync` op below reports the finding.
    if (!this.wasCaptured && !session.capturing) {
      const { latest } = session.state.events.get(event);
      if (session.state.order.host.hasFinished(latest.moment!)) return true;
      if (polls?.mayEnd(this.stream, latest) === false || !backend.isDone(latest)) return false;
      polls?.end(this.stream);
    }
    return session.during("query", () => session.apply({ op: "sync", event })) !== undefined;
  }

  free(): void {
    this.liveName();
    this.runtime.session.requireOpen();
    this.freed = true;
    if (this.holders > 1) this.runtime.session.apply({ op: "destroy", event: this.name, held: true });
    this.letGo();
  }

  private letGo(): void {
    const { session } = this.runtime;
    if (--this.holders === 0 && !session.closed) session.apply({ op: "destroy", event: this.name });
  }
}
