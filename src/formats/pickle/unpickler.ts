import { count, InputError, LimitError, quote } from "../../core/support/index.js";
import * as Wasm from "../../core/wasm/generated/snapshot.js";
import { narrowedAddress } from "../snapshot/addresses.js";
import type { ChunkParser } from "./feed.js";
import { grown } from "./sequence-table.js";
import { checkStringBytes, damaged, tooDeep, type ValueStack } from "./value-stack.js";

const { EMPTY_LIST, NOT_MEMOIZED, NUMBER } = Wasm;

const MAX_MEMO_ENTRIES = 2 ** 28;
const HIGHEST_PROTOCOL = 5;
/** Enough bytes for any opcode of fixed size, or for an integer of 64 bits with its opcode. */
const LOOKAHEAD_BYTES = 16;
/** Indices into `state`, which is shared with the hot loops (the WebAssembly in assembly/snapshot). */
const [STACK_SIZE, DEPTH, MEMO_SIZE] = [0, 1, 2];

/** The opcodes with which a pickle imports or calls something. */
const CODE_OPCODES: Record<number, string> = {
  0x63: "GLOBAL",
  0x93: "STACK_GLOBAL",
  0x52: "REDUCE",
  0x62: "BUILD",
  0x69: "INST",
  0x6f: "OBJ",
  0x81: "NEWOBJ",
  0x92: "NEWOBJ_EX",
  0x82: "EXT1",
  0x83: "EXT2",
  0x84: "EXT4",
  0x50: "PERSID",
  0x51: "BINPERSID",
};

/**
 * Reads the plain data of pickle protocols 2 to 5 onto a `ValueStack`. It has no way to import or call anything.
 *
 * A container's handle changes as it fills, and its memo entry must follow. So the container's slot in `stack.numbers`
 * holds the index of that entry.
 */
export class Unpickler implements ChunkParser {
  done = false;
  neededBytes = 0;
  private state!: Int32Array;
  private marks!: Int32Array;
  private memo!: Int32Array;
  private window!: Uint8Array;

  constructor(private readonly stack: ValueStack) {
    this.viewMemory();
  }

  parse(bytes: Uint8Array, last: boolean): number {
    const end = bytes.length;
    // With padding, no opcode has to check that its operand is there.
    if (last) bytes = grown(bytes, end + LOOKAHEAD_BYTES);
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    const safeEnd = last ? end : end - LOOKAHEAD_BYTES;
    this.neededBytes = 0;
    let [at, windowStart, windowEnd] = [0, 0, 0];
    while (!this.done && at < safeEnd) {
      if (at >= windowEnd) {
        [windowStart, windowEnd] = [at, Math.min(safeEnd, at + this.window.length - LOOKAHEAD_BYTES)];
        this.window.set(bytes.subarray(windowStart, windowEnd + LOOKAHEAD_BYTES));
      }
      at = windowStart + this.commonOpcodes(at - windowStart, windowEnd - windowStart);
      if (at >= windowEnd) continue;
      const next = this.rareOpcode(bytes, view, at, end);
      if (next === at) break;
      at = next;
    }
    return at;
  }

  private viewMemory(): void {
    const { memory } = this.stack.hotLoops;
    this.state = new Int32Array(memory.buffer, Wasm.STATE, 3);
    this.marks = new Int32Array(memory.buffer, Wasm.MARKS, Wasm.MAX_DEPTH);
    this.memo = new Int32Array(memory.buffer, Wasm.MEMO).subarray(0, MAX_MEMO_ENTRIES);
    this.window = new Uint8Array(memory.buffer, Wasm.WINDOW, Wasm.WINDOW_BYTES + LOOKAHEAD_BYTES);
  }

  private commonOpcodes(at: number, end: number): number {
    const { stack, state } = this;
    state[STACK_SIZE] = stack.size;
    const next = stack.hotLoops.commonOpcodes(at, end, this.memo.length);
    stack.size = state[STACK_SIZE];
    stack.requireRoom();
    return next;
  }

