import { aboutToUseHeap } from "../../core/support/index.js";
import { TRACE_ACTION } from "../snapshot.js";
import { areEven } from "./loops.js";
import { outermost, type Program, rowFreedAt, type Stretch } from "./program.js";
import { MARK } from "./stack-marks.js";

interface BackwardPass extends Stretch {
  /** Whether an annotation or a stack says that it is a backward pass, so that no other evidence is needed. */
  readonly named: boolean;
}

/** A loss is one float, of 32 bits or 16. */
const SCALAR_BYTES = 4;
/** A backward pass frees at least this many older blocks in reverse order, and lasts at least this many events. */
const [LEAST_UNWOUND, LEAST_EVENTS] = [3, 8];
/** `unwinds` gives up after this many events with no free in reverse order, or after this many other scalars. */
const [PATIENCE_EVENTS, PATIENCE_SCALARS] = [512, 8];
/** How many different backward passes one step may have. A GAN's has several. */
const KINDS_OF_PASS = 3;
/** Backward passes take about half of a training run's events. */
const LEAST_SHARE = 0.25;
const REVERSED_SHARE = 0.7;
const [ROW_BYTES, PASS_BYTES] = [24, 96];

function mayBeSeed({ requests }: Program, row: number): boolean {
  const { requestedBytes, startEvent, freedEvent } = requests;
  return (
    requestedBytes[row] <= SCALAR_BYTES && startEvent[row] >= 0 && freedEvent[row] - startEvent[row] >= LEAST_EVENTS
  );
}

function scalarRows({ requests: { requestedBytes } }: Program): Int32Array {
  const rows: number[] = [];
  for (const bytes of [SCALAR_BYTES, SCALAR_BYTES / 2]) {
    for (let row = requestedBytes.indexOf(bytes); row >= 0; row = requestedBytes.indexOf(bytes, row + 1)) {
      aboutToUseHeap(ROW_BYTES);
      rows.push(row);
    }
  }
  return Int32Array.from(rows).sort();
}

/** Whether, from this event to a scalar's end, ever older blocks from before it are freed, with allocations between. */
function unwinds(program: Program, scalar: number, fromEvent: number, patience: number): boolean {
  const { startEvent, freedEvent, ofEvent } = program.requests;
  let oldest = startEvent[scalar];
  let lastEvent = fromEvent;
  let hasAllocated = false;
  let unwound = 0;
  let scalars = 0;
  for (let event = fromEvent; event < freedEvent[scalar] && event < lastEvent + patience; event++) {
    if (program.actions[event] === TRACE_ACTION.alloc) {
      hasAllocated = true;
      if (mayBeSeed(program, ofEvent[event]) && ++scalars > PATIENCE_SCALARS) return false;
      continue;
    }
    const row = rowFreedAt(program, event);
    if (row < 0 || startEvent[row] >= oldest) continue;
    if (hasAllocated && ++unwound === LEAST_UNWOUND) return true;
    oldest = startEvent[row];
    lastEvent = event;
    hasAllocated = false;
  }
  return false;
}

/**
 * `backward()` makes a scalar, the gradient of the loss, and holds it to its end. Meanwhile what the forward pass saved is
 * freed in reverse order. The loss lives through all that too, so the search goes from the youngest scalar to the oldest.
 */
function passesBySeed(program: Program): BackwardPass[] {
  const { startEvent, freedEvent } = program.requests;
  const passes: BackwardPass[] = [];
  for (const row of scalarRows(program).reverse()) {
    if (startEvent[row] < 0) continue;
    const marks = program.marksOf(row);
    const named = (marks & MARK.seed) !== 0;
    if (!named && (marks & MARK.python || !mayBeSeed(program, row))) continue;
    // A scalar made inside a pass can look like the loss's gradient. If so, the frees in reverse order go on after it
    // ends.
    const next = passes.at(-1);
    const inner = next && next.startEvent < freedEvent[row] ? next : undefined;
    const isSeed = inner
      ? !inner.named && unwinds(program, row, inner.endEvent, PATIENCE_EVENTS / 8)
      : named || unwinds(program, row, startEvent[row] + 1, PATIENCE_EVENTS);
    if (!isSeed) continue;
    while (passes.length > 0 && passes.at(-1)!.startEvent < freedEvent[row]) passes.pop();
    aboutToUseHeap(PASS_BYTES);
    passes.push({ startEvent: startEvent[row], endEvent: freedEvent[row], named });
  }
  return passes.reverse();
}

