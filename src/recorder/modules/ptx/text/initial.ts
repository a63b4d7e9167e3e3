// Reads a variable's initializer.
import { isNumber, type Tokens, wholeNumber } from "./tokens.js";

export interface Initial {
  /** An address among them is left zero, since the variables have none yet. */
  readonly bytes: Uint8Array;
  /** The variables and functions whose addresses it holds. */
  readonly names: readonly string[];
  /** How many items its outermost braces hold. */
  readonly rows: number;
}

/** Rows that are only partly given leave gaps, so a short text could otherwise ask for a huge array. */
const MOST_BYTES_PER_CHARACTER = 4096;

/** Reads what follows the `=`. `shape` has the lengths of an array's dimensions. */
export function readInitial(tokens: Tokens, type: string, shape: readonly number[]): Initial {
  const size = Math.min(Number(/\d+/.exec(type)?.[0] ?? 8) / 8, 16) * (type.endsWith("x2") ? 2 : 1);
  const rowLengths = shape.map(() => 1);
  for (let at = shape.length - 2; at >= 0; at--) rowLengths[at] = rowLengths[at + 1] * shape[at + 1];
  const { start } = tokens;
  const names = new Set<string>();
  const openRows: number[] = [];
  let bytes = new Uint8Array(16);
  let [index, used] = [0, 0];

  do {
    if (tokens.isAtEnd() || tokens.current === ";") tokens.fail("a variable's first value is cut short", start);
    if (tokens.accept("{")) openRows.push(index);
    else if (tokens.accept("}")) {
      const rowStart = openRows.pop() ?? tokens.fail("a } closes nothing");
      index = Math.max(index, rowStart + (rowLengths[openRows.length - 1] ?? 0));
    } else if (!tokens.accept(",")) {
      let bits = readElement(tokens, type, names);
      used = ++index * size;
      if (used > (tokens.start - start) * MOST_BYTES_PER_CHARACTER) tokens.fail("a variable's rows are too sparse");
      if (used > bytes.length) {
        const larger = new Uint8Array(used * 2);
        larger.set(bytes);
        bytes = larger;
      }
      for (let at = used - size; at < used && bits !== 0n; at++, bits >>= 8n) bytes[at] = Number(bits & 255n);
    }
  } while (openRows.length > 0);
  return { bytes: bytes.slice(0, used), names: [...names], rows: Math.ceil(index / (rowLengths[0] || 1)) };
}

function readElement(tokens: Tokens, type: string, names: Set<string>): bigint {
  let text = "";
  let isAddress = false;
  while (!tokens.isAtEnd() && !",;}".includes(tokens.current)) {
    if (tokens.isAtWord() && !tokens.isAtDirective() && !isNumber(tokens.current)) {
      isAddress = true;
      if (tokens.current !== "generic") names.add(tokens.current);
    }
    text += tokens.take();
  }
  if (isAddress) return 0n;
  if (type === "f32" || type === "f64") return floatBits(text, type);
  if (/^0[fd][\da-f]{8,16}$/i.test(text)) return BigInt(`0x${text.slice(2)}`);
  return text.startsWith("-") ? -(wholeNumber(text.slice(1)) ?? 0n) : (wholeNumber(text) ?? 0n);
}

function floatBits(text: string, type: "f32" | "f64"): bigint {
  const view = new DataView(new ArrayBuffer(8));
  let value = Number(text);
  const exact = /^(-?)0([fd])([\da-f]{8,16})$/i.exec(text);
  if (exact) {
    const bits = BigInt(`0x${exact[3]}`);
    const isSingle = exact[2].toLowerCase() === "f";
    if (!exact[1] && isSingle === (type === "f32")) return bits;
    view.setBigUint64(0, bits, true);
    value = (isSingle ? view.getFloat32(0, true) : view.getFloat64(0, true)) * (exact[1] ? -1 : 1);
  }
  if (type === "f32") view.setFloat32(0, value, true);
  else view.setFloat64(0, value, true);
  return view.getBigUint64(0, true);
}
