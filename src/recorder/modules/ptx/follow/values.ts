// What is known of a register: a sum of multiples of origins, plus a constant, plus something unknown.
import { isWide, type Origin } from "./origins.js";
import { gcd, joinPlaces, NO_PLACES, type Place, samePlaces } from "./places.js";

/** The part that a term would play if the sum were used as an address. Where two roles meet, the higher wins. */
export const ROLE = {
  /** A part of the index. */
  number: 0,
  /** Taken for a byte index only because it came second in a sum. An access wider than a byte makes that doubtful. */
  byteIndex: 1,
  /** An address divided by something unknown. Multiplied again, it is that address, aligned. */
  quotient: 2,
  /** It went through something that was not understood. */
  doubtful: 3,
  /** Probably the address, though it may be a plain number that is added to one. */
  base: 4,
  /** Certainly the address: the PTX declares or converts it as one. */
  sure: 5,
} as const;

export interface Term {
  readonly origin: Origin;
  /** What the origin is multiplied by, or NaN if that is not one known constant. */
  readonly factor: number;
  readonly role: number;
  /** Whether it is in the sum on every path. */
  readonly isAlways: boolean;
}

export interface Value {
  /** In the order of their origins' ids. */
  readonly terms: readonly Term[];
  /** Where it may point in the parameters, a stack or shared memory. */
  readonly places: readonly Place[];
  readonly constant: number;
  /** All but the constant is a multiple of this. It is 0 if there is nothing else. */
  readonly stride: number;
  /** Whether there is an unknown part, such as a thread's index. */
  readonly isLoose: boolean;
  /** Whether that part may be subtracted. */
  readonly falls: boolean;
}

export const NO_TERMS: readonly Term[] = [];
export const SOME_NUMBER = valueOf(NO_TERMS, NO_PLACES, 0, 1, true, false);

export function valueOf(
  terms: readonly Term[],
  places: readonly Place[],
  constant: number,
  stride: number,
  isLoose: boolean,
  falls: boolean,
): Value {
  return { terms, places, constant, stride, isLoose, falls };
}

export const termOf = (origin: Origin, factor: number, role: number, isAlways: boolean): Term => ({
  origin,
  factor,
  role,
  isAlways,
});

export const exactly = (constant: number): Value => valueOf(NO_TERMS, NO_PLACES, constant, 0, false, false);
export const pointingAt = (place: Place): Value => valueOf(NO_TERMS, [place], 0, 0, false, false);

export function valueFrom(origin: Origin, role: number = isWide(origin) ? ROLE.base : ROLE.number): Value {
  // Two loads through one pointer give different numbers, which must not cancel.
  const isOne = origin.kind !== "loaded" && origin.kind !== "slots";
  return valueOf([termOf(origin, 1, role, isOne)], NO_PLACES, 0, 1, !isOne, false);
}

export function withTerms(value: Value, terms: readonly Term[]): Value {
  return valueOf(terms, value.places, value.constant, value.stride, value.isLoose, value.falls);
}

export function withoutPlaces(value: Value): Value {
  const { terms, places, constant, stride, isLoose, falls } = value;
  return places.length === 0 ? value : valueOf(terms, NO_PLACES, constant, stride, isLoose, falls);
}

export function withRoles(value: Value, roleOf: (term: Term) => number): Value {
  if (value.terms.every((term) => roleOf(term) === term.role)) return value;
  return withTerms(
    value,
    value.terms.map((term) => termOf(term.origin, term.factor, roleOf(term), term.isAlways)),
  );
}

export const isPlain = (value: Value): boolean => value.terms.length === 0 && value.places.length === 0;
export const isConstant = (value: Value): boolean => value.stride === 0 && isPlain(value);
export const isBase = (term: Term): boolean => term.role >= ROLE.base;
export const isNegative = (term: Term): boolean => term.factor < 0;
export const mayFall = (value: Value): boolean => value.falls || value.terms.some(isNegative);

/** The value's only term, if the value has no other part. */
export function soleTerm({ terms, places, constant, isLoose }: Value): Term | undefined {
  return terms.length === 1 && places.length === 0 && constant === 0 && !isLoose && terms[0].isAlways
    ? terms[0]
    : undefined;
}

/** Walks two lists of terms together. `both` may drop an origin that is in each. */
export function zipTerms(
  left: readonly Term[],
  right: readonly Term[],
  both: (a: Term, b: Term) => Term | undefined,
  alone: (term: Term) => Term = (term) => term,
): Term[] {
  const terms: Term[] = [];
  for (let i = 0, j = 0; i < left.length || j < right.length;) {
    const order = i === left.length ? 1 : j === right.length ? -1 : left[i].origin.id - right[j].origin.id;
    const term = order === 0 ? both(left[i++], right[j++]) : alone(order < 0 ? left[i++] : right[j++]);
    if (term) terms.push(term);
  }
  return terms;
}

/**
 * A value that covers both `old` and `added`. It is `old` itself if that already does. `isAgain` says that the walk has
 * been here before. An offset that has changed is then widened to any number of such steps, so that the analysis ends.
 */
export function join(old: Value | undefined, added: Value, isAgain = false): Value {
  if (old === undefined || old === added) return added;
  if (old === SOME_NUMBER && isPlain(added) && !added.falls && added.constant >= 0) return old;
  let falls = old.falls || added.falls || (isAgain && added.constant < old.constant);
  const either = (a: Term, b: Term): Term => {
    const isSame = Object.is(a.factor, b.factor);
    if (!isSame && (isNegative(a) || isNegative(b))) falls = true;
    return termOf(a.origin, isSame ? a.factor : NaN, Math.max(a.role, b.role), a.isAlways && b.isAlways);
  };
  const hasTerms = old.terms.length + added.terms.length > 0;
  const terms = hasTerms ? zipTerms(old.terms, added.terms, either, sometimes) : NO_TERMS;
  const joined = valueOf(
    terms,
    joinPlaces(old.places, added.places, isAgain),
    isAgain ? old.constant : Math.min(old.constant, added.constant),
    gcd(gcd(old.stride, added.stride), old.constant - added.constant),
    old.isLoose || added.isLoose || old.constant !== added.constant,
    falls,
  );
  return isSame(old, joined) ? old : joined;
}

export const sometimes = (term: Term): Term =>
  term.isAlways ? termOf(term.origin, term.factor, term.role, false) : term;

export function isSame(a: Value, b: Value): boolean {
  if (a === b) return true;
  if (a.constant !== b.constant || a.stride !== b.stride || a.isLoose !== b.isLoose || a.falls !== b.falls)
    return false;
  return (
    a.terms.length === b.terms.length &&
    a.terms.every(({ origin, factor, role, isAlways }, at) => {
      const other = b.terms[at];
      return (
        origin === other.origin && Object.is(factor, other.factor) && role === other.role && isAlways === other.isAlways
      );
    }) &&
    samePlaces(a.places, b.places)
  );
}
