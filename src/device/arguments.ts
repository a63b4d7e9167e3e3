// Checks of what callers pass. A misspelt `stream` that went unnoticed would change a program's order.
import { describeValue } from "../core/support/arguments.js";
import { InputError } from "../core/support/errors.js";

export { checkOptions } from "../core/support/options.js";

export function requireChoice<Choice>(
  what: string,
  value: unknown,
  choices: readonly Choice[],
): asserts value is Choice {
  if (choices.includes(value as Choice)) return;
  throw new InputError(`${what} must be one of ${choices.map(describeValue).join(", ")}, not ${describeValue(value)}.`);
}

export function requireFlag(what: string, value: unknown): asserts value is boolean {
  requireChoice(what, value, [true, false]);
}

export function requireFinite(what: string, value: unknown): asserts value is number {
  if (!Number.isFinite(value)) throw new InputError(`${what} must be a finite number, not ${describeValue(value)}.`);
}

export function requireFunction(what: string, value: unknown): void {
  if (typeof value !== "function") throw new InputError(`${what} must be a function, not ${describeValue(value)}.`);
}

/** Undefined in a browser. */
export function environmentVariable(name: string): string | undefined {
  return globalThis.process?.env?.[name];
}
