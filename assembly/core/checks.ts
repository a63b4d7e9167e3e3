// Every function of core.wasm gives an i64: its result, or one of these negative codes.
export const OK: i64 = 0;
export const NO_FIT: i64 = -1;
export const NO_MEMORY: i64 = -2;
export const BAD_HANDLE: i64 = -3;
export const BAD_SIZE: i64 = -4;
export const BAD_ALIGN: i64 = -5;
export const BAD_POINTER: i64 = -6;
export const BAD_ARGUMENT: i64 = -7;
export const OUT_OF_ORDER: i64 = -8;
export const OVERFLOW: i64 = -9;
export const OVERLAP: i64 = -10;
export const NOT_FOUND: i64 = -11;

/** The `owner` of each record that a host creates. None is an address, so no handle passes for one of another kind. */
export enum Kind {
  HEAP = 1,
  REGISTRY,
  PACKING,
}

/** JavaScript's largest safe integer, so that both interfaces give the same answers. */
export const MAX_SIZE: i64 = (1 << 53) - 1;

export function isWithin(value: i64, lowest: i64, highest: i64): bool {
  return value >= lowest && value <= highest;
}

export function isSize(bytes: i64): bool {
  return isWithin(bytes, 1, MAX_SIZE);
}

export function isAlign(bytes: i64): bool {
  return isSize(bytes) && popcnt(bytes) == 1;
}
