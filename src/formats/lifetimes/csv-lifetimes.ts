// The columns and their other names are those of Google's minimalloc, with `stream` and `align` added.
import { type OpenLifetime, requireRoomAfter, streamNumbering, type Workload } from "../../core/lifetimes/workload.js";
import { didYouMean, InputError, quote } from "../../core/support/index.js";
import { columnName, type RowReader } from "./table.js";
import { wholeNumberIn } from "./whole-number.js";

const SPELLINGS = {
  id: ["id", "buffer", "buffer_id"],
  lower: ["lower", "begin", "start"],
  upper: ["upper", "end"],
  size: ["size"],
  alignment: ["alignment", "align"],
  stream: ["stream"],
};
type Column = keyof typeof SPELLINGS;
const REQUIRED: Column[] = ["id", "lower", "upper", "size"];
export const LIFETIME_COLUMNS = Object.values(SPELLINGS).flat();

/** What ignoring each of these minimalloc columns means for the result. */
const CONSEQUENCES = new Map([
  ["offset", " No buffer is held to its offset."],
  ["gaps", " Each buffer keeps its bytes through its gaps, so the real problem may need less."],
]);

/** The index of each column, or -1. */
function findColumns(header: readonly string[]): Record<Column, number> {
  const names = header.map(columnName);
  const entries = Object.entries(SPELLINGS).map(([column, spellings]) => {
    const found = header.filter((_cell, at) => spellings.includes(names[at]));
    if (found.length > 1)
      throw new InputError(`The columns ${quote(found[0])} and ${quote(found[1])} say the same. Keep one.`);
    if (found.length === 0 && REQUIRED.includes(column as Column)) {
      throw new InputError(`The header has no column ${quote(column)}. It needs ${REQUIRED.join(", ")}.`);
    }
    return [column, header.indexOf(found[0])];
  });
  return Object.fromEntries(entries) as Record<Column, number>;
}

function noteOnUnused(cell: string): string {
  const name = columnName(cell);
  return `The column ${quote(cell)} is not used.${CONSEQUENCES.get(name) ?? didYouMean(name, ["alignment", "stream"])}`;
}

/** A spreadsheet's last row may add up the others. */
function endsInTotals(lifetimes: readonly OpenLifetime[]): boolean {
  const { id, bytes } = lifetimes.at(-1)!;
  return /^(grand )?totals?:?$/i.test(id) && lifetimes.reduce((sum, each) => sum + each.bytes, 0) === 2 * bytes;
}

export function lifetimeRowReader(header: readonly string[]): RowReader<Workload> {
  const columns = findColumns(header);
  const endIsLive = columnName(header[columns.upper]) === "end";
  const unused = [...header.keys()].filter((at) => !Object.values(columns).includes(at));
  const unusedButFilled = new Set<number>();
  const lineOfId = new Map<string, number>();
  const numberOf = streamNumbering();
  const lifetimes: OpenLifetime[] = [];

  function row(cells: readonly string[], line: number): void {
    requireRoomAfter(lifetimes.length);
    const number = (at: number, min?: number): number => wholeNumberIn(cells[at], header[at], min);
    const [id, start, upper] = [cells[columns.id], number(columns.lower), number(columns.upper)];
    const lifetime: OpenLifetime = { id, bytes: number(columns.size, 0), start, end: endIsLive ? upper + 1 : upper };
    if (id === "") throw new InputError("The row has no id.");
    if (lineOfId.has(id)) throw new InputError(`The id ${quote(id)} is already on line ${lineOfId.get(id)}.`);
    if (lifetime.end! <= start) {
      const bounds = `${quote(header[columns.upper])} is ${upper}, and ${quote(header[columns.lower])} is ${start}`;
      throw new InputError(`The lifetime of ${quote(id)} is empty: ${bounds}.`);
    }
    if (!Number.isSafeInteger(lifetime.end)) throw new InputError("The lifetime ends past the limit of 2^53 - 1.");
    if (columns.alignment >= 0 && cells[columns.alignment] !== "") lifetime.align = number(columns.alignment, 1);
    if (columns.stream >= 0) lifetime.stream = numberOf(cells[columns.stream]);
    for (const at of unused) if (cells[at] !== "") unusedButFilled.add(at);
    lineOfId.set(id, line);
    lifetimes.push(lifetime);
  }

  function end(): Workload {
    if (lifetimes.length === 0) throw new InputError("The file has a header, but no rows.");
    if (endsInTotals(lifetimes)) {
      const line = lineOfId.get(lifetimes.at(-1)!.id);
      throw new InputError("This row adds up the others. Delete it, or give it another id if it is a buffer.", {
        line,
      });
    }
    const notes = unused.filter((at) => unusedButFilled.has(at)).map((at) => noteOnUnused(header[at]));
    if (endIsLive) {
      notes.unshift(
        'A buffer is still live at its "end", as in minimalloc. If it is free by then, call that column "upper".',
      );
    }
    return { lifetimes, notes };
  }
  return { row, end };
}
