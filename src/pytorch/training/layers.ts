import { stackFrames } from "../snapshot.js";
import { LEAST_TURNS, type Loop } from "./loops.js";
import type { Patterns } from "./patterns.js";
import type { Program } from "./program.js";
import { countSizes } from "./size-counts.js";
import { isModuleCall, MARK } from "./stack-marks.js";

/** A layer has weights of at least this many sizes. */
const LAYER_SIZES = 3;
/** The first layers make workspaces and caches, so their patterns differ. */
const LEAD_TURNS = 5;
const LEAST_LAYER_ALLOCATIONS = 12;
/** A pass over a whole model allocates at least once for this many of its weights. */
const MOST_WEIGHTS_EACH = 8;
/** In a step over two layers or more, at least this share of patterns come again one layer later. */
const LAYERED_SHARE = 0.2;

/** How many calls of modules enclose all of these rows. */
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

/** The stacks show one call of a model that begins before the loop, with the loop deeper inside it. */
function isInsideCall(program: Program, { rows }: Patterns, { places, period }: Loop, depth: number): boolean {
  const lead = rows.subarray(Math.max(places[0] - LEAD_TURNS * period, 0), places[1]);
  const outer = sharedModuleCalls(
    program,
    lead.filter((row) => program.marksOf(row) & MARK.module),
  );
  return outer > 0 && outer < depth;
}

/** Layers that differ, as those of a convolutional network do, still have few patterns among them. */
function hasLayers(turn: Int32Array): boolean {
  const [latest, byGap] = [new Map<number, number>(), new Int32Array(turn.length)];
  turn.forEach((hash, at) => {
    byGap[at - (latest.get(hash) ?? at)]++;
    latest.set(hash, at);
  });
  return 2 * latest.size < turn.length || byGap.some((count, gap) => gap > 1 && count >= LAYERED_SHARE * turn.length);
}

/** The weights come in sets, one for each turn or more, and yet a turn is too short for them all, or has no layers. */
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
  // The turns may be of two passes and a part, which are too few to show as a loop of their own.
  const layers = Math.max(places.length / LEAST_TURNS, LEAST_TURNS);
  return [...counts.values()].filter((count) => count >= layers).length >= LAYER_SIZES;
}

/** Whether a loop with none around it goes over the layers of one forward pass, as in a run that failed in its first. */
export function isOverLayers(program: Program, patterns: Patterns, loop: Loop, turn: Int32Array): boolean {
  const depth = sharedModuleCalls(program, turn);
  if (depth > 1 && isInsideCall(program, patterns, loop, depth)) return true;
  const stacksTell = depth <= 1 && turn.some((row) => program.marksOf(row) & MARK.python);
  return !stacksTell && hasWeightsForEachTurn(program, patterns, loop);
}
