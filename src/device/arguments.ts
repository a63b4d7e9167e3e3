export * from "../core/support/arguments.js";
export { checkOptions } from "../core/support/options.js";

/** Undefined in a browser. */
export function environmentVariable(name: string): string | undefined {
  return globalThis.process?.env?.[name];
}
