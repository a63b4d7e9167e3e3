import { InputError } from "../../core/support/errors.js";
import { quote } from "../../core/support/text.js";
import type { Runtime } from "../session/runtime.js";
import { whenEventsDone } from "./waits.js";

/** A point in a stream's work. `stream.record()` makes one. */
export class DeviceEvent implements Disposable {
  /** @internal */
  readonly runtime: Runtime;
  readonly name: string;
  private freed = false;
  /** A promise may outlive `free`, and still needs the event. */
  private holders = 1;

  /** @internal */
  constructor(
    runtime: Runtime,
    name: string,
    private readonly wasCaptured: boolean,
  ) {
    this.runtime = runtime;
    this.name = name;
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
    if (this.wasCaptured || session.simulator.capturing) return Promise.resolve(this.synchronize());
    this.holders++;
    return whenEventsDone(session, [event], () => this.letGo());
  }

  free(): void {
    this.liveName();
    this.runtime.session.requireOpen();
    this.freed = true;
    this.letGo();
  }

  [Symbol.dispose](): void {
    if (!this.freed && !this.runtime.session.closed) this.free();
  }

  /** @internal */
  liveName(): string {
    if (this.freed) throw new InputError(`The event ${quote(this.name)} was freed.`);
    return this.name;
  }

  private letGo(): void {
    const { session } = this.runtime;
    if (--this.holders === 0 && !session.closed) session.apply({ op: "destroy", event: this.name });
  }
}
