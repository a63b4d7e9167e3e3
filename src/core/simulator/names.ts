import { count, didYouMean, InputError, LimitError, quote } from "../support/index.js";
import { MAX_NAMES } from "./limits.js";

/** Bound to a name whose defining op was skipped. It is also thrown, to skip any op that uses such a name. */
export const SKIPPED = Symbol("skipped");

/** One namespace of a plan. */
export class Names<Value extends object | number> {
  private readonly bindings = new Map<string, Value | typeof SKIPPED>();

  constructor(private readonly space: string) {}

  /** The binding, if there is one. */
  find(name: string): Value | typeof SKIPPED | undefined {
    return this.bindings.get(name);
  }

  /** The value that an op is about to replace, if there is one. */
  previous(name: string): Value | undefined {
    const value = this.bindings.get(name);
    return value === SKIPPED ? undefined : value;
  }

  get(name: string): Value {
    const value = this.find(name);
    if (value === undefined) throw this.unbound(name);
    if (value === SKIPPED) throw SKIPPED;
    return value;
  }

  set(name: string, value: Value | typeof SKIPPED): void {
    if (this.bindings.size >= MAX_NAMES && !this.bindings.has(name)) {
      throw new LimitError(
        `The plan is over the limit of ${count(MAX_NAMES, `${this.space} name`)}. Reuse freed ones.`,
      );
    }
    this.bindings.set(name, value);
  }

  delete(name: string): void {
    if (this.bindings.size > 0) this.bindings.delete(name);
  }

  *values(): Generator<Value> {
    for (const value of this.bindings.values()) if (value !== SKIPPED) yield value;
  }

  unbound(name: string): InputError {
    return new InputError(`There is no ${this.space} named ${quote(name)}.${didYouMean(name, this.bindings.keys())}`);
  }
}
