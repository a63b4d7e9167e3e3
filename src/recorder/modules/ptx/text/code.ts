// A function's body, in the few kinds of step that matter to where addresses go.

/** Where an instruction looks for an address. Constant memory counts as global. */
export type StateSpace = "generic" | "global" | "shared" | "private";

export type Arithmetic =
  | "add"
  | "subtract"
  | "multiply"
  | "divide"
  | "shiftLeft"
  | "shiftRight"
  | "and"
  | "or"
  | "xor"
  /** The smaller or larger of two. */
  | "bound"
  /** A number made of its operands in some other way. */
  | "scramble"
  /** The result of an unknown instruction. */
  | "obscure"
  /** Says that the operand is an address in global memory. */
  | "toGlobal"
  /** `bytes` bytes of the operand, from `offset` on. */
  | "slice"
  /** The operands side by side, each of `bytes` bytes. */
  | "pack";

export type Op =
  | Arithmetic
  | "move"
  /** Any one of its operands. */
  | "merge"
  /** The address of the object that begins at `offset` in the stack frame. */
  | "object"
  /** The address of a copy of the operand. */
  | "box"
  | "load"
  /** Operands: the address and the value. */
  | "store"
  /** Operands: the addresses of the target and of the source. A size that is not known is very large. */
  | "copy"
  /** An access whose data does not matter. */
  | "touch"
  /** An access through the tensor map that the operand points to. */
  | "tensor"
  /** The operands go where they cannot be followed. */
  | "escape"
  /** The function's argument with the index `offset`. */
  | "argument"
  /** Operands: the function, then its arguments. */
  | "call"
  | "return";

export interface Step {
  op: Op;
  /** The register that it sets, or `NONE`. */
  to: number;
  from: number[];
  bytes: number;
  offset: number;
  /** Bits of `USE`. */
  use: number;
  space: StateSpace;
  /** For a call, the name of the function or register that it calls. */
  callee: string;
}

export const NONE = -1;
/** The register that stands for every number of which nothing is known, such as a thread's index. */
export const ANY = 0;

export interface Block {
  readonly steps: Step[];
  readonly next: Block[];
  /** Its last comparison, if that asks whether a register is below a constant, as the end of a counted loop does. */
  limit?: { readonly register: number; readonly below: number };
}

/** What a register holds that stands for a constant or a name. */
export type Fixed =
  | { readonly kind: "number"; readonly value: number }
  | { readonly kind: "symbol"; readonly name: string }
  | { readonly kind: "parameter"; readonly index: number }
  | { readonly kind: "private"; readonly bytes: number }
  | { readonly kind: "shared"; readonly bytes: number; readonly align: number };

export interface Code {
  /** The first is where it starts. */
  readonly blocks: Block[];
  readonly fixed: Map<number, Fixed>;
  /** The names outside it that it calls, and those that it uses in any other way. */
  readonly called: Set<string>;
  readonly mentioned: Set<string>;
  registers: number;
  /** False if some of it made no sense, so that its steps may leave something out. */
  isUnderstood: boolean;
}

/** Clamps to V8's small integers. One step with a larger number would make V8 change the layout of every step. */
const small = (amount: number): number => Math.max(-LARGEST, Math.min(amount, LARGEST)) | 0;
const LARGEST = 2 ** 30 - 1;

export function step(op: Op, to: number, from: number[], bytes = 8, offset = 0): Step {
  return { op, to, from, bytes: small(bytes), offset: small(offset), use: 0, space: "generic", callee: "" };
}
