import { foldDict, foldList } from "./fold";
import { EMPTY_DICT, EMPTY_LIST, handleAt, NUMBER, numberAt, put, STRING_TAG } from "./handles";
import { known } from "./known";
import { HANDLES, MARKS, MAX_DEPTH, MAX_STACK_VALUES, MEMO, NUMBERS, STATE, WINDOW } from "./layout";
import { DICT_START, plainEvent } from "./plain-event";

export const NOT_MEMOIZED: f64 = -1;

/** After a dict that is not a plain event, skip the fast path for this many, since they are probably alike. */
const PAUSE_DICTS = 32;

/** Gives a container its folded handle, in the memo too. */
function replace(index: u32, handle: i32): void {
  store<i32>(index << 2, handle, HANDLES);
  const place = numberAt(index);
  if (place != NOT_MEMOIZED) store<i32>((<u32>place) << 2, handle, MEMO);
}

/**
 * Runs the pickle opcodes that events are made of, from `at` up to `end` in the window, and returns where it stopped.
 * It stops before any other opcode and before anything invalid, so that only the caller has to report errors.
 */
export function commonOpcodes(at: u32, end: u32, memoRoom: u32): u32 {
  let size = load<u32>(STATE);
  let depth = load<u32>(STATE, 4);
  let memoSize = load<u32>(STATE, 8);
  let pause = 0;
  while (at < end && size < MAX_STACK_VALUES) {
    const opcode = <u32>load<u8>(at, WINDOW);
    const operand = load<u32>(at, WINDOW + 1);
    // Each branch moves on by a constant, so that the next opcode need not wait for this one to load.
    if (opcode == 0x6a) {
      // LONG_BINGET
      if (operand >= memoSize || !load<i32>(operand << 2, MEMO)) break;
      put(size++, load<i32>(operand << 2, MEMO), NOT_MEMOIZED);
      at += 5;
    } else if (opcode == 0x68) {
      // BINGET
      if ((operand & 0xff) >= memoSize || !load<i32>((operand & 0xff) << 2, MEMO)) break;
      put(size++, load<i32>((operand & 0xff) << 2, MEMO), NOT_MEMOIZED);
      at += 2;
    } else if (opcode == 0x94 || (opcode == 0x72 && operand == memoSize)) {
      // MEMOIZE, and LONG_BINPUT as protocols 2 and 3 use it
      if (size == 0 || memoSize == memoRoom || handleAt(size - 1) == NUMBER) break;
      store<f64>((size - 1) << 3, <i32>memoSize, NUMBERS);
      store<i32>(memoSize++ << 2, handleAt(size - 1), MEMO);
      if (opcode == 0x94) at += 1;
      else at += 5;
    } else if (opcode == 0x8a) {
      // LONG1
      const length = operand & 0xff;
      if (length - 1 >= 8) break;
      const spareBits = <i64>(64 - 8 * length);
      put(size++, NUMBER, <f64>((load<i64>(at, WINDOW + 2) << spareBits) >> spareBits));
      at += 2 + length;
    } else if (opcode == 0x8c) {
      // SHORT_BINUNICODE
      const length = operand & 0xff;
      if (at + 2 + length > end) break;
      put(size++, known(STRING_TAG, WINDOW + at + 2, length), 0);
      at += 2 + length;
    } else if (opcode == 0x4b) {
      // BININT1
      put(size++, NUMBER, <i32>(operand & 0xff));
      at += 2;
    } else if (opcode == 0x7d || opcode == 0x5d) {
      const mayBePlain = (load<u32>(at, WINDOW) & 0xffffff) == DICT_START && depth < MAX_DEPTH && --pause < 0;
      const next = mayBePlain ? plainEvent(at, end, memoSize, memoRoom) : 0;
      if (mayBePlain) pause = next ? 0 : PAUSE_DICTS;
      if (next) {
        put(size++, load<i32>(memoSize << 2, MEMO), <i32>memoSize);
        memoSize = load<u32>(STATE, 8);
        at = next;
      } else {
        put(size++, opcode == 0x7d ? EMPTY_DICT : EMPTY_LIST, NOT_MEMOIZED);
        at += 1;
      }
    } else if (opcode == 0x28) {
      // MARK
      if (depth == MAX_DEPTH) break;
      store<u32>(depth++ << 2, size, MARKS);
      at += 1;
    } else if (opcode == 0x75 || opcode == 0x65) {
      // SETITEMS, APPENDS
      if (depth == 0) break;
      const from = load<u32>((depth - 1) << 2, MARKS);
      if (from == 0 || from > size) break;
      let folded = 0;
      if (opcode == 0x65) folded = handleAt(from - 1) == EMPTY_LIST ? foldList(from, size) : 0;
      else if (handleAt(from - 1) == EMPTY_DICT && (size - from) % 2 == 0) folded = foldDict(from, size);
      if (!folded) break;
      replace(from - 1, folded);
      size = from;
      depth--;
      at += 1;
    } else if (opcode == 0x4a) {
      // BININT
      put(size++, NUMBER, <i32>operand);
      at += 5;
    } else if (opcode == 0x4d) {
      // BININT2
      put(size++, NUMBER, <i32>(operand & 0xffff));
      at += 3;
    } else if (opcode == 0x58) {
      // BINUNICODE
      if (operand > end || at + 5 + operand > end) break;
      put(size++, known(STRING_TAG, WINDOW + at + 5, operand), 0);
      at += 5 + operand;
    } else if (opcode == 0x61) {
      // APPEND
      const folded = size >= 2 && handleAt(size - 2) == EMPTY_LIST ? foldList(size - 1, size) : 0;
      if (!folded) break;
      replace(--size - 1, folded);
      at += 1;
    } else if (opcode == 0x86) {
      // TUPLE2
      const folded = size >= 2 ? foldList(size - 2, size) : 0;
      if (!folded) break;
      put(--size - 1, folded, NOT_MEMOIZED);
      at += 1;
    } else {
      break;
    }
  }
  store<u32>(STATE, size);
  store<u32>(STATE, depth, 4);
  store<u32>(STATE, memoSize, 8);
  return at;
}
