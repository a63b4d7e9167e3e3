// Checked layout arithmetic. Every argument is a safe integer, and so is every result, or else it is OVERFLOW. OVERFLOW
// as an argument gives OVERFLOW again, so the caller tests once, at the end.

const MAX_SIZE: u64 = (1 << 53) - 1;
export const OVERFLOW: f64 = -1;

function checked(size: u64): f64 {
  return size > MAX_SIZE ? OVERFLOW : <f64>size;
}

export function add(one: f64, other: f64): f64 {
  return one < 0 || other < 0 ? OVERFLOW : checked(<u64>one + <u64>other);
}

/** Zero wins over an overflow: a shape with a 0 in it is empty, however long its other sides are. */
export function multiply(one: f64, other: f64): f64 {
  if (one == 0 || other == 0) return 0;
  if (one < 0 || other < 0 || <u64>one > MAX_SIZE / <u64>other) return OVERFLOW;
  return <f64>(<u64>one * <u64>other);
}

export function divideRoundingUp(size: f64, divisor: f64): f64 {
  return size < 0 ? OVERFLOW : checked((<u64>size + <u64>divisor - 1) / <u64>divisor);
}

/** The first multiple of `align` at or after `offset`. */
export function alignUp(offset: f64, align: f64): f64 {
  return multiply(divideRoundingUp(offset, align), align);
}

/** The bytes of a tensor whose elements are stored in blocks. A plain dtype's block is one element. */
export function storedBytes(lengthElements: f64, blockElements: f64, blockBytes: f64): f64 {
  return multiply(divideRoundingUp(lengthElements, blockElements), blockBytes);
}
