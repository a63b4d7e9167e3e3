// Cuts PTX into words and marks, and passes over its comments.
import { InputError } from "../../../../core/support/index.js";

const code = (character: string): number => character.charCodeAt(0);
const [DOT, COLON, SLASH, STAR, QUOTE, HASH, SPACE, LINE_FEED, BACKSLASH] = [...'.:/*"# \n\\'].map(code);
const BYTE_ORDER_MARK = 0xfeff;
const IS_IN_WORD = Uint8Array.from({ length: 128 }, (_, at) => Number(/[\w$%.]/.test(String.fromCharCode(at))));

export class Tokens {
  /** The token at hand, or "" at the end. A directive's parts come one by one, an opcode's all together. */
  current = "";
  /** Where it starts in the text. */
  start = 0;
  private end = 0;

  constructor(
    private readonly text: string,
    private readonly title: string,
  ) {
    this.take();
  }

  take(): string {
    const { text, current } = this;
    const start = this.skipBlanks(this.end);
    const first = text.charCodeAt(start);
    let end = start + 1;
    if (first === QUOTE) {
      end = this.endOfString(end);
    } else if (first < 128 && IS_IN_WORD[first]) {
      while (end < text.length) {
        const next = text.charCodeAt(end);
        if (next < 128 && IS_IN_WORD[next] && (next !== DOT || first !== DOT)) end++;
        else if (next === COLON && text.charCodeAt(end + 1) === COLON) end += 2;
        else break;
      }
    }
    this.start = start;
    this.end = end;
    this.current = text.slice(start, end);
    return current;
  }

  /** Takes the token at hand if it is this one. */
  accept(token: string): boolean {
    if (this.current !== token) return false;
    this.take();
    return true;
  }

  isAtEnd(): boolean {
    return this.current === "";
  }

  isAtDirective(): boolean {
    return this.current.charCodeAt(0) === DOT;
  }

  isAtWord(): boolean {
    return IS_IN_WORD[this.current.charCodeAt(0)] === 1;
  }

  /** Passes over the token at hand and what follows on its line. */
  skipLine(): void {
    this.end = this.endOfLine(this.end);
    this.take();
  }

  /** Passes over the braces at hand. Debug sections are most of a debug build, so this makes no tokens of them. */
  skipBraces(): void {
    const marks = /[{}"]|\/[/*]/g;
    let depth = 0;
    marks.lastIndex = this.start;
    do {
      const { 0: mark, index } = marks.exec(this.text) ?? this.fail("a { is never closed");
      if (mark === "{") depth++;
      else if (mark === "}") depth--;
      else marks.lastIndex = mark === '"' ? this.endOfString(index + 1) : this.skipBlanks(index);
    } while (depth > 0);
    this.end = marks.lastIndex;
    this.take();
  }

  fail(cause: string, at = this.start): never {
    let line = 1;
    for (let end = this.endOfLine(0); end < Math.min(at, this.text.length); end = this.endOfLine(end + 1)) line++;
    throw new InputError(`${this.title}, line ${line}: ${cause}`, { line });
  }

  private skipBlanks(from: number): number {
    const { text } = this;
    let at = from;
    while (at < text.length) {
      const next = text.charCodeAt(at);
      if (next <= SPACE || next === BYTE_ORDER_MARK) at++;
      else if (next === HASH || (next === SLASH && text.charCodeAt(at + 1) === SLASH)) at = this.endOfLine(at);
      else if (next === SLASH && text.charCodeAt(at + 1) === STAR) {
        const close = text.indexOf("*/", at + 2);
        if (close < 0) this.fail("a comment is never closed", at);
        at = close + 2;
      } else break;
    }
    return at;
  }

  private endOfLine(from: number): number {
    const end = this.text.indexOf("\n", from);
    return end < 0 ? this.text.length : end;
  }

  private endOfString(from: number): number {
    for (let at = from; at < this.text.length; at++) {
      const next = this.text.charCodeAt(at);
      if (next === QUOTE || next === LINE_FEED) return at + 1;
      if (next === BACKSLASH) at++;
    }
    return this.text.length;
  }
}

export function isNumber(token: string): boolean {
  const first = token.charCodeAt(0);
  return first >= 48 && first <= 57;
}

/** The value of a whole number as PTX spells it, or nothing for any other token. */
export function wholeNumber(token: string): bigint | undefined {
  if (token.length > 70 || !/^(0x[\da-f]+|0b[01]+|0[0-7]*|[1-9]\d*)u?$/i.test(token)) return undefined;
  return BigInt(token.replace(/u$/i, "").replace(/^0(?=\d)/, "0o"));
}

/** The same as a signed number of 64 bits, rounded if it must be, or NaN. */
export function numberOf(token: string): number {
  const decimal = token === "0" || (token[0] !== "0" && token.length < 16) ? Number(token) : NaN;
  if (Number.isInteger(decimal)) return decimal;
  const whole = wholeNumber(token);
  return whole === undefined ? NaN : Number(BigInt.asIntN(64, whole));
}