/** Autograd's threads run no Python, so among Python stacks their allocations have none, or only C++ frames. */
function passesByStack(program: Program): BackwardPass[] {
  const { startEvent } = program.requests;
  const passes: BackwardPass[] = [];
  let [first, last, marksOfRun, allMarks] = [-1, -1, 0, 0];
  const endRun = (): void => {
    if (last - first >= LEAST_EVENTS) {
      aboutToUseHeap(PASS_BYTES);
      passes.push({ startEvent: first, endEvent: last + 1, named: (marksOfRun & MARK.backward) !== 0 });
    }
    [first, last, marksOfRun] = [-1, -1, 0];
  };
  for (let row = 0; row < startEvent.length; row++) {
    if (startEvent[row] < 0) continue;
    const marks = program.marksOf(row);
    allMarks |= marks;
    if (marks & MARK.backward || !(marks & MARK.python)) {
      if (first < 0) first = startEvent[row];
      last = startEvent[row];
      marksOfRun |= marks;
    } else if (first >= 0) endRun();
  }
  endRun();
  return allMarks & MARK.python ? passes : [];
}

/** Whether these passes mostly free older blocks in reverse order of allocation. By chance, half the frees would be. */
function areInReverse(program: Program, passes: readonly Stretch[]): boolean {
  let [reversed, all] = [0, 0];
  for (const pass of passes) {
    // Of the frees between two allocations, the oldest block stands for all.
    let [previous, oldest] = [Infinity, Infinity];
    for (let event = pass.startEvent; event < pass.endEvent; event++) {
      const row = rowFreedAt(program, event);
      const start = row < 0 ? -1 : program.requests.startEvent[row];
      if (start >= 0 && start < pass.startEvent) oldest = Math.min(oldest, start);
      if (program.actions[event] !== TRACE_ACTION.alloc || oldest === Infinity) continue;
      reversed += +(oldest < previous);
      all++;
      previous = oldest;
      oldest = Infinity;
    }
  }
  return all > 0 && reversed >= REVERSED_SHARE * all;
}

/**
 * Whether these are real backward passes. Blocks with random lifetimes can look like one by chance, but such false
 * passes cover little of the trace and differ in length.
 */
function areCredible(program: Program, passes: readonly BackwardPass[]): boolean {
  if (passes.some(({ named }) => named)) return true;
  const lengths = passes.map(({ startEvent, endEvent }) => endEvent - startEvent);
  const recurring = lengths.filter((length, at) =>
    lengths.slice(Math.max(at - KINDS_OF_PASS, 0), at).some((earlier) => areEven(length, earlier)),
  );
  const share = lengths.reduce((sum, length) => sum + length, 0) / program.endEvent;
  const isAlike = recurring.length >= 0.75 * (passes.length - KINDS_OF_PASS);
  const isLong = share >= (recurring.length >= KINDS_OF_PASS ? LEAST_SHARE / 3 : LEAST_SHARE);
  return isAlike && isLong && areInReverse(program, passes.slice(-KINDS_OF_PASS - 1));
}

/** The backward passes, in order and with no overlap. */
export function findBackwardPasses(program: Program): Stretch[] {
  const annotated = outermost(program.annotations.filter(({ name }) => name === "backward"));
  if (annotated.length > 0) return annotated;
  // The loss's gradient (the seed) bounds a pass more exactly than stacks do, so it wins if two passes start together.
  const found = [...passesBySeed(program), ...(program.hasStacks ? passesByStack(program) : [])];
  const passes = outermost(found.sort((one, other) => one.startEvent - other.startEvent));
  return areCredible(program, passes) ? passes : [];
}
