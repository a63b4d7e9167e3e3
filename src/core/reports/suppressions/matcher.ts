import type { Finding } from "../../simulator/index.js";
import { groupBy } from "../groups.js";
import { ANY_NUMBER, keyOf, numbersOf, type Pattern, patternOf, widened } from "./pattern.js";

/** A key that is equal for all patterns that differ only in their numbers. */
const shapeOf = (pattern: Pattern): string => keyOf(widened(pattern, () => true));

/** A `*` for each number that a pattern leaves open, and a `=` for each that it spells out. */
const maskOf = (pattern: Pattern): string =>
  numbersOf(pattern)
    .map((number) => (number === ANY_NUMBER ? "*" : "="))
    .join("");

/** Returns a function that finds the entries which a finding matches. It uses hash tables, since both may be many. */
export function matcherOf<Entry extends Pattern>(entries: readonly Entry[]): (finding: Finding<string>) => Entry[] {
  const byKey = new Map(groupBy(entries, keyOf).map((equal) => [keyOf(equal[0]), equal]));
  const masks = new Map(groupBy(entries, shapeOf).map((alike) => [shapeOf(alike[0]), [...new Set(alike.map(maskOf))]]));
  return (finding) => {
    const pattern = patternOf(finding);
    return (masks.get(shapeOf(pattern)) ?? []).flatMap(
      (mask) => byKey.get(keyOf(widened(pattern, (index) => mask[index] === "*"))) ?? [],
    );
  };
}
