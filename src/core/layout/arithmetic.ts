import { wasmBase64 } from "../wasm/generated/layout.js";
import { instantiate } from "../wasm/instantiate.js";

/** See assembly/modules/layout.ts. A result past 2^53 - 1 is `OVERFLOW`, and so is any result computed from it. */
export interface Arithmetic {
  add(one: number, other: number): number;
  multiply(one: number, other: number): number;
  divideRoundingUp(size: number, divisor: number): number;
  alignUp(offset: number, align: number): number;
  storedBytes(lengthElements: number, blockElements: number, blockBytes: number): number;
}

export { OVERFLOW } from "../wasm/generated/layout.js";

let wasm: Arithmetic | undefined;

export function arithmetic(): Arithmetic {
  return (wasm ??= instantiate<Arithmetic>(wasmBase64));
}
