// In a snapshot with no stacks, nearly every byte belongs to a dict of numbers and strings whose keys are in the memo.
// Reading such an event in one go, past the stack, is faster than running its opcodes one by one.
import { clearFields, setField, stringOf } from "./fields";
import { foldEvent } from "./fold";
import { NUMBER, PAIR_TAG, STRING_TAG, TAG_MASK } from "./handles";
import { known } from "./known";
import { MEMO, SCRATCH, STATE, WINDOW } from "./layout";
import { Key } from "./words";

/** EMPTY_DICT, MEMOIZE, MARK. */
export const DICT_START: u32 = 0x28947d;

/**
 * Reads the dict that starts at `at` with `DICT_START`, and returns the position after it. Its handle is then in the
 * memo at `first`, and the memo's new size in the state. For anything but a plain event, it returns 0 and adds nothing.
 */
export function plainEvent(at: u32, end: u32, first: u32, memoRoom: u32): u32 {
  let memoSize = first + 1;
  clearFields();
  at += 3;
  // A key and the start of its value take up to 15 bytes, and the window has 16 after `end`.
  while (at < end && memoSize < memoRoom) {
    let opcode = <u32>load<u8>(at, WINDOW);
    let place = load<u32>(at, WINDOW + 1);
    if (opcode == 0x6a) {
      at += 5;
    } else if (opcode == 0x68) {
      place &= 0xff;
      at += 2;
    } else {
      // SETITEMS
      if (opcode != 0x75 || !stringOf(Key.action)) return 0;
      store<i32>(first << 2, foldEvent(), MEMO);
      store<u32>(STATE, memoSize, 8);
      return at + 1;
    }
    if (place >= first) return 0;
    const key = load<i32>(place << 2, MEMO);
    if ((key & TAG_MASK) != STRING_TAG) return 0;

    opcode = <u32>load<u8>(at, WINDOW);
    const operand = load<u32>(at, WINDOW + 1);
    const length = operand & 0xff;
    if (opcode == 0x8a) {
      // LONG1
      if (length - 1 >= 8) return 0;
      const spareBits = <i64>(64 - 8 * length);
      setField(key, NUMBER, <f64>((load<i64>(at, WINDOW + 2) << spareBits) >> spareBits));
      at += 2 + length;
    } else if (opcode == 0x6a || opcode == 0x68) {
      // LONG_BINGET, BINGET
      place = opcode == 0x6a ? operand : length;
      if (place >= first || !load<i32>(place << 2, MEMO)) return 0;
      setField(key, load<i32>(place << 2, MEMO), 0);
      if (opcode == 0x6a) at += 5;
      else at += 2;
    } else if (opcode == 0x4b && (load<u32>(at, WINDOW + 2) & 0xffff00ff) == 0x9486004b) {
      // A pool's id: BININT1, BININT1, TUPLE2, MEMOIZE
      store<f64>(SCRATCH, <i32>length);
      store<f64>(SCRATCH, <i32>load<u8>(at, WINDOW + 3), 8);
      const handle = known(PAIR_TAG, SCRATCH, 16);
      store<i32>(memoSize++ << 2, handle, MEMO);
      setField(key, handle, 0);
      at += 6;
    } else if (opcode == 0x4b) {
      // BININT1
      setField(key, NUMBER, <i32>length);
      at += 2;
    } else if (opcode == 0x8c) {
      // SHORT_BINUNICODE, and its MEMOIZE
      if (at + 3 + length > end || load<u8>(at + length, WINDOW + 2) != 0x94) return 0;
      const handle = known(STRING_TAG, WINDOW + at + 2, length);
      store<i32>(memoSize++ << 2, handle, MEMO);
      setField(key, handle, 0);
      at += 3 + length;
    } else if (opcode == 0x4a) {
      // BININT
      setField(key, NUMBER, <i32>operand);
      at += 5;
    } else if (opcode == 0x4d) {
      // BININT2
      setField(key, NUMBER, <i32>(operand & 0xffff));
      at += 3;
    } else {
      return 0;
    }
  }
  return 0;
}
