// What each step of arithmetic makes of its operands.
import type { Arithmetic } from "../text/code.js";
import { isWide, type Origins } from "./origins.js";
import { combine, pack, slice } from "./pieces.js";
import { blurred, divided, gcd, multiplied, NO_PLACES } from "./places.js";
import { add, scale, scramble, subtract } from "./sums.js";
import {
  exactly,
  isBase,
  isConstant,
  ROLE,
  soleTerm,
  SOME_NUMBER,
  type Term,
  type Value,
  valueOf,
  withRoles,
} from "./values.js";

export interface Calculation {
  readonly op: Arithmetic;
  readonly bytes: number;
  readonly offset: number;
}

const sameRole = (term: Term): number => term.role;
const withStride = (value: Value, stride: number): Value =>
  valueOf(value.terms, value.places, 0, Number.isSafeInteger(stride) ? Math.abs(stride) || 1 : 1, true, value.falls);

export function calculate(origins: Origins, step: Calculation, operands: readonly Value[], isInOrder: boolean): Value {
  const { op, bytes } = step;
  const a = signed(operands[0] ?? SOME_NUMBER, bytes);
  const b = signed(operands[1] ?? SOME_NUMBER, bytes);
  switch (op) {
    case "add":
      return add(a, b, isInOrder);
    case "subtract":
      return subtract(a, b);
    case "multiply":
      return multiply(a, b);
    case "divide":
      return isConstant(b) && b.constant > 0 ? scale(a, 1 / b.constant) : divide(a, b);
    case "shiftLeft":
      return isShift(b) ? scale(a, 2 ** b.constant) : multiply(a, scramble(b, b));
    case "shiftRight":
      return isShift(b) ? scale(a, 2 ** -b.constant) : divide(a, b);
    case "and":
      if (isConstant(a) || isConstant(b))
        return isConstant(b) ? mask(origins, a, b.constant) : mask(origins, b, a.constant);
      return scramble(a, b, false, undefined, sameRole);
    case "or":
      return bytes === 8 ? combine(origins, a, b) : withRoles(combine(origins, a, b), () => ROLE.number);
    case "xor":
      return scramble(a, b, a.constant < 0 || b.constant < 0, undefined, sameRole);
    case "bound":
      return scramble(a, b, false, undefined, sameRole);
    case "scramble":
      return operands.reduce((all, one) => scramble(all, one), SOME_NUMBER);
    case "obscure":
      return operands.reduce((all, one) => scramble(all, one, true, undefined, () => ROLE.doubtful), SOME_NUMBER);
    case "toGlobal":
      return withRoles(a, (term) => (isBase(term) ? ROLE.sure : term.role));
    case "slice":
      return slice(origins, operands[0], step.offset, bytes);
    case "pack":
      return operands.length > 0 ? pack(origins, operands, bytes) : SOME_NUMBER;
  }
}

const isShift = (by: Value): boolean => isConstant(by) && by.constant >= 0 && by.constant < 64;

/** A constant of 32 bits may be spelt without its sign. */
function signed(value: Value, bytes: number): Value {
  return bytes === 4 && value.constant >= 2 ** 31 && isConstant(value) ? exactly(value.constant | 0) : value;
}

function multiply(a: Value, b: Value): Value {
  if (isConstant(b)) return scale(a, b.constant);
  if (isConstant(a)) return scale(b, a.constant);
  const product = scramble(a, b, false, multiplied([...a.places, ...b.places]), ({ role }) =>
    role === ROLE.quotient ? ROLE.base : ROLE.number,
  );
  return withStride(product, gcd(a.stride, a.constant) * gcd(b.stride, b.constant));
}

function divide(a: Value, b: Value): Value {
  const dividend = withRoles(a, (term) => (isBase(term) && isWide(term.origin) ? ROLE.quotient : ROLE.number));
  return scramble(dividend, scramble(b, b), false, divided(a.places), sameRole);
}

function mask(origins: Origins, value: Value, bits: number): Value {
  if (isConstant(value)) return exactly(Number(BigInt(value.constant) & BigInt(bits)));
  const bytes = [0xff, 0xffff, 0xffffff, 0xffffffff].indexOf(bits) + 1;
  if (bytes === 4 || (bytes > 0 && soleTerm(value))) return slice(origins, value, 0, bytes);
  const lowestBit = Math.abs(Number(BigInt(bits) & -BigInt(bits)));
  // An address in shared memory is short enough to survive a narrow mask.
  if (bits >= 0 && bits < 2 ** 32)
    return withStride(scramble(value, value, false, bits >= 0x3ff0 ? undefined : NO_PLACES), lowestBit);
  // Only low bits are cleared, to align it, or high ones that held a tag.
  const places = blurred(value.places);
  const constant = value.constant - (((value.constant % lowestBit) + lowestBit) % lowestBit);
  return valueOf(value.terms, places, constant, Math.min(lowestBit, 2 ** 32), value.isLoose, value.falls);
}
