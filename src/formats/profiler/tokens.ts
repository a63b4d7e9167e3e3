// Kineto writes its JSON by hand, and real traces have quotes that are not escaped, values that are missing and commas
// too many. So these functions find where a token ends, and do not hold it to JSON's grammar.

export const [QUOTE, BACKSLASH, COMMA, COLON, SPACE] = [0x22, 0x5c, 0x2c, 0x3a, 0x20];
export const [OPEN_LIST, CLOSE_LIST, OPEN_DICT, CLOSE_DICT] = [0x5b, 0x5d, 0x7b, 0x7d];
/** A position that says that the token's end has not come yet. */
export const INCOMPLETE = -1;

const [ZERO, POINT] = [0x30, 0x2e];
const FOLLOWS_A_TOKEN = new Uint8Array(256);
for (const byte of [COMMA, COLON, CLOSE_LIST, CLOSE_DICT]) FOLLOWS_A_TOKEN[byte] = 1;

export function skipSpace(bytes: Uint8Array, at: number): number {
  while (at < bytes.length && bytes[at] <= SPACE) at++;
  return at;
}

/** The position after the string that opens at `at`. A quote closes it only before what can follow a string. */
export function endOfString(bytes: Uint8Array, at: number): number {
  for (at++; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === BACKSLASH) at++;
    else if (byte === QUOTE) {
      const next = skipSpace(bytes, at + 1);
      if (next < bytes.length && FOLLOWS_A_TOKEN[bytes[next]]) return at + 1;
    }
  }
  return INCOMPLETE;
}

/** The position after a number or a bare word. */
export function endOfWord(bytes: Uint8Array, at: number): number {
  while (at < bytes.length && bytes[at] > SPACE && !FOLLOWS_A_TOKEN[bytes[at]]) at++;
  return at < bytes.length ? at : INCOMPLETE;
}

const decoder = new TextDecoder();

export function textBetween(bytes: Uint8Array, from: number, to: number): string {
  return decoder.decode(bytes.subarray(from, to));
}

/** NaN if it is no number. Plain decimals, which nearly all are, are read without making a string. */
export function numberBetween(bytes: Uint8Array, from: number, to: number): number {
  let [whole, fraction, scale, at] = [0, 0, 1, from];
  for (; at < to && bytes[at] >= ZERO && bytes[at] <= ZERO + 9; at++) whole = 10 * whole + (bytes[at] - ZERO);
  if (bytes[at] === POINT) {
    for (at++; at < to && bytes[at] >= ZERO && bytes[at] <= ZERO + 9; at++, scale *= 10) {
      fraction = 10 * fraction + (bytes[at] - ZERO);
    }
  }
  if (from === to) return NaN;
  return at === to && whole < 2 ** 53 ? whole + fraction / scale : Number(textBetween(bytes, from, to));
}
