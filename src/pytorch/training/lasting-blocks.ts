import type { Phases } from "./phases.js";
import { type Program, rowsIn } from "./program.js";
import { MARK } from "./stack-marks.js";

export type Category = "parameter" | "gradient" | "optimizer" | "activation" | "temporary" | "other" | "unknown";
type Counts = Map<number, number>;

const SCALAR_BYTES = 8;
/** Passes that are searched for gradients: the first, which makes those that stay, and the last. */
const PASSES_READ = 4;

function countSizes({ requests }: Program, rows: readonly number[]): Counts {
  const counts: Counts = new Map();
  for (const row of rows) counts.set(requests.requestedBytes[row], (counts.get(requests.requestedBytes[row]) ?? 0) + 1);
  return counts;
}

/** Takes one from a size's count, if it has any left. */
export function takeOne(counts: Counts, bytes: number): boolean {
  const left = counts.get(bytes) ?? 0;
  if (left > 0) counts.set(bytes, left - 1);
  return left > 0;
}

/** The most blocks of each size that a backward pass makes: those that it leaves, and all. */
function madeByPasses(program: Program, { passes }: Phases): { left: Counts; all: Counts } {
  const made = { left: new Map() as Counts, all: new Map() as Counts };
  const raise = (counts: Counts, rows: number[]): void =>
    countSizes(program, rows).forEach((count, bytes) => counts.set(bytes, Math.max(count, counts.get(bytes) ?? 0)));
  for (const { startEvent, endEvent } of new Set([...passes.slice(0, PASSES_READ), ...passes.slice(-PASSES_READ)])) {
    const rows = rowsIn(program, startEvent, endEvent);
    raise(made.all, rows);
    raise(
      made.left,
      rows.filter((row) => program.requests.freedEvent[row] >= endEvent),
    );
  }
  return made;
}

/** The number of blocks for each gradient that most bytes agree on. */
function usualCopies(blocks: Counts, gradients: Counts): number {
  const votes: Counts = new Map();
  for (const [bytes, count] of gradients) {
    const copies = Math.floor((blocks.get(bytes) ?? 0) / count);
    // One vote for each size, or frozen layers with large blocks would outvote the trained ones.
    if (copies > 0) votes.set(copies, (votes.get(copies) ?? 0) + Math.log2(bytes + 1));
  }
  return [...votes].reduce((best, each) => (each[1] > best[1] ? each : best), [0, 0])[0];
}

/** What the blocks from before the first step are, and how many gradients of each size there can be. */
export interface Lasting {
  readonly categories: ReadonlyMap<number, Category>;
  readonly gradients: Counts;
}

/** Blocks from before the trace have only their sizes: each gradient has a parameter, and some copies for the optimizer. */
function sortOld(
  program: Program,
  rows: readonly number[],
  made: { left: Counts; all: Counts },
  into: Map<number, Category>,
): void {
  const { requestedBytes } = program.requests;
  const blocks = countSizes(program, rows);
  // Gradients that are zeroed, and not dropped, are as old as their parameters. A pass then only adds to them.
  const areOld = usualCopies(blocks, made.left) === 0;
  const copies = usualCopies(blocks, areOld ? made.all : made.left);
  const trained: Counts = new Map();
  for (const [bytes, count] of areOld ? made.all : made.left) {
    trained.set(bytes, Math.min(count, Math.floor((blocks.get(bytes) ?? 0) / Math.max(copies, 1))));
  }
  const times = (factor: number): Counts => new Map(Array.from(trained, ([bytes, count]) => [bytes, count * factor]));
  const hasGradients = areOld && copies > 1;
  const shares: [Category, Counts][] = [
    ["parameter", times(1)],
    ["gradient", times(+hasGradients)],
    ["optimizer", times(copies - 1 - +hasGradients)],
  ];
  for (const row of rows) {
    const [category] = shares.find(([, counts]) => takeOne(counts, requestedBytes[row])) ?? ["unknown"];
    into.set(row, category);
  }
}

/** A model's blocks lie together, and their sizes come again, in gradients or from layer to layer. Data lies around them. */
function sortSetup(program: Program, rows: readonly number[], made: Counts, into: Map<number, Category>): void {
  const { requestedBytes } = program.requests;
  const blocks = countSizes(program, rows);
  const isTrained = (row: number): boolean => made.has(requestedBytes[row]);
  const recurs = (row: number): boolean => blocks.get(requestedBytes[row])! > 1 && requestedBytes[row] > SCALAR_BYTES;
  const bytesOf = (each: readonly number[]): number => each.reduce((total, row) => total + requestedBytes[row], 0);
  const layers = rows.filter(recurs);
  const isAllTrained = made.size > 0 && bytesOf(layers.filter(isTrained)) >= 0.9 * bytesOf(layers);
  const first = isAllTrained ? rows.findIndex(isTrained) : 0;
  // A frozen model ends with a head of a size of its own, which nothing tells from an input.
  const last = isAllTrained ? rows.findLastIndex(isTrained) : rows.length;
  rows.forEach((row, at) => into.set(row, at >= first && at <= last ? "parameter" : "other"));
}

/** `rows` were there before the first step, and stay through it. */
export function sortLasting(program: Program, phases: Phases, rows: readonly number[]): Lasting {
  const { marksOf, requests } = program;
  const categories = new Map<number, Category>();
  const made = madeByPasses(program, phases);
  const isModelNamed = rows.some((row) => marksOf(row) & MARK.model);
  const [old, setup]: number[][] = [[], []];
  for (const row of rows) {
    const marks = marksOf(row);
    if (marks & MARK.optimizer) categories.set(row, "optimizer");
    else if (marks & MARK.model) categories.set(row, "parameter");
    else if (requests.startEvent[row] < 0 && !(marks & MARK.python && isModelNamed)) old.push(row);
    else setup.push(row);
  }
  if (isModelNamed) {
    // A parameter that the program made by itself, such as an adapter, still has a gradient.
    const spare = new Map(made.left);
    for (const [row, category] of categories)
      if (category === "parameter") takeOne(spare, requests.requestedBytes[row]);
    for (const row of setup) categories.set(row, takeOne(spare, requests.requestedBytes[row]) ? "parameter" : "other");
  } else sortSetup(program, setup, made.left, categories);
  const parametersOf = (): Counts =>
    countSizes(
      program,
      rows.filter((row) => categories.get(row) === "parameter"),
    );
  if (isModelNamed) {
    // Stacks from before the trace name the parameters, but gradients have none.
    const parameters = parametersOf();
    for (const row of old)
      categories.set(row, takeOne(parameters, requests.requestedBytes[row]) ? "gradient" : "unknown");
  } else sortOld(program, old, made, categories);
  return { categories, gradients: parametersOf() };
}
