import { sortOld } from "./old-blocks.js";
import type { Phases } from "./phases.js";
import { type Program, totalBytes } from "./program.js";
import { countSizes, madeByPasses, type SizeCounts, takeOne } from "./size-counts.js";
import { MARK } from "./stack-marks.js";

export type Category = "parameter" | "gradient" | "optimizer" | "activation" | "temporary" | "other" | "unknown";

const SCALAR_BYTES = 8;

/** With no stacks to name it, a model is the blocks from the first with a gradient to the last. Data lies around them. */
function sortSetup(program: Program, rows: readonly number[], gradients: SizeCounts): Category[] {
  const { requestedBytes } = program.requests;
  const blocks = countSizes(program, rows);
  const isTrained = (row: number): boolean => gradients.has(requestedBytes[row]);
  const layers = rows.filter((row) => blocks.get(requestedBytes[row])! > 1 && requestedBytes[row] > SCALAR_BYTES);
  const trainedBytes = totalBytes(program, layers.filter(isTrained));
  // Nothing tells a frozen embedding or head from data.
  if (gradients.size === 0 || trainedBytes < 0.9 * totalBytes(program, layers)) return rows.map(() => "parameter");
  const [first, last] = [rows.findIndex(isTrained), rows.findLastIndex(isTrained)];
  return rows.map((_, at) => (at >= first && at <= last ? "parameter" : "other"));
}

/** What each of these blocks is. They were there before the first step, and stay through it. */
export function sortLasting(program: Program, phases: Phases, rows: readonly number[]): Map<number, Category> {
  const { marksOf, requests } = program;
  const categories = new Map<number, Category>();
  const [model, old, setup]: number[][] = [[], [], []];
  for (const row of rows) {
    const marks = marksOf(row);
    if (marks & MARK.optimizer) categories.set(row, "optimizer");
    else if (marks & MARK.model) model.push(row);
    else (requests.startEvent[row] < 0 ? old : setup).push(row);
  }
  const assign = (each: readonly number[], sorted: readonly Category[]): void =>
    each.forEach((row, at) => categories.set(row, sorted[at]));
  const made = madeByPasses(program, phases.passes);
  if (model.length === 0) {
    assign(setup, sortSetup(program, setup, made.left));
    // What a profiler has from before its start is no real blocks, so their sizes say nothing.
    if (!program.snapshot.fromProfiler) assign(old, sortOld(program, old, made, phases.updates.at(-1)));
    return categories;
  }
  // A parameter that the program made by itself, such as an adapter, still has a gradient.
  const [spare, parameters] = [new Map(made.left), countSizes(program, model)];
  for (const row of model) {
    categories.set(row, "parameter");
    takeOne(spare, requests.requestedBytes[row]);
  }
  for (const row of [...setup, ...old]) {
    const bytes = requests.requestedBytes[row];
    const isNameless = requests.startEvent[row] < 0 && !(marksOf(row) & MARK.python);
    // Stacks can be kept from before the trace, but a gradient has none.
    if (isNameless) categories.set(row, takeOne(parameters, bytes) ? "gradient" : "unknown");
    else categories.set(row, takeOne(spare, bytes) ? "parameter" : "other");
  }
  return categories;
}
