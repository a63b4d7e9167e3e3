import type { Finding, Outline } from "../simulator/index.js";
import { describeValue, InputError } from "../support/index.js";

/** Findings that are taken to be one bug, in the order in which they occurred. A group is never empty. */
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

/** Returns a function that maps two findings to the same key exactly when they belong to one group. */
export function newGroupKeys(): (finding: Outline) => string {
  // Keys hold numbers in place of the user's text, which may be long and may hold any separator.
  const numbers = new Map<string, number>();
  const numberOf = (text: string): number => numbers.get(text) ?? numbers.set(text, numbers.size).size - 1;
  return ({ kind, places }) =>
    places.reduce((key, { site, opName }) => key + (site ? ` s${numberOf(site)}` : ` o${numberOf(opName)}`), kind);
}

/**
 * Groups the findings, or warnings, that have the same kind and places. Places are compared by `site` or, if they have
 * none, by `opName`, so a loop makes one group whatever it calls its buffers. The order is kept.
 */
export function groupFindings<Item extends Finding<string>>(findings: readonly Item[]): Item[][] {
  if (!Array.isArray(findings as unknown)) {
    throw new InputError(`groupFindings takes a report's findings or warnings, not ${describeValue(findings)}.`);
  }
  return groupBy(findings, newGroupKeys());
}
