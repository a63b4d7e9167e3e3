import { OPTIMIZER_STEP } from "./optimizer-steps.js";
import { type Program, rowsIn, type Stretch } from "./program.js";
import { countSizes, type MadeByPasses, type SizeCounts, takeOne } from "./size-counts.js";

type OldCategory = "parameter" | "gradient" | "optimizer" | "unknown";

const bytesOf = (counts: SizeCounts): number => [...counts].reduce((total, [bytes, count]) => total + bytes * count, 0);

/**
 * How many blocks there are per gradient of the same size, by a vote of the sizes. Small sizes weigh less, since
 * unrelated tensors often share them.
 */
function usualCopies(blocks: SizeCounts, gradients: SizeCounts): number {
  const votes = new Map<number, number>();
  for (const [bytes, count] of gradients) {
    const copies = Math.floor((blocks.get(bytes) ?? 0) / count);
    if (copies > 0) votes.set(copies, (votes.get(copies) ?? 0) + Math.log2(bytes + 1));
  }
  return [...votes].reduce((best, each) => (each[1] > best[1] ? each : best), [1, 0])[0];
}

/** The most copies of a parameter that the optimizer keeps, if its annotation names a well-known one. */
export function mostStates({ annotations }: Program): number {
  const name = annotations.find((each) => each.name.startsWith(OPTIMIZER_STEP))?.name ?? "";
  if (/Adam/.test(name)) return 2;
  return /SGD/.test(name) ? 1 : Infinity;
}

/**
 * Categorizes blocks that predate the trace, by size alone. Each gradient has a parameter of its size, and the
 * optimizer keeps some more copies. `update` is an optimizer step, whose temporaries have the sizes of its state.
 */
export function sortOld(
  program: Program,
  rows: readonly number[],
  made: MadeByPasses,
  update?: Stretch,
): OldCategory[] {
  const blocks = countSizes(program, rows);
  const matching = (sizes: SizeCounts, copies: number): SizeCounts =>
    new Map(
      Array.from(sizes, ([bytes, count]) => [bytes, Math.min(count, Math.floor((blocks.get(bytes) ?? 0) / copies))]),
    );
  // Gradients that are zeroed rather than freed predate the trace too. A backward pass then leaves no new blocks.
  const areOld = 100 * bytesOf(matching(made.left, 1)) < bytesOf(matching(made.all, 1)) && made.left.size < 3;
  const copies = usualCopies(blocks, areOld ? made.all : made.left);
  const trained = areOld ? matching(made.all, copies) : matching(made.left, 1);
  const gradients = +(areOld && copies > 1);
  const states = Math.min(copies - 1 - gradients, mostStates(program));
  const times = (counts: SizeCounts, factor: number): SizeCounts =>
    new Map(Array.from(counts, ([bytes, count]) => [bytes, count * factor]));
  const temporaries = countSizes(program, update ? rowsIn(program, update.startEvent, update.endEvent) : []);
  // State may have no parameter of its size: an LSTM's weights share one block, and 16-bit weights have 32-bit state.
  const odd = new Map([...temporaries].filter(([bytes]) => !trained.has(bytes)));
  const shares: [OldCategory, SizeCounts][] = [
    ["parameter", times(trained, 1)],
    ["gradient", times(trained, gradients)],
    ["optimizer", times(trained, states)],
    ["optimizer", times(odd, Math.max(states, 2))],
    // Frozen layers of the same shapes, or an average of the weights.
    ["parameter", times(trained, copies - 1 - gradients - states)],
  ];
  const { requestedBytes } = program.requests;
  return rows.map((row) => shares.find(([, counts]) => takeOne(counts, requestedBytes[row]))?.[0] ?? "unknown");
}
