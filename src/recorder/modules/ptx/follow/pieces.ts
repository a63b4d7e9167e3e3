// Cuts values into bytes and puts them together again, as copies of structs and shuffles of addresses do.
import { isWide, type Origins } from "./origins.js";
import { add, scale, scramble } from "./sums.js";
import {
  exactly,
  isConstant,
  ROLE,
  soleTerm,
  type Term,
  termOf,
  type Value,
  valueFrom,
  withoutPlaces,
  withRoles,
  withTerms,
} from "./values.js";

/** `bytes` bytes of a value, from `offset` on. */
export function slice(origins: Origins, value: Value, offset: number, bytes: number): Value {
  if (offset === 0 && bytes >= 8) return value;
  if (isConstant(value)) {
    const part = Math.floor(value.constant / 256 ** offset);
    return Math.abs(part) < 256 ** bytes ? exactly(part) : scramble(value, value);
  }
  const term = soleTerm(value);
  if (term?.origin.kind === "field") {
    const skipped = offset - Math.log2(term.factor) / 8;
    const kept = Math.min(bytes, term.origin.bytes - skipped);
    if (Number.isInteger(skipped) && term.factor <= 1 && kept > 0) {
      return valueFrom(origins.field(term.origin.offset + skipped, kept));
    }
  }
  // Only the lowest piece keeps the places, so that joining the pieces again gives the original places.
  return withRoles(offset === 0 ? value : scale(withoutPlaces(value), 256 ** -offset), () => ROLE.number);
}

/** Joins two values that have no set bit in common, such as the halves of a word. */
export function combine(origins: Origins, a: Value, b: Value): Value {
  const whole = add(a, b);
  if (a.terms.length === 0 || b.terms.length === 0) return whole;
  const inA = new Set(a.terms.map((term) => term.origin));
  const inBoth = new Set(b.terms.map((term) => term.origin).filter((origin) => inA.has(origin) && isWide(origin)));
  const terms = whole.terms.map((term) =>
    inBoth.has(term.origin) ? termOf(term.origin, NaN, Math.max(term.role, ROLE.base), false) : term,
  );
  return withTerms(whole, mergeFields(origins, terms));
}

/** Parts of the same size side by side, the lowest first. */
export function pack(origins: Origins, parts: readonly Value[], bytes: number): Value {
  const whole = parts.reduce((low, part, at) => combine(origins, low, scale(part, 256 ** (at * bytes))));
  if (parts.length * bytes < 8) return withRoles(whole, () => ROLE.number);
  // Halves that were shuffled bytewise may still be an address.
  return withRoles(whole, ({ factor, role }) => (Number.isNaN(factor) ? Math.max(role, ROLE.doubtful) : role));
}

/** Merges fields that are adjacent both in the parameters and in the value into one wider field. */
function mergeFields(origins: Origins, terms: readonly Term[]): readonly Term[] {
  const offsetOf = ({ origin }: Term): number => (origin.kind === "field" ? origin.offset : -1);
  const merged: Term[] = [];
  for (const term of terms.toSorted((a, b) => offsetOf(a) - offsetOf(b))) {
    const last = merged.at(-1);
    const [low, high] = [last?.origin, term.origin];
    if (
      last &&
      low?.kind === "field" &&
      high.kind === "field" &&
      low.offset + low.bytes === high.offset &&
      low.bytes + high.bytes <= 8 &&
      last.factor * 256 ** low.bytes === term.factor
    ) {
      const origin = origins.field(low.offset, low.bytes + high.bytes);
      const role = isWide(origin) && last.factor === 1 ? ROLE.base : ROLE.number;
      merged[merged.length - 1] = termOf(origin, last.factor, role, last.isAlways && term.isAlways);
    } else merged.push(term);
  }
  // If a merged field was also there whole, keep only one term for it.
  merged.sort((a, b) => a.origin.id - b.origin.id || b.role - a.role);
  return merged.filter((term, at) => term.origin !== merged[at - 1]?.origin);
}
