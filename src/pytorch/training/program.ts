import type { Requests } from "../recording/requests.js";
import { type Annotation, type DeviceTrace, NO_STACK, type Snapshot, TRACE_ACTION } from "../snapshot.js";
import { stackMarker } from "./stack-marks.js";

/** The events from `startEvent` up to, but not including, `endEvent`. */
export type Stretch = Omit<Annotation, "name">;

/** What the recorded program requested, independent of where the allocator placed it. */
export interface Program {
  readonly snapshot: Snapshot;
  readonly actions: Uint8Array;
  readonly requests: Requests;
  readonly annotations: readonly Annotation[];
  /** The failed request that ended the run, or else the number of events. */
  readonly endEvent: number;
  /** Whether events have stacks. A snapshot can have stacks in its final state alone. */
  readonly hasStacks: boolean;
  /** The `MARK` bits of a row's stack. */
  readonly marksOf: (row: number) => number;
}

/** How many events are checked for a stack. They are spread over the trace, since a backward pass may have no stacks. */
const EVENTS_READ = 2 ** 12;

function anyHasStack(stacks: Int32Array): boolean {
  const stride = Math.ceil(stacks.length / EVENTS_READ);
  // Vary the stride, so that it cannot coincide with a loop's period.
  for (let event = 0, read = 0; event < stacks.length; event += 1 + (read++ % stride)) {
    if (stacks[event] !== NO_STACK) return true;
  }
  return false;
}

export function programOf(snapshot: Snapshot, trace: DeviceTrace, requests: Requests): Program {
  const marksOfStack = stackMarker(snapshot.stacks);
  const { action: actions, stack: stacks } = trace.events;
  const lastRequest = requests.startEvent.findLast((event) => event >= 0) ?? 0;
  return {
    snapshot,
    actions,
    endEvent: actions[lastRequest] === TRACE_ACTION.oom ? lastRequest : actions.length,
    requests,
    annotations: trace.annotations ?? [],
    hasStacks: snapshot.stacks.frames.length > 0 && anyHasStack(stacks),
    marksOf: (row) => marksOfStack(requests.stack[row]),
  };
}

/** The rows that were allocated in a stretch, in order. */
export function rowsIn({ actions, requests }: Program, startEvent: number, endEvent: number): number[] {
  const rows: number[] = [];
  for (let event = Math.max(startEvent, 0); event < endEvent; event++) {
    if (actions[event] === TRACE_ACTION.alloc) rows.push(requests.ofEvent[event]);
  }
  return rows;
}

export function totalBytes({ requests }: Program, rows: readonly number[]): number {
  return rows.reduce((total, row) => total + requests.requestedBytes[row], 0);
}

/** The rows that a stretch allocated and left live. For a backward pass, those are its new gradients. */
export function survivingRows(program: Program, { startEvent, endEvent }: Stretch): number[] {
  return rowsIn(program, startEvent, endEvent).filter((row) => program.requests.freedEvent[row] >= endEvent);
}

/** The row that the program freed at this event, or -1. */
export function rowFreedAt({ actions, requests }: Program, event: number): number {
  const isFree = actions[event] === TRACE_ACTION.free_requested || actions[event] === TRACE_ACTION.free_completed;
  return isFree && requests.freedEvent[requests.ofEvent[event]] === event ? requests.ofEvent[event] : -1;
}

/**
 * Counts the leading items that pass the test, by binary search. All items that pass must come before all that fail.
 */
export function countWhile<Item>(items: ArrayLike<Item>, passes: (item: Item) => boolean): number {
  let low = 0;
  for (let high = items.length; low < high;) {
    const middle = (low + high) >>> 1;
    if (passes(items[middle])) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The stretch that holds this event. The stretches must be sorted, with no overlap. */
export function stretchAt<Each extends Stretch>(stretches: readonly Each[], event: number): Each | undefined {
  const next = stretches.at(countWhile(stretches, ({ endEvent }) => endEvent <= event));
  return next && next.startEvent <= event ? next : undefined;
}

/** Leaves out each stretch that starts inside an earlier one, as a wrapped optimizer's step does. */
export function outermost<Each extends Stretch>(stretches: readonly Each[]): Each[] {
  let reached = -1;
  return stretches.filter(({ startEvent, endEvent }) => {
    if (startEvent < reached) return false;
    reached = endEvent;
    return true;
  });
}

/** For an even count it is the lower middle value, so the result is always one of the numbers. */
export function median(numbers: ArrayLike<number>): number {
  return Float64Array.from(numbers).sort()[(numbers.length - 1) >> 1];
}

export function gapsOf(numbers: readonly number[]): number[] {
  return numbers.slice(1).map((number, before) => number - numbers[before]);
}
