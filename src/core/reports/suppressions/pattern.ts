import type { Finding } from "../../simulator/index.js";

/** In a pattern, it stands for any run of digits. */
export const ANY_NUMBER = "<n>";
const NUMBERS = /\d+|<n>/g;

export interface PlacePattern {
  /** A place is matched by its site or, if it has none, by its op's text. Never by its line, which any edit moves. */
  readonly by: "site" | "op";
  readonly text: string;
}

/** The findings that one entry of a suppression file stands for. */
export interface Pattern {
  readonly kind: string;
  readonly places: readonly PlacePattern[];
}

/** The narrowest pattern that a finding matches. */
export function patternOf({ kind, places }: Finding<string>): Pattern {
  return { kind, places: places.map(({ site, text }) => (site ? { by: "site", text: site } : { by: "op", text })) };
}

export function keyOf({ kind, places }: Pattern): string {
  return JSON.stringify([kind, ...places.flatMap(({ by, text }) => [by, text])]);
}

/** The runs of digits and the `<n>` wildcards in all of a pattern's places, in order. */
export function numbersOf({ places }: Pattern): string[] {
  return places.flatMap(({ text }) => text.match(NUMBERS) ?? []);
}

/** Replaces the chosen numbers with `<n>`. `index` counts them as `numbersOf` lists them. */
export function widened({ kind, places }: Pattern, chosen: (index: number, place: PlacePattern) => boolean): Pattern {
  let index = 0;
  const widen = (place: PlacePattern): PlacePattern => ({
    by: place.by,
    text: place.text.replace(NUMBERS, (number) => (chosen(index++, place) ? ANY_NUMBER : number)),
  });
  return { kind, places: places.map(widen) };
}
