import { InputError } from "./errors.js";

export function isPromise(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as PromiseLike<unknown> | undefined)?.then === "function";
}

/** Throws if `result` is a promise. The async function keeps running, so its rejection is silenced. */
export function requireSynchronous(result: unknown, refusal: string): void {
  if (!isPromise(result)) return;
  result.then(undefined, () => undefined);
  throw new InputError(refusal);
}
