import { InputError } from "../../core/support/errors.js";
import { quote } from "../../core/support/text.js";
import type { Target } from "../memory/allocation.js";
import type { Session } from "../session/session.js";

/** Remembers which allocations and leases some buffers lay in. `device.stamp` makes one. */
export class BufferStamp implements Disposable {
  readonly name: string;
  private readonly exists: boolean;
  private freed = false;

  /** @internal */
  constructor(
    private readonly session: Session,
    targets: readonly Target[],
  ) {
    if (targets.length === 0) throw new InputError("A stamp needs at least one buffer.");
    this.name = session.newName("stamp");
    this.exists = session.apply({ op: "stamp", id: this.name, of: targets.map(({ name }) => name) }, targets);
  }

  /** False from the moment that any of its memory is freed, even if the address is in use again. */
  isCurrent(): boolean {
    const { session } = this;
    this.requireLive();
    if (!this.exists || session.closed) return false;
    session.apply({ op: "check", stamp: this.name });
    return session.result?.current === true;
  }

  free(): void {
    this.requireLive();
    if (this.exists) this.session.apply({ op: "destroy", stamp: this.name });
    this.freed = true;
  }

  [Symbol.dispose](): void {
    if (!this.freed && !this.session.closed) this.free();
  }

  private requireLive(): void {
    if (this.freed) throw new InputError(`The stamp ${quote(this.name)} was freed.`);
  }
}
