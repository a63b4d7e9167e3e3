// What the names in a function's body stand for. Braces open a scope, and inline assembly reuses names in them.
import type { Block } from "./code.js";

export interface Binding {
  readonly register: number;
  /**
   * A `scalar` is a parameter of a call that is kept as a register, though PTX loads and stores it. With `memory`, the
   * register holds the address. A `vector` is one register for all of its lanes.
   */
  readonly kind: "register" | "vector" | "scalar" | "memory";
  readonly bytes: number;
}

interface Range {
  readonly count: number;
  readonly make: () => Binding;
  readonly made: Map<number, Binding>;
}

export class Scope {
  readonly depth: number;
  readonly names = new Map<string, Binding>();
  labels?: Map<string, Block>;
  /** By prefix, the declarations like `%r<4>`. Their registers are made when first used. */
  private ranges?: Map<string, Range>;

  constructor(readonly outer?: Scope) {
    this.depth = outer ? outer.depth + 1 : 0;
  }

  declareRange(prefix: string, count: number, make: () => Binding): void {
    (this.ranges ??= new Map()).set(prefix, { count, make, made: new Map() });
  }

  find(name: string): Binding | undefined {
    return this.findInRange(name) ?? this.names.get(name) ?? this.outer?.find(name);
  }

  findLabel(name: string): Block | undefined {
    return this.labels?.get(name) ?? this.outer?.findLabel(name);
  }

  private findInRange(name: string): Binding | undefined {
    if (!this.ranges) return undefined;
    let start = name.length;
    while (start > name.length - 10 && isDigit(name, start - 1)) start--;
    // A prefix may itself end in a digit.
    for (; start < name.length; start++) {
      const range = this.ranges.get(name.slice(0, start));
      let index = 0;
      for (let at = start; range && at < name.length; at++) index = index * 10 + name.charCodeAt(at) - 48;
      if (!range || index >= range.count) continue;
      let binding = range.made.get(index);
      if (!binding) range.made.set(index, (binding = range.make()));
      return binding;
    }
    return undefined;
  }
}

const isDigit = (name: string, at: number): boolean => name.charCodeAt(at) >= 48 && name.charCodeAt(at) <= 57;
