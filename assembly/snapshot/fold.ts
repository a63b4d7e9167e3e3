// Folds the dicts and lists that a snapshot has by the million (events, frames, stacks and pool ids): each becomes a
// handle, not an object.
import { clearFields, handleOf, numberOf, setField, stringOf } from "./fields";
import { EVENT_TAG, FRAME_TAG, handleAt, NONE, NUMBER, numberAt, PAIR_TAG, STACK_TAG } from "./handles";
import { STRING_TAG, TAG_BITS, TAG_MASK } from "./handles";
import { known, POOL_KEY, STREAM_KEY } from "./known";
import { ACTION_COLUMN, ADDRESS_COLUMN, BATCH_ROWS, BYTES_COLUMN, HANDLES, NUMBERS } from "./layout";
import { POOL_COLUMN, SCRATCH, STACK_COLUMN, STREAM_COLUMN, TIME_COLUMN } from "./layout";
import { Action, EMPTY_STRING, Key } from "./words";

/** Copies the first `rows` events out of the batch. */
declare function takeEvents(rows: u32): void;
/** Reports the name of an action that is not in `Action`. */
declare function takeOtherAction(action: i32): void;
/** Reports the start or the end of a named range. */
declare function takeMark(name: i32, stage: i32, device: f64, time: f64): void;
/** Throws, naming which of the two is wrong. */
declare function refuseEvent(address: f64, bytes: f64): void;

/** 2^50. No GPU holds a petabyte, and below it every sum that the model makes is exact. */
export const MAX_BYTES: f64 = 1125899906842624;
let rows: u32 = 0;

function word(index: i32): i32 {
  return (index << TAG_BITS) | STRING_TAG;
}

function isWhole(value: f64, most: f64): bool {
  return value >= 0 && value <= most && floor(value) == value;
}

/** A handle for the dict with these keys and values, or 0 if it is not an event, a mark or a frame. */
export function foldDict(from: u32, to: u32): i32 {
  clearFields();
  for (let at = from; at < to; at += 2) setField(handleAt(at), handleAt(at + 1), numberAt(at + 1));
  if (stringOf(Key.action)) {
    if (rows == 0) noteKeys(from, to);
    return foldEvent();
  }
  const name = stringOf(Key.name);
  if (name && stringOf(Key.stage)) {
    takeMark(name, stringOf(Key.stage), numberOf(Key.device, 0), numberOf(Key.time_us, NaN));
    return NONE;
  }
  const file = stringOf(Key.filename);
  if (!file) return 0;
  // Use one 64-bit store, since `known` loads the key as one word straight away.
  store<u64>(SCRATCH, (<u64>file) | ((<u64>(name ? name : word(EMPTY_STRING))) << 32));
  store<u64>(SCRATCH, <u32>(<i32>numberOf(Key.line, 0)), 8);
  return known(FRAME_TAG, SCRATCH, 12);
}

/** A handle for a new list of these values if it is a stack or a pair of numbers, or else 0. */
export function foldList(from: u32, to: u32): i32 {
  if (to - from == 2 && handleAt(from) == NUMBER && handleAt(from + 1) == NUMBER) {
    return known(PAIR_TAG, NUMBERS + (from << 3), 16);
  }
  for (let at = from; at < to; at++) if ((handleAt(at) & TAG_MASK) != FRAME_TAG) return 0;
  return from < to ? known(STACK_TAG, HANDLES + (from << 2), (to - from) << 2) : 0;
}

/** Makes an event of the fields. */
export function foldEvent(): i32 {
  const name = handleOf(Key.action);
  const action = name > word(Action.oom) ? Action.other : name >> TAG_BITS;
  const stream = numberOf(Key.stream, 0);
  const frames = handleOf(Key.frames);
  const pool = handleOf(Key.pool_id);
  let address = numberOf(Key.addr, numberOf(Key.device_free, NaN));
  let bytes = numberOf(Key.size, NaN);
  if (action == Action.other) {
    takeOtherAction(name);
    address = bytes = 0;
  } else if (action == Action.oom) {
    // A request that failed can be of any size, and some files do not say what was free.
    if (!(address >= 0)) address = Infinity;
    bytes = min(bytes, MAX_BYTES);
    if (!isWhole(bytes, MAX_BYTES)) refuseEvent(0, bytes);
  } else if (!isWhole(address, f64.MAX_SAFE_INTEGER) || !isWhole(bytes, MAX_BYTES)) {
    refuseEvent(address, bytes);
  }
  const row = rows % BATCH_ROWS;
  store<u8>(row, action, ACTION_COLUMN);
  store<f64>(row << 3, address, ADDRESS_COLUMN);
  store<f64>(row << 3, bytes, BYTES_COLUMN);
  store<f64>(row << 3, numberOf(Key.time_us, NaN), TIME_COLUMN);
  store<i32>(row << 2, (frames & TAG_MASK) == STACK_TAG ? frames >> TAG_BITS : -1, STACK_COLUMN);
  store<f64>(SCRATCH, stream);
  store<u16>(row << 1, stream == 0 ? 0 : known(STREAM_KEY, SCRATCH, 8), STREAM_COLUMN);
  store<u64>(SCRATCH, <u32>pool);
  store<i16>(row << 1, (pool & TAG_MASK) == PAIR_TAG ? known(POOL_KEY, SCRATCH, 4) : -1, POOL_COLUMN);
  if (row == BATCH_ROWS - 1) takeEvents(BATCH_ROWS);
  return (rows++ << TAG_BITS) | EVENT_TAG;
}

let firstKeys: u32 = 0;

function noteKeys(from: u32, to: u32): void {
  for (let at = from; at < to; at += 2) {
    if (handleAt(at) == word(Key.compile_context)) firstKeys |= 1 << Key.compile_context;
    if (handleAt(at) == word(Key.user_metadata)) firstKeys |= 1 << Key.user_metadata;
  }
}

/** Whether the events have `compile_context` or `user_metadata`, keys that only tell which release wrote the file. */
export function eventsHave(key: i32): bool {
  return ((firstKeys >> key) & 1) != 0;
}

/** Hands over the last batch, which is not full. */
export function finishEvents(): void {
  takeEvents(rows % BATCH_ROWS);
}
