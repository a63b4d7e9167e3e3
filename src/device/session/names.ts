import { describeValue, InputError } from "../../core/support/index.js";

const LAST_DIGITS = Array.from({ length: 100 }, (_, number) => String(number).padStart(2, "0"));

/** Makes unique names by numbering labels. No name is reused, so a stale handle can never reach another's memory. */
export class Namer {
  private count = 0;
  private scopes = 0;
  private label = "";
  /**
   * The latest name without its last two digits. Reusing it avoids converting each number to text: V8 caches those
   * strings, which slows garbage collection.
   */
  private stem = "";

  next(label: unknown): string {
    if (typeof label !== "string") throw new InputError(`A name is text, not ${describeValue(label)}.`);
    const count = ++this.count;
    if (count < 100) return `${label}#${count}`;
    if (count % 100 === 0 || label !== this.label) {
      this.label = label;
      this.stem = `${label}#${Math.floor(count / 100)}`;
    }
    return this.stem + LAST_DIGITS[count % 100];
  }

  /** Scopes have a namespace of their own, which no caller sees. */
  nextScope(): string {
    return `scope#${++this.scopes}`;
  }
}

export const labelOf = (name: string): string => name.slice(0, name.lastIndexOf("#"));
