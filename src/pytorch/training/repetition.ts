import { exactTurns } from "./exact-turns.js";
import { callsModules, isLayer } from "./layers.js";
import { areEven, findLoops, LEAST_TURNS, type Loop } from "./loops.js";
import { type Patterns, patternsIn } from "./patterns.js";
import { gapsOf, median, type Program, type Stretch } from "./program.js";

/** A loop is sought in the middle of a long stretch, and then in ever more of it. */
const [FIRST_WINDOW_EVENTS, LAST_WINDOW_EVENTS, WINDOW_GROWTH] = [2 ** 15, 2 ** 23, 8];
/** A turn with fewer allocations says too little unless its sizes repeat too. */
const TELLING_ALLOCATIONS = 12;
const LEAST_SHARE = 0.5;

interface Found {
  readonly loop: Loop;
  readonly withSizes: boolean;
  readonly turn: Int32Array;
}

/** The rows of a turn in the middle. */
function turnOf({ rows }: Patterns, { places }: Loop): Int32Array {
  const middle = (places.length - 1) >> 1;
  return rows.subarray(places[middle], places[middle + 1]);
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
    .map((loop) => ({ loop, withSizes, turn: turnOf(patterns, loop) }))
    .filter(({ turn }) => turn.some((row) => freedEvent[row] <= lastEvent));
  const longest = found.at(-1);
  if (!longest || !callsModules(program, longest.turn)) return longest;
  return found.find(({ turn }) => !isLayer(program, turn, turn === longest.turn ? rows : longest.turn));
}

function loopIn(program: Program, from: number, to: number): Found | undefined {
  const shapeless = stepLoop(program, from, to, false);
  const stacks = new Set(shapeless?.turn.map((row) => program.requests.stack[row]));
  if (shapeless && (shapeless.loop.period >= TELLING_ALLOCATIONS || stacks.size > 1)) return shapeless;
  const sized = stepLoop(program, from, to, true);
  return sized ?? (shapeless && shapeless.loop.period >= LEAST_TURNS ? shapeless : undefined);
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

/** An event at the same point of each turn of the loop that fills a stretch, as late in the turn as can be. */
export function repeatedEnds(program: Program, stretch: Stretch): number[] {
  const eventCount = stretch.endEvent - stretch.startEvent;
  for (let size = FIRST_WINDOW_EVENTS; ; size *= WINDOW_GROWTH) {
    const from = stretch.startEvent + (Math.max(eventCount - size, 0) >> 1);
    const found = loopIn(program, from, Math.min(from + size, stretch.endEvent));
    const anchors = found ? anchorsOf(program, stretch, found) : [];
    if (anchors.length > 0) return exactTurns(program, anchors).map((row) => program.requests.startEvent[row] + 1);
    if (size >= Math.min(eventCount, LAST_WINDOW_EVENTS)) return [];
  }
}
