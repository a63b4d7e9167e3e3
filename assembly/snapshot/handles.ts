// A file can hold tens of millions of small dicts, too many to build as objects. So a value is a 32-bit handle:
//
//    31                                      3 2     0
//   ┌─────────────────────────────────────────┬───────┐
//   │ index into the table that the tag names │  tag  │
//   └─────────────────────────────────────────┴───────┘
//
// A number has no index: it lies beside its handle, in NUMBERS. Tags from EVENT_TAG up are those of folded values.
import { HANDLES, NUMBERS } from "./layout";

export const TAG_BITS = 3;
export const TAG_MASK = 7;
export const CONSTANT_TAG = 0;
export const STRING_TAG = 1;
export const OBJECT_TAG = 2;
export const NUMBER = 3;
export const EVENT_TAG = 4;
export const FRAME_TAG = 5;
export const STACK_TAG = 6;
export const PAIR_TAG = 7;

/** Handle 0 is no value, so that fresh memory reads as unset. */
export const NONE = 1 << TAG_BITS;
export const TRUE = 2 << TAG_BITS;
export const FALSE = 3 << TAG_BITS;
export const EMPTY_LIST = 4 << TAG_BITS;
export const EMPTY_DICT = 5 << TAG_BITS;

export function handleAt(index: u32): i32 {
  return load<i32>(index << 2, HANDLES);
}

export function numberAt(index: u32): f64 {
  return load<f64>(index << 3, NUMBERS);
}

export function put(index: u32, handle: i32, number: f64): void {
  store<i32>(index << 2, handle, HANDLES);
  store<f64>(index << 3, number, NUMBERS);
}
