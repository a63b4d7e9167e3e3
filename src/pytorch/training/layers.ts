import { stackFrames } from "../snapshot.js";
import { LEAST_TURNS, type Loop } from "./loops.js";
import type { Patterns } from "./patterns.js";
import type { Program } from "./program.js";
import { countSizes } from "./size-counts.js";
import { isModuleCall, MARK } from "./stack-marks.js";

/** A layer has weights of at least this many sizes. */
const LAYER_SIZES = 3;
/** How many turns before the loop to look at. The first layers allocate workspaces, so the loop is found after them. */
const LEAD_TURNS = 5;
const LEAST_LAYER_ALLOCATIONS = 12;
/** A pass over a whole model makes at least one allocation for every this many weights. */
const MOST_WEIGHTS_EACH = 8;
/** In a step over two or more layers, at least this share of patterns recur one layer later. */
const LAYERED_SHARE = 0.2;

/** How many nested `nn.Module` calls the stacks of all these rows have in common. */
export function sharedModuleCalls({ snapshot, requests }: Program, rows: Int32Array): number {
  const [first, ...others] = new Set(rows.map((row) => requests.stack[row]));
  const shared = stackFrames(snapshot, first).reverse();
  for (const stack of others) {
    if (shared.length === 0) break;
    const frames = stackFrames(snapshot, stack).reverse();
    const differs = shared.findIndex(({ file, line, name }, depth) => {
      const frame = frames.at(depth);
      return frame?.file !== file || frame.line !== line || frame.name !== name;
    });
    if (differs >= 0) shared.length = differs;
  }
  return shared.filter(isModuleCall).length;
}

/** Whether the stacks show that the loop runs inside a single call of a model, which began before the loop. */
function isInsideCall(program: Program, { rows }: Patterns, { places, period }: Loop, depth: number): boolean {
  const lead = rows.subarray(Math.max(places[0] - LEAD_TURNS * period, 0), places[1]);
  const outer = sharedModuleCalls(
    program,
    lead.filter((row) => program.marksOf(row) & MARK.module),
  );
  return outer > 0 && outer < depth;
}

/** Whether one turn has repeating layers inside it. Even layers that differ, as in a CNN, share a few patterns. */
function hasLayers(turn: Int32Array): boolean {
  const [latest, byGap] = [new Map<number, number>(), new Int32Array(turn.length)];
  turn.forEach((hash, at) => {
    byGap[at - (latest.get(hash) ?? at)]++;
    latest.set(hash, at);
  });
  return 2 * latest.size < turn.length || byGap.some((count, gap) => gap > 1 && count >= LAYERED_SHARE * turn.length);
}

/**
 * Whether each turn seems to be one layer, judging by sizes: there are enough weights of equal size for the turns, and
 * one turn is too short to use all the weights, or has no layers inside it.
 */
function hasWeightsForEachTurn(program: Program, { rows, hashes }: Patterns, loop: Loop): boolean {
  const { places, period, usualPlace } = loop;
  if (period < LEAST_LAYER_ALLOCATIONS) return false;
  const { startEvent, freedEvent, first } = program.requests;
  const to = startEvent[rows[places[places.length - 1]]];
  const held = first.filter((row) => freedEvent[row] > to);
  for (let row = 0; row < rows[places[0]]; row++) if (startEvent[row] >= 0 && freedEvent[row] > to) held.push(row);
  const counts = countSizes(program, held);
  if (held.length < MOST_WEIGHTS_EACH * period && hasLayers(hashes.subarray(usualPlace, usualPlace + period)))
    return false;
  // The turns may span up to three forward passes, which are too few to be found as an outer loop.
  const layers = Math.max(places.length / LEAST_TURNS, LEAST_TURNS);
  return [...counts.values()].filter((count) => count >= layers).length >= LAYER_SIZES;
}

/** Whether the outermost loop is over layers and not over steps, as in a run that failed in its first forward pass. */
export function isOverLayers(program: Program, patterns: Patterns, loop: Loop, turn: Int32Array): boolean {
  const depth = sharedModuleCalls(program, turn);
  if (depth > 1 && isInsideCall(program, patterns, loop, depth)) return true;
  const stacksTell = depth <= 1 && turn.some((row) => program.marksOf(row) & MARK.python);
  return !stacksTell && hasWeightsForEachTurn(program, patterns, loop);
}
