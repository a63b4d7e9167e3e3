import * as fc from "fast-check";
import type { Lifetime } from "../../../core/lifetimes/lifetime.js";
import { InputError } from "../../../core/support/index.js";
import { type Capacities, wholeOption } from "../options.js";
import { lifetimesReader } from "../../../core/lifetimes/plan-lifetimes.js";
import type { Script, Step } from "../steps.js";
import { trainingTrace } from "./training-trace.js";
import type { AllocatorOptions } from "../types.js";

const WINDOW_ALLOCATIONS = { usual: 150, long: 2000 };

/** The lifetimes, in the order of their starts. */
export function lifetimesOf(trace: AllocatorOptions["trace"]): Lifetime[] {
  if (trace === undefined) return trainingTrace();
  if (typeof trace === "string") return lifetimesReader().push(trace).end();
  const lifetimes = trace as readonly Lifetime[];
  if (!Array.isArray(lifetimes)) throw new InputError("trace must be a list of {bytes, start, end}, or a plan's text.");
  if (lifetimes.length === 0) throw new InputError("The trace has no allocations.");
  for (const [index, lifetime] of (lifetimes as readonly Lifetime[]).entries()) {
    wholeOption(`trace[${index}].bytes`, lifetime?.bytes, 0);
    if (Number.isFinite(lifetime.start) && (lifetime.end ?? Infinity) >= lifetime.start) continue;
    throw new InputError(`trace[${index}] needs a start, and an end that is not before it.`);
  }
  return lifetimes.toSorted((a, b) => a.start - b.start);
}

/** The allocations and frees of some lifetimes in the order of time, and the most bytes that they hold at once. */
function eventsOf(window: readonly Lifetime[]) {
  const events = window.flatMap(({ start, end = Infinity }, index) => [
    { index, frees: false, time: start },
    { index, frees: true, time: end },
  ]);
  // The sort is stable, so at one instant older blocks are freed before newer ones are allocated.
  events.sort((a, b) => (a.time === b.time ? 0 : a.time - b.time));
  let liveBytes = 0;
  let peakBytes = 1;
  for (const { index, frees } of events) {
    liveBytes += frees ? -window[index].bytes : window[index].bytes;
    peakBytes = Math.max(peakBytes, liveBytes);
  }
  return { events, peakBytes };
}

/** Replays a window of the trace, in a heap from slightly too small to roomy. In a smaller heap, sizes are scaled. */
export function traceScript(
  trace: readonly Lifetime[],
  anyCapacity: fc.Arbitrary<number>,
  capacities: Capacities,
): fc.Arbitrary<Script> {
  const lengthUpTo = (max: number): fc.Arbitrary<number> => fc.integer({ min: 1, max });
  const choices = fc.record({
    position: fc.nat(2 ** 30),
    length: fc.oneof(
      { arbitrary: lengthUpTo(WINDOW_ALLOCATIONS.usual), weight: 9 },
      { arbitrary: lengthUpTo(WINDOW_ALLOCATIONS.long), weight: 1 },
    ),
    room: fc.constantFrom(0.9, 1, 1.1, 1.5),
    scaledTo: fc.option(anyCapacity, { freq: 2 }),
  });
  return choices.map(({ position, length, room, scaledTo }) => {
    const first = position % (Math.max(trace.length - length, 0) + 1);
    const window = trace.slice(first, first + length);
    const { events, peakBytes } = eventsOf(window);
    const wantedBytes = Math.ceil(peakBytes * room);
    const capacity = scaledTo ?? capacities.atMost(wantedBytes);
    const scale = scaledTo === null && capacity >= wantedBytes * 0.99 ? 1 : Math.min(1, capacity / wantedBytes);
    const steps = events.map(({ index, frees }): Step => {
      const id = String(index);
      return frees ? { op: "free", id } : { op: "allocate", id, bytes: Math.ceil(window[index].bytes * scale) };
    });
    return { capacity, steps };
  });
}
