import type { Finding, Outline } from "../simulator/index.js";
import { describeValue, InputError } from "../support/index.js";

/** Findings that are taken for one bug, in the order in which they came. It is never empty. */
export type Group<Item = Finding<string>> = readonly Item[];

export function groupBy<Item>(items: readonly Item[], keyOf: (item: Item) => string): Item[][] {
  const groups = new Map<string, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return [...groups.values()];
}

/** Gives a function under which the findings of one group, and no others, have the same key. */
export function newGroupKeys(): (finding: Outline) => string {
  // Keys hold numbers in place of the user's text, which may be long and may hold any separator.
  const numbers = new Map<string, number>();
  const numberOf = (text: string): number => numbers.get(text) ?? numbers.set(text, numbers.size).size - 1;
  return ({ kind, places }) =>
    places.reduce((key, { site, opName }) => key + (site ? ` s${numberOf(site)}` : ` o${numberOf(opName)}`), kind);
}

/**
 * Puts together the findings, or warnings, that have one kind and the same places. A place counts by its site, or with
 * none by its `opName`, so that a loop makes one group whatever it calls its buffers. The order is kept.
 */
export function groupFindings<Item extends Finding<string>>(findings: readonly Item[]): Item[][] {
  if (!Array.isArray(findings as unknown)) {
    throw new InputError(`groupFindings takes a report's findings or warnings, not ${describeValue(findings)}.`);
  }
  return groupBy(findings, newGroupKeys());
}
