import { groupFindings } from "../../core/reports/groups.js";
import { repeatLines } from "../../core/reports/repeats.js";
import { count } from "../../core/support/index.js";
import type { Shown } from "./subject.js";

const MOST_SHOWN = 5;

interface Paragraph {
  readonly text: string;
  readonly amount: number;
}

/** Splits findings by their run of a failure injection. Each run numbers its own lines, so no group may span two. */
function runsOf(items: readonly Shown[]): Shown[][] {
  const runs: Shown[][] = [];
  items.forEach((item, index) => {
    if (index === 0 || item.heading !== items[index - 1].heading) runs.push([]);
    runs.at(-1)!.push(item);
  });
  return runs;
}

function paragraphsOf(run: readonly Shown[]): Paragraph[] {
  const texts = new Map(run.flatMap(({ finding, text }) => (finding ? [[finding, text] as const] : [])));
  const groups = groupFindings([...texts.keys()]).map((group) => ({
    text: [texts.get(group[0]), ...repeatLines(group)].join("\n  "),
    amount: group.length,
  }));
  return [...groups, ...run.filter(({ finding }) => !finding).map(({ text }) => ({ text, amount: 1 }))];
}

/** The end of a failed test's message: the first few groups, each after an empty line. */
export function listed(items: readonly Shown[]): string {
  const paragraphs = runsOf(items).flatMap(paragraphsOf);
  const rest = paragraphs.slice(MOST_SHOWN).reduce((total, { amount }) => total + amount, 0);
  const more = rest > 0 ? [`… and ${count(rest, "more", "more")}`] : [];
  return ["", ...paragraphs.slice(0, MOST_SHOWN).map(({ text }) => text), ...more].join("\n\n");
}
