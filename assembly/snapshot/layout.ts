// One instance reads one snapshot. The memo comes last, so that it grows in place:
//
//   | state | fields | marks | handles | numbers | input window | batch of events | known slots | known keys | memo ...

export const MAX_DEPTH: u32 = 64;
export const MAX_STACK_VALUES: u32 = 1 << 20;
export const WINDOW_BYTES: u32 = 1 << 18;
export const BATCH_ROWS: u32 = 1 << 12;
export const KNOWN_SLOT_BITS: u32 = 16;
/** More than the longest key, which is a whole stack of handles. */
export const KNOWN_KEY_BYTES: u32 = 8 * MAX_STACK_VALUES;

/** Three 32-bit counts: the values on the stack, the open marks, and the entries of the memo. */
export const STATE: u32 = 1024;
/** Room to put a short key together. */
export const SCRATCH: u32 = STATE + 16;
/** A handle and a number for each of up to 32 words. */
export const FIELD_HANDLES: u32 = SCRATCH + 48;
export const FIELD_NUMBERS: u32 = FIELD_HANDLES + 4 * 32;
export const MARKS: u32 = FIELD_NUMBERS + 8 * 32;
export const HANDLES: u32 = MARKS + 4 * MAX_DEPTH;
export const NUMBERS: u32 = HANDLES + 4 * MAX_STACK_VALUES;
export const WINDOW: u32 = NUMBERS + 8 * MAX_STACK_VALUES;
/** The gap after the window is for the operand of its last opcode. */
export const ADDRESS_COLUMN: u32 = WINDOW + WINDOW_BYTES + 64;
export const BYTES_COLUMN: u32 = ADDRESS_COLUMN + 8 * BATCH_ROWS;
export const TIME_COLUMN: u32 = BYTES_COLUMN + 8 * BATCH_ROWS;
export const STACK_COLUMN: u32 = TIME_COLUMN + 8 * BATCH_ROWS;
export const STREAM_COLUMN: u32 = STACK_COLUMN + 4 * BATCH_ROWS;
export const POOL_COLUMN: u32 = STREAM_COLUMN + 2 * BATCH_ROWS;
export const ACTION_COLUMN: u32 = POOL_COLUMN + 2 * BATCH_ROWS;
export const KNOWN_SLOTS: u32 = ACTION_COLUMN + BATCH_ROWS;
export const KNOWN_KEYS: u32 = KNOWN_SLOTS + (4 << KNOWN_SLOT_BITS);
export const MEMO: u32 = KNOWN_KEYS + KNOWN_KEY_BYTES;
