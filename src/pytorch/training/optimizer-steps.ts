import { TRACE_ACTION } from "../snapshot.js";
import { cycleLength, gradientSignature, lastOfEach } from "./cycles.js";
import { countWhile, gapsOf, outermost, type Program, rowsIn, type Stretch } from "./program.js";

export const OPTIMIZER_STEP = "Optimizer.step#";
const ZERO_GRAD = "Optimizer.zero_grad#";

export function rangesStarting({ annotations }: Program, prefix: string): Stretch[] {
  return outermost(annotations.filter(({ name }) => name.startsWith(prefix)));
}

function passesBefore(passes: readonly Stretch[], event: number): number {
  return countWhile(passes, ({ startEvent }) => startEvent < event);
}

/** Leaves out each update that the next follows with no new pass between, as with two optimizers for one loss. */
function withoutEchoes({ actions }: Program, updates: readonly Stretch[], passes: readonly Stretch[]): Stretch[] {
  return updates.filter(({ endEvent }, at) => {
    const [next, count] = [updates.at(at + 1), passesBefore(passes, endEvent)];
    if (!next || passesBefore(passes, next.endEvent) > count) return true;
    // A backward pass may have been missed, so also keep an update that is followed by enough other work.
    const passEvents = count > 0 ? passes[count - 1].endEvent - passes[count - 1].startEvent : 0;
    if (next.startEvent - endEvent < passEvents / 2) return false;
    return actions.subarray(endEvent, next.startEvent).includes(TRACE_ACTION.alloc);
  });
}

/**
 * The ends of steps that a `GradScaler` skipped on overflow. They have no optimizer step, but still call `zero_grad`.
 */
function skippedEnds(program: Program, ends: readonly number[], passes: readonly Stretch[]): number[] {
  const stepped = new Set(ends.map((end) => passesBefore(passes, end)));
  const cleared = new Set(rangesStarting(program, ZERO_GRAD).map(({ startEvent }) => passesBefore(passes, startEvent)));
  const skipped = [...cleared].filter((count) => count > 0 && !stepped.has(count));
  // If every step clears gradients twice, around a pass that serves some other purpose, no step was skipped.
  const apart = gapsOf([...stepped]);
  const isHabit = apart.length > 0 && !apart.includes(gapsOf([...cleared])[0]) && skipped.length >= apart.length;
  return isHabit ? [] : skipped.map((count) => passes[count - 1].endEvent);
}

/** The events at which steps end: after the last optimizer update of each. */
export function optimizerEnds(program: Program, passes: readonly Stretch[]): number[] {
  const ranges = rangesStarting(program, OPTIMIZER_STEP);
  const apart = withoutEchoes(program, ranges, passes);
  // If nothing happens between the optimizer's steps, each of them contains a whole training step.
  const updates = apart.length === 1 && passes.length === 0 ? ranges : apart;
  // Optimizers that take turns, as a GAN's do, differ in their gradients or in their own temporaries.
  const turns = cycleLength(updates, ({ startEvent, endEvent }) => {
    const count = passesBefore(passes, endEvent);
    return count > 0 ? gradientSignature(program, passes[count - 1]) : rowsIn(program, startEvent, endEvent).length;
  });
  const ends = lastOfEach(updates, turns).map(({ endEvent }) => endEvent);
  if (turns > 1 || ends.length === 0) return ends;
  return [...ends, ...skippedEnds(program, ends, passes)].sort((one, other) => one - other);
}
