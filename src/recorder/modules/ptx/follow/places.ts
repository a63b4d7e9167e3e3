// A _place_ is an address in memory whose contents the analysis tracks: the parameters, a stack or shared memory.

export interface Area {
  readonly kind: "parameters" | "private" | "shared";
}

export interface Place {
  readonly area: Area;
  readonly offset: number;
  /** An unknown multiple of this is added to the offset. It is 0 if the offset is exact. */
  readonly stride: number;
  /** Whether that multiple may be negative. */
  readonly falls: boolean;
  /** The bounds of the object that it points into, which no index leaves. */
  readonly start: number;
  readonly end: number;
  /** Whether it was divided, and must be multiplied again to be an address. */
  readonly isDivided: boolean;
}

export const NO_PLACES: readonly Place[] = [];
/** More exact places than this in one object become one with a stride. */
const MOST_IN_OBJECT = 8;

export function gcd(a: number, b: number): number {
  if (!Number.isSafeInteger(a) || !Number.isSafeInteger(b)) return 1;
  while (b !== 0) {
    const rest = a % b;
    a = b;
    b = rest;
  }
  return Math.abs(a);
}

export function placeAt(area: Area, start: number, end: number): Place {
  return { area, offset: start, stride: 0, falls: false, start, end, isDivided: false };
}

export function moved(place: Place, by: number, step: number, mayFall: boolean, isDivided = place.isDivided): Place {
  const { area, offset, stride, falls, start, end } = place;
  return { area, offset: offset + by, stride: gcd(stride, step), falls: falls || mayFall, start, end, isDivided };
}

/** Widens each place to anywhere in its object. */
export function blurred(places: readonly Place[], isDivided?: boolean): readonly Place[] {
  if (places.length === 0) return places;
  return places.reduce((all, place) => joinPlaces(all, [moved(place, 0, 1, true, isDivided)], true), NO_PLACES);
}

export const divided = (places: readonly Place[]): readonly Place[] => blurred(places, true);

/** A multiple of an address is not an address, unless the multiplication undoes a division, as in aligning it. */
export function multiplied(places: readonly Place[]): readonly Place[] {
  return places.length === 0
    ? places
    : blurred(
        places.filter((place) => place.isDivided),
        false,
      );
}

/** The lowest offset within its object that a place with a stride can have. */
export function lowestOffset({ area, offset, stride, falls, start }: Place): number {
  const isAnywhere = falls || offset < start || area.kind === "shared";
  return isAnywhere ? start + ((((offset - start) % stride) + stride) % stride) : offset;
}

const inSameObject = (a: Place, b: Place): boolean =>
  a.area === b.area && a.start === b.start && a.end === b.end && a.isDivided === b.isDivided;

function covers(a: Place, b: Place): boolean {
  if (!inSameObject(a, b)) return false;
  if (a.stride === 0) return b.stride === 0 && a.offset === b.offset;
  return (
    gcd(gcd(a.stride, b.stride), a.offset - b.offset) === a.stride && (a.falls || (!b.falls && b.offset >= a.offset))
  );
}

export function joinPlaces(old: readonly Place[], added: readonly Place[], isAgain: boolean): readonly Place[] {
  if (old.length === 0 || old === added) return added;
  let places = old;
  for (const place of added) {
    if (places.some((other) => covers(other, place))) continue;
    const near = places.filter((other) => inSameObject(other, place));
    if (near.length < (isAgain ? 1 : MOST_IN_OBJECT)) {
      places = [...places, place];
      continue;
    }
    let wide = near[0];
    for (const other of [...near, place]) {
      const lower = Math.min(other.offset - wide.offset, 0);
      const falls = other.falls || (isAgain && other === place && lower < 0);
      wide = moved(wide, lower, gcd(other.stride, other.offset - wide.offset), falls);
    }
    places = [...places.filter((other) => !inSameObject(other, place)), wide];
  }
  return places;
}

export function samePlaces(a: readonly Place[], b: readonly Place[]): boolean {
  return a === b || (a.length === b.length && a.every((place, at) => covers(place, b[at]) && covers(b[at], place)));
}
