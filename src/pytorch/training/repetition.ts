import { aboutToUseHeap } from "../../core/support/index.js";
import { exactTurns } from "./exact-turns.js";
import { isOverLayers, sharedModuleCalls } from "./layers.js";
import { areEven, findLoops, LEAST_TURNS, type Loop, recurringShare } from "./loops.js";
import { patternsIn } from "./patterns.js";
import { gapsOf, median, type Program, type Stretch } from "./program.js";
import { MARK } from "./stack-marks.js";
import { eventsAfter, withLastTurn } from "./turn-ends.js";

/** The search for a loop starts with a window in the middle of a long stretch, and widens it if it finds none. */
const [FIRST_WINDOW_EVENTS, LAST_WINDOW_EVENTS, WINDOW_GROWTH] = [2 ** 15, 2 ** 23, 8];
/** A turn with fewer allocations than this is weak evidence of a loop, unless its sizes repeat too. */
const TELLING_ALLOCATIONS = 12;
const LEAST_SHARE = 0.5;
const LEAST_RECURRING = 0.3;
const TURN_BYTES = 96;

interface Found {
  readonly loop: Loop;
  readonly withSizes: boolean;
  readonly turn: Int32Array;
}

/** The loop that is most likely the program's steps, and not the layers in them. */
function stepLoop(program: Program, from: number, to: number, withSizes: boolean): Found | undefined {
  const { startEvent, freedEvent } = program.requests;
  const patterns = patternsIn(program, from, to, withSizes);
  const { rows, hashes } = patterns;
  // Skip the building of the model. Its allocations also repeat from layer to layer, but they are not freed.
  const lastEvent = startEvent[rows[rows.length - 1]];
  const setupCount = rows.findIndex((row) => freedEvent[row] < (startEvent[row] + lastEvent) / 2);
  if (setupCount < 0) return undefined;
  const found = findLoops(hashes, rows.length - setupCount)
    .map((loop) => ({ loop, withSizes, turn: rows.subarray(loop.usualPlace, loop.usualPlace + loop.period) }))
    .filter(({ turn }) => turn.some((row) => freedEvent[row] <= lastEvent));
  const longest = found.at(-1);
  // Prefer a loop whose turn is one call of a model. A longer loop may be something that happens every few steps.
  const call = found.find(
    ({ turn }) => turn.some((row) => program.marksOf(row) & MARK.module) && sharedModuleCalls(program, turn) <= 1,
  );
  return call ?? (longest && !isOverLayers(program, patterns, longest.loop, longest.turn) ? longest : undefined);
}

/** Whether all turns after the first are equally long, which is the only sign of a short loop whose sizes change. */
function isStrict({ places, period }: Loop): boolean {
  return period >= LEAST_TURNS && places.length > LEAST_TURNS && gapsOf(places.slice(1)).every((gap) => gap === period);
}

function loopIn(program: Program, from: number, to: number): Found | undefined {
  const shapeless = stepLoop(program, from, to, false);
  const stacks = new Set(shapeless?.turn.map((row) => program.requests.stack[row]));
  if (shapeless && (shapeless.loop.period >= TELLING_ALLOCATIONS || stacks.size > 1)) return shapeless;
  const sized = stepLoop(program, from, to, true);
  return sized ?? (shapeless && isStrict(shapeless.loop) ? shapeless : undefined);
}

/**
 * The rows, called anchors, at which a loop's pattern occurs in the stretch; none unless the loop covers most of it.
 */
function anchorsOf(program: Program, { startEvent, endEvent }: Stretch, { loop, withSizes }: Found): number[] {
  const { rows } = patternsIn(program, startEvent, endEvent, withSizes, loop.hash);
  aboutToUseHeap(TURN_BYTES * rows.length);
  const anchors = Array.from(rows);
  const gaps = gapsOf(anchors.map((row) => program.requests.startEvent[row]));
  const usual = median(gaps);
  const covered = gaps.reduce((total, gap) => total + (areEven(gap, usual) ? gap : 0), usual);
  const isWhole = endEvent - startEvent <= FIRST_WINDOW_EVENTS;
  return anchors.length >= LEAST_TURNS && (isWhole || covered >= LEAST_SHARE * (endEvent - startEvent)) ? anchors : [];
}

/** Finds the loop that fills a stretch, and returns one event per turn: the same point in each, as late as possible. */
export function repeatedEnds(program: Program, stretch: Stretch): number[] {
  const eventCount = stretch.endEvent - stretch.startEvent;
  for (let size = FIRST_WINDOW_EVENTS; ; size *= WINDOW_GROWTH) {
    const from = stretch.startEvent + (Math.max(eventCount - size, 0) >> 1);
    const found = loopIn(program, from, Math.min(from + size, stretch.endEvent));
    const anchors = found ? anchorsOf(program, stretch, found) : [];
    if (found && anchors.length > 0) {
      return eventsAfter(
        program,
        exactTurns(program, withLastTurn(program, anchors, stretch.endEvent, found.withSizes)),
      );
    }
    if (size >= Math.min(eventCount, LAST_WINDOW_EVENTS)) return [];
    // Widen the window only if patterns recur in it: a step too long for the window still repeats its layers or tokens.
    if (recurringShare(patternsIn(program, from, from + FIRST_WINDOW_EVENTS, true).hashes) < LEAST_RECURRING) return [];
  }
}
