// The fields of the dict being folded (see fold.ts), indexed by each key's string index. Other keys go to index 0.
import { NUMBER, STRING_TAG, TAG_BITS, TAG_MASK } from "./handles";
import { FIELD_HANDLES, FIELD_NUMBERS } from "./layout";
import { Key } from "./words";

export function clearFields(): void {
  for (let at: u32 = 0; at <= <u32>(4 * Key.stage); at += 16) v128.store(at, i32x4.splat(0), FIELD_HANDLES);
}

export function setField(key: i32, handle: i32, number: f64): void {
  // Any tag but a string's makes this index too large.
  const index = rotr<u32>(key - STRING_TAG, TAG_BITS);
  const place = select<u32>(index, 0, index <= <u32>Key.stage);
  store<i32>(place << 2, handle, FIELD_HANDLES);
  store<f64>(place << 3, number, FIELD_NUMBERS);
}

/** 0 if the dict has no such key. */
export function handleOf(key: Key): i32 {
  return load<i32>(key << 2, FIELD_HANDLES);
}

export function stringOf(key: Key): i32 {
  return select<i32>(handleOf(key), 0, (handleOf(key) & TAG_MASK) == STRING_TAG);
}

export function numberOf(key: Key, fallback: f64): f64 {
  return select<f64>(load<f64>(key << 3, FIELD_NUMBERS), fallback, handleOf(key) == NUMBER);
}
