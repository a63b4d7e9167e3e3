import { TRACE_ACTION } from "../snapshot.js";
import { exactTurns } from "./exact-turns.js";
import { isOverLayers, sharedModuleCalls } from "./layers.js";
import { areEven, findLoops, LEAST_TURNS, type Loop } from "./loops.js";
import { patternsIn } from "./patterns.js";
import { gapsOf, median, type Program, type Stretch } from "./program.js";
import { MARK } from "./stack-marks.js";

/** A loop is sought in the middle of a long stretch, and then in ever more of it. */
const [FIRST_WINDOW_EVENTS, LAST_WINDOW_EVENTS, WINDOW_GROWTH] = [2 ** 15, 2 ** 23, 8];
/** A turn with fewer allocations says too little unless its sizes repeat too. */
const TELLING_ALLOCATIONS = 12;
const PATTERN_ROWS = 8;
const LEAST_SHARE = 0.5;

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
  // A model's blocks repeat from layer to layer too, but they stay.
  const lastEvent = startEvent[rows[rows.length - 1]];
  const setupCount = rows.findIndex((row) => freedEvent[row] < (startEvent[row] + lastEvent) / 2);
  if (setupCount < 0) return undefined;
  const found = findLoops(hashes, rows.length - setupCount)
    .map((loop) => ({ loop, withSizes, turn: rows.subarray(loop.usualPlace, loop.usualPlace + loop.period) }))
    .filter(({ turn }) => turn.some((row) => freedEvent[row] <= lastEvent));
  const longest = found.at(-1);
  // A turn that is one call of a model is a step, although something else may come once in several steps.
  const call = found.find(
    ({ turn }) => turn.some((row) => program.marksOf(row) & MARK.module) && sharedModuleCalls(program, turn) <= 1,
  );
  return call ?? (longest && !isOverLayers(program, patterns, longest.loop, longest.turn) ? longest : undefined);
}

/** Whether the turns are all as long, from the second on. A short loop of changing sizes has nothing else to show. */
function isStrict({ places, period }: Loop): boolean {
  return period >= LEAST_TURNS && gapsOf(places.slice(1)).every((gap) => gap === period);
}

function loopIn(program: Program, from: number, to: number): Found | undefined {
  const shapeless = stepLoop(program, from, to, false);
  const stacks = new Set(shapeless?.turn.map((row) => program.requests.stack[row]));
  if (shapeless && (shapeless.loop.period >= TELLING_ALLOCATIONS || stacks.size > 1)) return shapeless;
  const sized = stepLoop(program, from, to, true);
  return sized ?? (shapeless && isStrict(shapeless.loop) ? shapeless : undefined);
}

/** The rows at which a loop's pattern comes in the whole stretch, if it goes on through most of it. */
function anchorsOf(program: Program, { startEvent, endEvent }: Stretch, { loop, withSizes }: Found): number[] {
  const anchors = Array.from(patternsIn(program, startEvent, endEvent, withSizes, loop.hash).rows);
  const gaps = gapsOf(anchors.map((row) => program.requests.startEvent[row]));
  const usual = median(gaps);
  const covered = gaps.reduce((total, gap) => total + (areEven(gap, usual) ? gap : 0), usual);
  const isWhole = endEvent - startEvent <= FIRST_WINDOW_EVENTS;
  return anchors.length >= LEAST_TURNS && (isWhole || covered >= LEAST_SHARE * (endEvent - startEvent)) ? anchors : [];
}

/** A pattern that spans the start of a turn is missing from the first. Then the turns end a few rows before it. */
function withLastTurn(program: Program, anchors: number[], endEvent: number, withSizes: boolean): number[] {
  const { startEvent } = program.requests;
  const [before, last] = anchors.slice(-2);
  if (endEvent - startEvent[last] > 2 * (startEvent[last] - startEvent[before])) return anchors;
  const { rows, hashes } = patternsIn(program, startEvent[before], endEvent, withSizes);
  const place = rows.indexOf(last);
  const back = place - hashes.lastIndexOf(hashes[hashes.length - 1], place);
  const isWhole = back > 0 && back <= Math.min(PATTERN_ROWS, place) && areEven(rows.length - 1 - place + back, place);
  return isWhole ? [...anchors.map((row) => row - back), rows[rows.length - 1]] : anchors;
}

/** Just after each row, and after the frees that usually follow it, as of the block that it replaces. */
function eventsAfter({ actions, requests }: Program, rows: readonly number[]): number[] {
  const untilNext = (row: number, most: number): number => {
    const from = requests.startEvent[row] + 1;
    let event = from;
    while (event < Math.min(from + most, actions.length) && actions[event] !== TRACE_ACTION.alloc) event++;
    return event;
  };
  const [before, last] = rows.slice(-2);
  const usual = untilNext(before, Infinity) - requests.startEvent[before] - 1;
  return rows.map((row) => untilNext(row, row === last ? usual : Infinity));
}

/** An event at the same point of each turn of the loop that fills a stretch, as late in the turn as can be. */
export function repeatedEnds(program: Program, stretch: Stretch): number[] {
  const eventCount = stretch.endEvent - stretch.startEvent;
  for (let size = FIRST_WINDOW_EVENTS; ; size *= WINDOW_GROWTH) {
    const from = stretch.startEvent + (Math.max(eventCount - size, 0) >> 1);
    const found = loopIn(program, from, Math.min(from + size, stretch.endEvent));
    const anchors = found ? anchorsOf(program, stretch, found) : [];
    if (found && anchors.length > 0) {
      return eventsAfter(program, exactTurns(program, withLastTurn(program, anchors, stretch.endEvent, found.withSizes)));
    }
    if (size >= Math.min(eventCount, LAST_WINDOW_EVENTS)) return [];
  }
}
