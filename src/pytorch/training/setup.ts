import { type Program, rowsIn, totalBytes } from "./program.js";
import { MARK } from "./stack-marks.js";

/** The workspace sizes of cuBLAS (newer and older GPUs) and cuBLASLt. The first matmul allocates them for good. */
const WORKSPACE_BYTES = [32 * 2 ** 20, 8_519_680, 2 ** 20];
/** A workspace is allocated within this many allocations of the matmul's output. */
const WORKSPACE_DISTANCE = 2;

export const isWorkspaceSize = (bytes: number): boolean => WORKSPACE_BYTES.includes(bytes);

/**
 * The event at which the first step starts: the first call of a module, or else the end of the long-lived blocks that
 * setup allocates. `savedEvent` allocated the oldest block that the first backward pass frees. It is only an upper
 * bound, since with frozen layers it lies far into the step.
 */
export function setupEnd(program: Program, stepEnds: readonly number[], savedEvent: number): number {
  const { startEvent, freedEvent, requestedBytes } = program.requests;
  const latest = Math.min(savedEvent, stepEnds.at(0) ?? Infinity);
  const isMidRun = program.requests.first.length > 0;
  for (let row = 0; program.hasStacks && !isMidRun && row < startEvent.length && startEvent[row] <= latest; row++) {
    if (program.marksOf(row) & MARK.module) return startEvent[row];
  }
  if (latest === Infinity) return 0;
  const rows = rowsIn(program, 0, latest);
  const stays = (at: number): boolean => freedEvent[rows[at]] >= (stepEnds.at(1) ?? stepEnds.at(0) ?? latest);
  const isWorkspace = (at: number): boolean =>
    isWorkspaceSize(requestedBytes[rows[at]]) &&
    rows.slice(Math.max(at - WORKSPACE_DISTANCE, 0), at).some((_, back) => !stays(at - 1 - back));
  // If the run ends in its first step, activations look long-lived too. But setup frees nothing, so stop at the first
  // block that is freed.
  const firstFreed = rows.findIndex((_, at) => !stays(at));
  if (stepEnds.length === 0 && firstFreed >= 0) rows.length = firstFreed;
  // With no backward pass to go by, the first step is about as long as the second.
  const stepRows = latest < savedEvent && stepEnds.length > 1 ? rowsIn(program, stepEnds[0], stepEnds[1]).length : 0;
  let end = Math.max(rows.length - stepRows, 0);
  while (end > 0 && (!stays(end - 1) || isWorkspace(end - 1))) end--;
  while (end < rows.length && stays(end)) end++;
  // A trace that starts after the model was built has no setup.
  const built = rows.filter((_, at) => at < end && stays(at));
  if (totalBytes(program, program.requests.first) > totalBytes(program, built)) return 0;
  return end > 0 ? startEvent[rows[end - 1]] + 1 : 0;
}
