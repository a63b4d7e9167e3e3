import { stackFrames } from "../snapshot.js";
import type { Program } from "./program.js";
import { isModuleCall, MARK } from "./stack-marks.js";

/** How many calls of modules enclose all of these rows. */
function sharedModuleCalls({ snapshot, requests }: Program, rows: Iterable<number>): number {
  const [first, ...others] = new Set(Array.from(rows, (row) => requests.stack[row]));
  const shared = stackFrames(snapshot, first).reverse();
  for (const stack of others) {
    const frames = stackFrames(snapshot, stack).reverse();
    const differs = shared.findIndex(({ file, line, name }, depth) => {
      const frame = frames.at(depth);
      return frame?.file !== file || frame.line !== line || frame.name !== name;
    });
    if (differs >= 0) shared.length = differs;
  }
  return shared.filter(isModuleCall).length;
}

/** Whether a turn runs a module. If so, it is a step unless something else shows that it is a layer. */
export function callsModules({ marksOf }: Program, turn: Int32Array): boolean {
  return turn.some((row) => (marksOf(row) & MARK.module) !== 0);
}

/** Whether a turn lies deeper in the model than the wider stretch around it does, as a layer does in a forward pass. */
export function isLayer(program: Program, turn: Int32Array, around: Int32Array): boolean {
  const inModules = (rows: Int32Array): Int32Array => rows.filter((row) => program.marksOf(row) & MARK.module);
  const outer = inModules(around);
  const depth = sharedModuleCalls(program, turn);
  return depth > 1 && outer.length > 0 && depth > sharedModuleCalls(program, outer);
}
