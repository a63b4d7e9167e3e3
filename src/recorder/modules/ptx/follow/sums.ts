// Sums and multiples of values. This is where an address is told from the index that is added to it.
import { isWide } from "./origins.js";
import { blurred, divided, gcd, joinPlaces, moved, multiplied, NO_PLACES, type Place } from "./places.js";
import {
  exactly,
  isBase,
  isConstant,
  isNegative,
  mayFall,
  NO_TERMS,
  ROLE,
  type Term,
  termOf,
  type Value,
  valueOf,
  withRoles,
  zipTerms,
} from "./values.js";

const asNumber = (): number => ROLE.number;
const isSure = (term: Term): boolean => term.role === ROLE.sure;

/** Whether the value is certainly an address, so that whatever is added to it must be an index. */
function isAddress({ terms }: Value): boolean {
  return terms.some(isSure) && terms.every((term) => isSure(term) || term.role < ROLE.doubtful);
}

/** `isInOrder` is for unoptimised code, where an address still comes before its index among the operands. */
export function add(a: Value, b: Value, isInOrder = false): Value {
  if (b.terms.length === 0) return sum(a, b);
  if (isAddress(a) || (isInOrder && a.places.length > 0)) return sum(a, asIndex(b, ROLE.number));
  if (isAddress(b)) return sum(asIndex(a, ROLE.number), b);
  return sum(a, isInOrder && a.terms.some(isBase) ? asIndex(b, ROLE.byteIndex) : b);
}

/**
 * Lowers the roles in a value that is being added to an address. A parameter keeps its role, in case it is the real
 * address. That is harmless if its value at the launch turns out not to be an address.
 */
function asIndex(value: Value, roleOfElement: number): Value {
  const isCount = value.terms.some((term) => isNegative(term) && isWide(term.origin));
  return withRoles(value, ({ origin: { kind }, role }) => {
    if (role === ROLE.sure) return role;
    return isCount ? ROLE.number : kind === "loaded" || kind === "slots" ? Math.min(role, roleOfElement) : role;
  });
}

export function subtract(a: Value, b: Value): Value {
  if (b.places.length > 0 && !b.terms.some(isBase)) return scramble(a, b, true, NO_PLACES);
  // The distance between two addresses is a count.
  const isDistance = isAddress(b) && !b.terms.some(isNegative);
  const subtracted = new Set(b.terms.filter(isBase).map((term) => term.origin));
  const rest = withRoles(a, ({ origin, role }) => (isDistance || subtracted.has(origin) ? ROLE.number : role));
  return sum(rest, scale(b, -1));
}

function sum(a: Value, b: Value): Value {
  const constant = a.constant + b.constant;
  const falls = a.falls || b.falls;
  let terms = a.terms.length === 0 ? b.terms : a.terms;
  if (a.terms.length > 0 && b.terms.length > 0) {
    // When an address cancels out, another term inherits its role. In `p + (q - p)`, q is the address. In `p[q - p -
    // 1]`, q is more likely the end of p's buffer, so it is only doubtful.
    const isExact = !falls && constant >= 0;
    let heir: number = ROLE.number;
    terms = zipTerms(a.terms, b.terms, (x, y) => {
      const [factor, role, isAlways] = [x.factor + y.factor, Math.max(x.role, y.role), x.isAlways && y.isAlways];
      if (factor === 0 && role >= ROLE.base) heir = Math.max(heir, isExact && isAlways ? ROLE.base : ROLE.doubtful);
      const isGone = factor === 0 && isAlways && (isExact || role < ROLE.base);
      return isGone ? undefined : termOf(x.origin, isAlways && factor !== 0 ? factor : NaN, role, isAlways);
    });
    if (heir !== ROLE.number) {
      terms = terms.map((term) =>
        term.factor === 1 && isWide(term.origin)
          ? termOf(term.origin, 1, Math.max(term.role, heir), term.isAlways)
          : term,
      );
    }
  }
  const places = joinPlaces(movedBy(a.places, b), movedBy(b.places, a), false);
  return checked(valueOf(terms, places, constant, gcd(a.stride, b.stride), a.isLoose || b.isLoose, falls));
}

function movedBy(places: readonly Place[], by: Value): readonly Place[] {
  if (places.length === 0) return places;
  if (by.places.length > 0 || !Number.isSafeInteger(by.constant)) return blurred(places);
  return places.map((place) => moved(place, by.constant, by.stride, mayFall(by)));
}

/** A factor below 1 is a division, which rounds. */
export function scale(value: Value, by: number): Value {
  if (by === 1) return value;
  if (by === 0) return exactly(0);
  if (isConstant(value)) return checked(exactly(Math.trunc(value.constant * by) + 0));
  const terms = value.terms.map(({ origin, factor, isAlways }) => {
    // Shifting down and up again aligns an address.
    const isRestored = factor * by === 1 && factor > 0 && factor < 1 && isWide(origin);
    return termOf(origin, factor * by, isRestored ? ROLE.base : ROLE.number, isAlways);
  });
  const falls = value.falls || (by < 0 && (value.isLoose || terms.some((term) => Number.isNaN(term.factor))));
  const stride = Number.isInteger(by) ? Math.abs(value.stride * by) : 1;
  const constant = Math.trunc(value.constant * by) + 0;
  return checked(
    valueOf(
      terms,
      by < 0 ? NO_PLACES : by < 1 ? divided(value.places) : multiplied(value.places),
      constant,
      stride,
      value.isLoose,
      falls,
    ),
  );
}

/** Makes the constant and the stride unknown if either is too large to be exact. */
function checked(value: Value): Value {
  if (Number.isSafeInteger(value.constant) && Number.isSafeInteger(value.stride)) return value;
  return valueOf(value.terms, value.places, 0, 1, true, value.falls);
}

/** A value that depends on `a` and `b` in an untracked way. `roleOf` gives each term's role in the result. */
export function scramble(
  a: Value,
  b: Value,
  falls = false,
  places = joinPlaces(blurred(a.places), blurred(b.places), false),
  roleOf: (term: Term) => number = asNumber,
): Value {
  const vague = (term: Term): Term => termOf(term.origin, NaN, roleOf(term), false);
  const terms =
    a.terms.length + b.terms.length === 0
      ? NO_TERMS
      : zipTerms(a.terms, b.terms, (x, y) => vague(roleOf(x) > roleOf(y) ? x : y), vague);

  return valueOf(terms, places, 0, 1, true, falls || mayFall(a) || mayFall(b));
}
