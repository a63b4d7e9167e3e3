import {
  type NamedSteps,
  optimizerSteps,
  ownSteps,
  profilerSteps,
  rangesByName,
  STEP_NAME,
} from "./annotated-steps.js";
import type { BackwardPass } from "./backward-passes.js";
import { cycleLength, lastOfEach } from "./cycles.js";
import { areEven, LEAST_TURNS } from "./loops.js";
import { gapsOf, median, type Program, rowsIn, survivingBytes } from "./program.js";
import { repeatedEnds } from "./repetition.js";
import { MARK } from "./stack-marks.js";

export interface Steps {
  /** The event before which each whole step ends. Repetition finds one point of each step, which may be a little earlier. */
  readonly ends: readonly number[];
  readonly from: "annotations" | "repetition" | null;
  /** The annotations' name. */
  readonly name: string | null;
}

const NO_STEPS: Steps = { ends: [], from: null, name: null };
/** Steps of another kind must span this many times as much to be taken instead. */
const CLEARLY_MORE = 1.5;
/** Backward passes take about half of a training run's events. */
const LEAST_BACKWARD_SHARE = 0.15;

/** Blocks with random lifetimes look like a backward pass now and then, but not for long, and not alike each time. */
export function areCredible({ actions }: Program, passes: readonly BackwardPass[]): boolean {
  if (passes.some(({ named }) => named)) return true;
  const lengths = passes.map(({ startEvent, endEvent }) => endEvent - startEvent);
  const recurring = lengths.filter((length, at) =>
    lengths.slice(Math.max(at - LEAST_TURNS, 0), at).some((earlier) => areEven(length, earlier)),
  );
  const total = lengths.reduce((sum, length) => sum + length, 0);
  return total >= LEAST_BACKWARD_SHARE * actions.length && recurring.length >= 0.75 * (passes.length - LEAST_TURNS);
}

/** Without annotations, a step is a cycle of passes: micro-batches differ in their new gradients, or in what follows. */
function stepsByPasses(program: Program, passes: readonly BackwardPass[]): Steps {
  const finished = passes.flatMap((pass, at) => {
    const nextEvent = passes.at(at + 1)?.startEvent ?? program.actions.length;
    return pass.endEvent < program.actions.length || at === 0 ? [{ pass, nextEvent }] : [];
  });
  const length = cycleLength(finished, ({ pass, nextEvent }) => {
    const after = program.hasStacks ? rowsIn(program, pass.endEvent, nextEvent) : [];
    return 2 * survivingBytes(program, pass) + +after.some((row) => program.marksOf(row) & MARK.optimizer);
  });
  return { ends: lastOfEach(finished, length).map(({ pass }) => pass.endEvent), from: "repetition", name: null };
}

function spanOf({ ends }: Pick<Steps, "ends">): number {
  if (ends.length < 2) return 0;
  return ends[ends.length - 1] - ends[0] + median(gapsOf(ends));
}

function annotated({ name, ends }: NamedSteps): Steps {
  return { ends, from: "annotations", name };
}

/** A name of the user's may be a step's, a part's or an epoch's. It is taken if it agrees with repetition, or says "step". */
function unmarkedSteps(program: Program, own: readonly NamedSteps[], passes: readonly BackwardPass[]): Steps {
  const eventCount = program.actions.length;
  const trained = stepsByPasses(program, passes);
  const trainedEvents = (passes.at(-1)?.endEvent ?? 0) - (passes.at(0)?.startEvent ?? 0);
  const ends = trainedEvents >= eventCount / 4 ? [] : repeatedEnds(program, { startEvent: 0, endEvent: eventCount });
  const repeated: Steps = ends.length > 0 ? { ends, from: "repetition", name: null } : trained;
  const wide = own.filter((steps) => spanOf(steps) * CLEARLY_MORE >= (spanOf(repeated) || eventCount));
  const agreeing = wide.filter((steps) => Math.abs(steps.ends.length - repeated.ends.length) <= 1);
  const saysStep = ({ name }: NamedSteps): boolean => STEP_NAME.test(name);
  const chosen =
    agreeing.find(saysStep) ??
    wide.findLast(saysStep) ??
    agreeing.at(0) ??
    (repeated.ends.length === 0 ? wide.findLast((steps) => steps.ends.length >= LEAST_TURNS) : undefined);
  if (chosen) return annotated(chosen);
  return repeated.ends.length > 0 ? repeated : NO_STEPS;
}

/** The profiler's steps come first, then the optimizer's, then any others, unless a later kind spans clearly more. */
export function stepsOf(program: Program, passes: readonly BackwardPass[]): Steps {
  const ranges = rangesByName(program);
  const marked = [profilerSteps(program, ranges), optimizerSteps(program, ranges, passes)];
  const better = (one: Steps, other: Steps): Steps =>
    one.ends.length === 0 || (spanOf(other) > CLEARLY_MORE * spanOf(one) && other.ends.length > one.ends.length)
      ? other
      : one;
  const best = marked.reduce((steps, each) => (each?.ends.length ? better(steps, annotated(each)) : steps), NO_STEPS);
  if (CLEARLY_MORE * spanOf(best) >= program.actions.length) return best;
  const others = unmarkedSteps(program, ownSteps(program, ranges), passes);
  // Optimizers know of micro-batches, which repetition may take for steps.
  return best.ends.length > 0 &&
    others.ends.at(-1)! <= best.ends.at(-1)! &&
    best.name!.startsWith("Optimizer") &&
    others.ends[0] >= best.ends[0] - (median(gapsOf(best.ends)) || Infinity)
    ? best
    : better(best, others);
}
