import { sortOld } from "./old-blocks.js";
import type { Phases } from "./phases.js";
import { type Program, totalBytes } from "./program.js";
import { countSizes, madeByPasses, type SizeCounts, takeOne } from "./size-counts.js";
import { MARK } from "./stack-marks.js";

export type Category = "parameter" | "gradient" | "optimizer" | "activation" | "temporary" | "other" | "unknown";

const SCALAR_BYTES = 8;

/**
 * Tells parameters from data when no stack does. The model is taken to run from the first block that has the size of
 * some gradient to the last such block. The blocks before and after are data.
 */
function sortSetup(program: Program, rows: readonly number[], gradients: SizeCounts): Category[] {
  const { requestedBytes } = program.requests;
  const blocks = countSizes(program, rows);
  const isTrained = (row: number): boolean => gradients.has(requestedBytes[row]);
  const layers = rows.filter((row) => blocks.get(requestedBytes[row])! > 1 && requestedBytes[row] > SCALAR_BYTES);
  const trainedBytes = totalBytes(program, layers.filter(isTrained));
  // If much of the model has no gradients, a frozen embedding or head looks like data, so count all as parameters.
  if (gradients.size === 0 || trainedBytes < 0.9 * totalBytes(program, layers)) return rows.map(() => "parameter");
  const [first, last] = [rows.findIndex(isTrained), rows.findLastIndex(isTrained)];
  return rows.map((_, at) => (at >= first && at <= last ? "parameter" : "other"));
}

/** Categorizes blocks that were allocated before the first step and outlive it. */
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
    // In a profiler's trace, the blocks that predate it are inferred from totals, so their sizes mean nothing.
    if (!program.snapshot.fromProfiler) assign(old, sortOld(program, old, made, phases.updates.at(-1)));
    return categories;
  }
  // A parameter that the program allocated directly, such as an adapter, is recognized by its gradient's size.
  const [spare, parameters] = [new Map(made.left), countSizes(program, model)];
  for (const row of model) {
    categories.set(row, "parameter");
    takeOne(spare, requests.requestedBytes[row]);
  }
  for (const row of [...setup, ...old]) {
    const bytes = requests.requestedBytes[row];
    const isNameless = requests.startEvent[row] < 0 && !(marksOf(row) & MARK.python);
    // Blocks that predate the trace can have Python stacks, but gradients never do.
    if (isNameless) categories.set(row, takeOne(parameters, bytes) ? "gradient" : "unknown");
    else categories.set(row, takeOne(spare, bytes) ? "parameter" : "other");
  }
  return categories;
}
