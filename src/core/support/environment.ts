/** Undefined in a browser. */
export function environmentVariable(name: string): string | undefined {
  return globalThis.process?.env?.[name];
}
