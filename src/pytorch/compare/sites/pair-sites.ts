import { entryOf } from "../../../core/support/index.js";
import type { Holding } from "./holdings.js";
import { placeOf, type SitePlace } from "./place.js";

/** One site in both runs, or in only one. */
export type SitePair = readonly [before: Holding | undefined, after: Holding | undefined];

interface Line extends SitePlace {
  readonly holding: Holding;
}

/** Past this many pairs of lines in one function, only those with the same number are paired. */
const MOST_CELLS = 2 ** 22;

/** What shows that two lines are in one function, from the surest sign to the least sure. */
const SIGNS: ((line: Line) => string)[] = [
  ({ file, name }) => `${file} ${name}`,
  // Another folder: `v1/train.py` and `v2/train.py`.
  ({ file, name }) => `${file.split("/").at(-1)} ${name}`,
  // Another file: a script that was copied, or one that `torch.compile` wrote.
  ({ name, holding }) => `${name} ${holding.callee} ${holding.firstBytes}`,
  ({ name, holding, line }) => `${name} ${holding.callee} ${line}`,
];

function likeness(one: Line, other: Line): number {
  const same = (key: "callee" | "firstBytes"): number => +(one.holding[key] === other.holding[key]);
  return 2 * same("callee") + 2 * same("firstBytes") + +(one.line === other.line);
}

/** Edits move a function's lines but keep their order. Of the pairings that keep it, this is the one with the most alike. */
function pairLines(before: readonly Line[], after: readonly Line[]): [Line, Line][] {
  const byNumber = new Map(after.map((each) => [each.line, each]));
  const unmoved = before.flatMap((each): [Line, Line][] => {
    const same = byNumber.get(each.line);
    return same && byNumber.delete(each.line) ? [[each, same]] : [];
  });
  const width = after.length + 1;
  if (unmoved.length === Math.max(before.length, after.length) || before.length * width > MOST_CELLS) return unmoved;

  const best = new Int32Array((before.length + 1) * width);
  const ifPaired = (row: number, column: number): number =>
    best[(row + 1) * width + column + 1] + likeness(before[row], after[column]);
  for (let row = before.length - 1; row >= 0; row--) {
    for (let column = after.length - 1; column >= 0; column--) {
      const at = row * width + column;
      best[at] = Math.max(ifPaired(row, column), best[at + 1], best[at + width]);
    }
  }
  const pairs: [Line, Line][] = [];
  for (let [row, column] = [0, 0]; row < before.length && column < after.length;) {
    const at = row * width + column;
    if (best[at] === ifPaired(row, column) && likeness(before[row], after[column]) > 0)
      pairs.push([before[row++], after[column++]]);
    else if (best[at] === best[at + 1]) column++;
    else row++;
  }
  return pairs;
}

/** Pairs the sites of two versions of a program, whose lines may have moved and whose files may lie elsewhere. */
export function pairSites(before: readonly Holding[], after: readonly Holding[]): SitePair[] {
  const unpaired = [before, after].map((holdings) => {
    const lines = holdings.map((holding) => ({ ...placeOf(holding.site ?? ""), holding }));
    return new Set(lines.sort((one, other) => one.line - other.line));
  });
  const pairs: SitePair[] = [];
  for (const signOf of SIGNS) {
    const groups = new Map<string, Line[][]>();
    unpaired.forEach((lines, side) => {
      for (const line of lines) entryOf(groups, signOf(line), () => [[], []])[side].push(line);
    });
    for (const [one, other] of [...groups.values()].flatMap(([earlier, later]) => pairLines(earlier, later))) {
      pairs.push([one.holding, other.holding]);
      unpaired[0].delete(one);
      unpaired[1].delete(other);
    }
  }
  for (const { holding } of unpaired[0]) pairs.push([holding, undefined]);
  for (const { holding } of unpaired[1]) pairs.push([undefined, holding]);
  return pairs;
}
