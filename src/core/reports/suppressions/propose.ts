import type { Finding } from "../../simulator/index.js";
import { groupBy } from "../groups.js";
import { keyOf, numbersOf, type Pattern, patternOf, widened } from "./pattern.js";

/** Up to this many patterns that differ only in numbers stay separate. More are taken for a loop, and merged. */
const MOST_SPELT_OUT = 4;

export interface Proposal extends Pattern {
  /** The message of its first finding. */
  readonly comment: string;
}

function merged(spellings: readonly Proposal[]): readonly Proposal[] {
  if (spellings.length <= MOST_SPELT_OUT) return spellings;
  const [first, ...others] = spellings.map(numbersOf);
  const varies = (index: number): boolean => others.some((numbers) => numbers[index] !== first[index]);
  return [{ ...spellings[0], ...widened(spellings[0], varies) }];
}

/** Entries that cover these findings. Only a number in an op's words that runs through many values becomes `<n>`. */
export function proposeEntries(findings: readonly Finding<string>[]): Proposal[] {
  const spellings = groupBy(findings, (finding) => keyOf(patternOf(finding))).map(([first]) => ({
    ...patternOf(first),
    comment: first.message,
  }));
  return groupBy(spellings, (pattern) => keyOf(widened(pattern, (_index, { by }) => by === "op"))).flatMap(merged);
}
