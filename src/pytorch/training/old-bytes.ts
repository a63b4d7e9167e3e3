import { mostStates } from "./old-blocks.js";
import type { Phases } from "./phases.js";
import { type Program, rowsIn, type Stretch, survivingRows, totalBytes } from "./program.js";
import { isWorkspaceSize } from "./setup.js";

type OldBytes = Record<"parameterBytes" | "gradientBytes" | "optimizerBytes", number>;

const PASSES_READ = 16;
/** Block sizes are rounded, and may be rounded differently for a parameter and its gradient. */
const SLACK = 0.9;

/**
 * The blocks that outlive a backward pass, less any workspace. Unlike a gradient, a workspace is never freed. Where
 * gradients are not freed either, it is told by its size.
 */
export function newGradients(program: Program, pass: Stretch): number[] {
  const { freedEvent, requestedBytes } = program.requests;
  const left = survivingRows(program, pass);
  const freed = left.filter((row) => freedEvent[row] < program.actions.length);
  return 2 * freed.length > left.length ? freed : left.filter((row) => !isWorkspaceSize(requestedBytes[row]));
}

/**
 * Splits the memory that predates a profiler's trace, of which the trace gives only the total. The trained parameters
 * are as large as their gradients. If the optimizer creates no state during the trace, its state is in that total too.
 */
export function splitOldBytes(program: Program, { passes, updates }: Phases, oldBytes: number): OldBytes {
  const newGradientBytes = Math.max(
    0,
    ...passes.slice(0, PASSES_READ).map((pass) => totalBytes(program, newGradients(program, pass))),
  );
  // If gradients are zeroed rather than freed, no pass allocates any. The optimizer's temporaries have the same size.
  const update = updates.at(-1);
  const trainedBytes =
    newGradientBytes || totalBytes(program, update ? rowsIn(program, update.startEvent, update.endEvent) : []);
  const makesState = updates.length > 0 && totalBytes(program, survivingRows(program, updates[0])) > trainedBytes / 2;
  const states = updates.length === 0 || makesState ? 0 : mostStates(program);
  let restBytes = oldBytes;
  const take = (bytes: number): number => {
    const taken = restBytes >= SLACK * bytes ? Math.min(bytes, restBytes) : 0;
    restBytes -= taken;
    return taken;
  };
  return {
    parameterBytes: take(trainedBytes),
    gradientBytes: take(newGradientBytes > 0 ? 0 : trainedBytes),
    optimizerBytes: take(states < Infinity ? states * trainedBytes : 0),
  };
}
