import { InputError, quote } from "../../core/support/index.js";
import type { Runtime } from "../session/runtime.js";

/** A stream, an event, a graph or a stamp: it has a name in the plan, and is freed once. */
export abstract class Handle implements Disposable {
  /** @internal */
  readonly runtime: Runtime;
  readonly name: string;
  protected freed = false;

  /** @internal */
  constructor(
    runtime: Runtime,
    private readonly noun: string,
    name: string,
  ) {
    this.runtime = runtime;
    this.name = name;
  }

  abstract free(): void;

  [Symbol.dispose](): void {
    if (!this.freed && !this.runtime.session.closed) this.free();
  }

  /** @internal */
  liveName(): string {
    if (this.freed) throw new InputError(`The ${this.noun} ${quote(this.name)} was freed.`);
    return this.name;
  }
}
