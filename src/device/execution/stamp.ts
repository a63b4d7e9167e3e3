import type { Span } from "../../core/simulator/index.js";
import { InputError } from "../../core/support/index.js";
import type { Runtime } from "../session/runtime.js";
import { Handle } from "./handle.js";

/** Remembers the allocations and leases behind some buffers, to tell later if any was freed. From `device.stamp`. */
export class BufferStamp extends Handle {
  private readonly exists: boolean;

  /** @internal */
  constructor(runtime: Runtime, targets: readonly Span[]) {
    if (targets.length === 0) throw new InputError("A stamp needs at least one buffer.");
    super(runtime, "stamp", runtime.session.names.next("stamp"));
    const of = targets.map(({ name }) => name);
    this.exists = runtime.session.apply({ op: "stamp", id: this.name, of }, targets) !== undefined;
  }

  /** False from the moment that any of its memory is freed, even if the address is in use again. */
  isCurrent(): boolean {
    const { session } = this.runtime;
    const stamp = this.liveName();
    return this.exists && !session.closed && session.apply({ op: "check", stamp })?.result?.current === true;
  }

  free(): void {
    const stamp = this.liveName();
    if (this.exists) this.runtime.session.apply({ op: "destroy", stamp });
    this.freed = true;
  }
}
