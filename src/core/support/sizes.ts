import { InputError } from "./errors.js";
import { quote } from "./text.js";

export const MIB = 2 ** 20;
const PREFIXES = "kmgtp";

/** Reads `4096`, `24GiB` (powers of 1024), `24GB` (powers of 1000) or `1.5 gib` as whole bytes, rounding down. */
export function parseSize(text: string): number {
  const match = /^(\d{1,20})(?:\.(\d{1,20}))?\s*(?:([kmgtp])(i?)b|b|bytes?)?$/.exec(text.trim().toLowerCase());
  if (!match || (match[2] && !match[3])) {
    throw new InputError(
      `${quote(text)} is not a size. Write whole bytes, or a number and a unit: 24GiB, 24GB, 512MiB.`,
    );
  }
  const [, whole, fraction = "", prefix, binary] = match;
  const unit = prefix ? (binary ? 1024n : 1000n) ** BigInt(PREFIXES.indexOf(prefix) + 1) : 1n;
  const bytes = (BigInt(whole + fraction) * unit) / 10n ** BigInt(fraction.length);
  if (bytes > Number.MAX_SAFE_INTEGER) throw new InputError(`${quote(text)} is over the largest size, 2^53 - 1 bytes.`);
  return Number(bytes);
}

/** Bytes for people: `512 B`, `1.50 GiB`. */
export function formatSize(bytes: number): string {
  let scaled = bytes;
  let power = 0;
  while (Math.abs(scaled) >= 1024 && power < PREFIXES.length) {
    scaled /= 1024;
    power++;
  }
  if (power === 0) return `${bytes} B`;
  return `${Number.isInteger(scaled) ? scaled : scaled.toFixed(2)} ${PREFIXES[power - 1].toUpperCase()}iB`;
}