  /** Gives the position after the opcode, or `at` itself if its bytes have not all come. */
  private rareOpcode(bytes: Uint8Array, view: DataView, at: number, end: number): number {
    const { stack } = this;
    const opcode = bytes[at];
    const pushed = (handle: number, number = 0, length = 1): number => (stack.push(handle, number), at + length);
    const sized = (lengthBytes: 1 | 4 | 8, use: (from: number, to: number) => void): number => {
      const from = at + 1 + lengthBytes;
      let length = lengthBytes === 1 ? bytes[at + 1] : view.getUint32(at + 1, true);
      if (lengthBytes === 8) length += view.getUint32(at + 5, true) * 2 ** 32;
      checkStringBytes(length);
      if (from + length > end) return ((this.neededBytes = from + length - at), at);
      use(from, from + length);
      return from + length;
    };
    const string = (from: number, to: number): void => stack.push(stack.stringHandle(bytes, from, to));
    const integer = (from: number, to: number): void => {
      let value = to > from ? view.getInt8(to - 1) : 0;
      for (let index = to - 2; index >= from; index--) value = value * 256 + bytes[index];
      // Python gives a number from 2^63 up a ninth byte, for its sign.
      const isWide = to - from === 9 && bytes[to - 1] === 0;
      stack.push(NUMBER, isWide ? narrowedAddress(view.getBigUint64(from, true)) : value);
    };

    // prettier-ignore
    switch (opcode) {
      case 0x80: // PROTO
        if (bytes[at + 1] > HIGHEST_PROTOCOL) throw new InputError(`Pickle protocol ${bytes[at + 1]} is not supported. Dump the snapshot with protocol 4 or 5.`);
        return at + 2;
      case 0x75: case 0x65: this.fill(opcode === 0x75, this.popMark()); return at + 1; // SETITEMS, APPENDS
      case 0x28: throw tooDeep(); // MARK, which the hot loops leave only at the limit
      case 0x95: return at + 9; // FRAME
      case 0x4e: return pushed(Wasm.NONE);
      case 0x88: return pushed(Wasm.TRUE);
      case 0x89: return pushed(Wasm.FALSE);
      case 0x47: return pushed(NUMBER, view.getFloat64(at + 1), 9); // BINFLOAT
      case 0x8a: return sized(1, integer); // LONG1
      case 0x8b: return sized(4, integer); // LONG4
      case 0x8c: case 0x43: case 0x55: return sized(1, string); // SHORT_BINUNICODE, SHORT_BINBYTES, SHORT_BINSTRING
      case 0x58: case 0x42: case 0x54: return sized(4, string); // BINUNICODE, BINBYTES, BINSTRING
      case 0x8d: case 0x8e: case 0x96: return sized(8, string); // BINUNICODE8, BINBYTES8, BYTEARRAY8
      case 0x29: case 0x8f: return pushed(EMPTY_LIST, NOT_MEMOIZED); // EMPTY_TUPLE, EMPTY_SET
      case 0x85: case 0x86: case 0x87: this.tuple(stack.size - (opcode - 0x84)); return at + 1; // TUPLE1 to TUPLE3
      case 0x74: case 0x91: this.tuple(this.popMark()); return at + 1; // TUPLE, FROZENSET
      case 0x90: this.fill(false, this.popMark()); return at + 1; // ADDITEMS
      case 0x61: this.fill(false, stack.size - 1); return at + 1; // APPEND
      case 0x73: this.fill(true, stack.size - 2); return at + 1; // SETITEM
      case 0x94: this.memoize(this.state[MEMO_SIZE]); return at + 1; // MEMOIZE
      case 0x71: this.memoize(bytes[at + 1]); return at + 2; // BINPUT
      case 0x72: this.memoize(view.getUint32(at + 1, true)); return at + 5; // LONG_BINPUT
      case 0x68: case 0x6a: // BINGET, LONG_BINGET
        if (at + (opcode === 0x68 ? 2 : 5) > end) return at;
        throw damaged("it refers to a value that it never stored");
      case 0x2e: // STOP
        if (stack.size !== 1 || this.state[DEPTH] > 0) throw damaged("it stops in the middle of a value");
        this.done = true;
        return at + 1;
      default:
        throw this.refusal(bytes, at);
    }
  }

  private popMark(): number {
    if (this.state[DEPTH] === 0) throw damaged("it closes a container that it never opened");
    return this.marks[--this.state[DEPTH]];
  }

  private fill(isDict: boolean, from: number): void {
    const { stack } = this;
    if (isDict) stack.setItems(from);
    else stack.appendItems(from);
    const index = stack.numbers[from - 1];
    if (index !== NOT_MEMOIZED) this.memo[index] = stack.handles[from - 1];
  }

  private tuple(from: number): void {
    const { stack } = this;
    if (from < 0 || from > stack.size) throw damaged("a tuple has too few items");
    stack.push(0);
    stack.handles.copyWithin(from + 1, from, stack.size - 1);
    stack.numbers.copyWithin(from + 1, from, stack.size - 1);
    stack.handles[from] = EMPTY_LIST;
    stack.numbers[from] = NOT_MEMOIZED;
    stack.appendItems(from + 1);
  }

  private memoize(index: number): void {
    const { stack } = this;
    const top = stack.size - 1;
    // Python numbers its entries in order, from 0 or 1, so a jump is damage and not a reason to allocate.
    if (top < 0 || index > this.state[MEMO_SIZE] + 1) throw damaged("it stores a value out of turn");
    if (index >= MAX_MEMO_ENTRIES)
      throw new LimitError(`The file is over the limit of ${count(MAX_MEMO_ENTRIES, "object")}.`);
    if (index >= this.memo.length) {
      stack.makeMemoRoom(Math.min(2 * index, MAX_MEMO_ENTRIES));
      this.viewMemory();
    }
    if (stack.handles[top] === NUMBER) stack.handles[top] = stack.objectHandle(stack.numbers[top]);
    stack.numbers[top] = index;
    this.memo[index] = stack.handles[top];
    this.state[MEMO_SIZE] = Math.max(this.state[MEMO_SIZE], index + 1);
  }

  private refusal(bytes: Uint8Array, at: number): InputError {
    const opcode = CODE_OPCODES[bytes[at]];
    if (!opcode) return damaged(`it has the opcode 0x${bytes[at].toString(16)}, which no snapshot uses`);
    const { stack } = this;
    let names: unknown[] = [];
    if (opcode === "GLOBAL") names = new TextDecoder().decode(bytes.subarray(at + 1, at + 256)).split("\n", 2);
    if (opcode === "STACK_GLOBAL" && stack.size >= 2) names = [2, 1].map((depth) => stack.valueAt(stack.size - depth));
    const named = names.length === 2 && names.every((name) => typeof name === "string");
    return new InputError(
      `The pickle ${named ? `names the class or function ${quote(names.join("."))}` : "asks to run code"} (${opcode}). ` +
        "A memory snapshot holds only plain data, and memtwin runs nothing from a file. " +
        "Give it the file that torch.cuda.memory._dump_snapshot() writes.",
    );
  }
}
