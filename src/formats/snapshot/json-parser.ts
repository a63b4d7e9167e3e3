import { InputError, orElse, quote } from "../../core/support/index.js";
import * as Wasm from "../../core/wasm/generated/snapshot.js";
import type { ChunkParser } from "../pickle/feed.js";
import { checkStringBytes, tooDeep, type ValueStack } from "../pickle/value-stack.js";
import { narrowedAddress } from "./addresses.js";

/** A long list is handed over in batches, as a pickle's is. */
const BATCH_VALUES = 1000;
const MAX_LITERAL_BYTES = 400;
const [QUOTE, BACKSLASH, COMMA, COLON, NEWLINE, SPACE] = [0x22, 0x5c, 0x2c, 0x3a, 0x0a, 0x20];
const [OPEN_LIST, CLOSE_LIST, OPEN_DICT, CLOSE_DICT] = [0x5b, 0x5d, 0x7b, 0x7d];
const [VALUE, KEY, AFTER_KEY, AFTER_VALUE] = [0, 1, 2, 3];
const LITERALS: Record<string, number> = { true: Wasm.TRUE, false: Wasm.FALSE, null: Wasm.NONE };

/** Reads JSON of any length onto a `ValueStack`. `JSON.parse` would need the whole text, and an object for each event. */
export class JsonParser implements ChunkParser {
  done = false;
  neededBytes = 0;
  private expected = VALUE;
  private line = 1;
  /** For each open container, where its items start on the stack, and the byte that closes it. */
  private readonly starts: number[] = [];
  private readonly closers: number[] = [];

  constructor(private readonly stack: ValueStack) {}

  parse(bytes: Uint8Array, last: boolean): number {
    const { stack, starts, closers } = this;
    this.neededBytes = 0;
    for (let at = 0; at < bytes.length; at++) {
      const byte = bytes[at];
      if (byte <= SPACE) {
        if (byte === NEWLINE) this.line++;
      } else if (this.expected === AFTER_KEY) {
        if (byte !== COLON) throw this.unexpected(bytes, at);
        this.expected = VALUE;
      } else if (this.expected === AFTER_VALUE && starts.length === 0) {
        throw new InputError(
          "The file holds more than one JSON value, so it is not a PyTorch memory snapshot. If it is a plan, use memtwin run.",
        );
      } else if (byte === CLOSE_LIST || byte === CLOSE_DICT) {
        if (byte !== closers.pop()) throw this.unexpected(bytes, at);
        this.moveItems(byte, starts.pop()!);
        this.expected = AFTER_VALUE;
      } else if (this.expected === AFTER_VALUE) {
        if (byte !== COMMA) throw this.unexpected(bytes, at);
        const [start, closer] = [starts[starts.length - 1], closers[closers.length - 1]];
        if (stack.size - start >= BATCH_VALUES) this.moveItems(closer, start);
        this.expected = closer === CLOSE_DICT ? KEY : VALUE;
      } else if (this.expected === KEY && byte !== QUOTE) {
        throw this.unexpected(bytes, at);
      } else if (byte === OPEN_LIST || byte === OPEN_DICT) {
        stack.push(byte === OPEN_DICT ? Wasm.EMPTY_DICT : Wasm.EMPTY_LIST);
        closers.push(byte === OPEN_DICT ? CLOSE_DICT : CLOSE_LIST);
        if (starts.push(stack.size) > Wasm.MAX_DEPTH) throw tooDeep();
        this.expected = byte === OPEN_DICT ? KEY : VALUE;
      } else {
        const next = byte === QUOTE ? this.string(bytes, at) : this.literal(bytes, at);
        if (next === at) {
          // Waiting for twice as much keeps a long token from being scanned once for each chunk.
          this.neededBytes = 2 * (bytes.length - at);
          return at;
        }
        this.expected = this.expected === KEY ? AFTER_KEY : AFTER_VALUE;
        at = next - 1;
      }
    }
    this.done = last && starts.length === 0 && this.expected === AFTER_VALUE;
    return bytes.length;
  }

  private moveItems(closer: number, start: number): void {
    if (closer === CLOSE_DICT) this.stack.setItems(start);
    else this.stack.appendItems(start);
  }

  /** Gives the position after the string, or `start` if its end has not come. */
  private string(bytes: Uint8Array, start: number): number {
    let escaped = false;
    let at = start + 1;
    for (; at < bytes.length && bytes[at] !== QUOTE; at++) {
      if (bytes[at] !== BACKSLASH) continue;
      escaped = true;
      at++;
    }
    checkStringBytes(at - start);
    if (at >= bytes.length) return start;
    const handle = this.stack.stringHandle(bytes, start + 1, at);
    this.stack.push(escaped ? this.unescaped(handle) : handle);
    return at + 1;
  }

  private readonly unescapedHandles = new Map<number, number>();

  private unescaped(raw: number): number {
    let handle = this.unescapedHandles.get(raw);
    if (handle !== undefined) return handle;
    const quoted = `"${this.stack.textOf(raw)}"`;
    const text = orElse(() => JSON.parse(quoted) as string, null);
    if (text === null) throw new InputError("The JSON is damaged: a string has a bad escape.", { line: this.line });
    const bytes = new TextEncoder().encode(text);
    this.unescapedHandles.set(raw, (handle = this.stack.stringHandle(bytes, 0, bytes.length)));
    return handle;
  }

  /** A number, `true`, `false` or `null`. */
  private literal(bytes: Uint8Array, start: number): number {
    let value = 0;
    let at = start;
    for (; at < bytes.length && bytes[at] >= 0x30 && bytes[at] <= 0x39; at++) value = value * 10 + (bytes[at] - 0x30);
    const digitsEnd = at;
    const ends = (byte: number): boolean =>
      byte <= SPACE || byte === COMMA || byte === CLOSE_LIST || byte === CLOSE_DICT;
    while (at < bytes.length && !ends(bytes[at])) at++;
    if (at === start || at - start > MAX_LITERAL_BYTES) throw this.unexpected(bytes, start);
    if (at === bytes.length) return start;
    if (at === digitsEnd) {
      const isWide = value >= 2 ** 63;
      this.stack.push(
        Wasm.NUMBER,
        isWide ? narrowedAddress(BigInt(String.fromCharCode(...bytes.subarray(start, at)))) : value,
      );
      return at;
    }
    const text = String.fromCharCode(...bytes.subarray(start, at));
    if (Object.hasOwn(LITERALS, text)) this.stack.push(LITERALS[text]);
    // Python writes NaN and Infinity as they are.
    else if (text === "NaN" || !Number.isNaN(Number(text))) this.stack.push(Wasm.NUMBER, Number(text));
    else throw this.unexpected(bytes, start);
    return at;
  }

  private unexpected(bytes: Uint8Array, at: number): InputError {
    const text = new TextDecoder().decode(bytes.subarray(at, at + 20));
    return new InputError(`The JSON is damaged at ${quote(text)}. Write the snapshot with json.dump().`, {
      line: this.line,
    });
  }
}
