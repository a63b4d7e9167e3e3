import { type NamedSteps, ownSteps, profilerSteps, STEP_NAME } from "./annotated-steps.js";
import { cycleLength, gradientSignature, lastOfEach } from "./cycles.js";
import { LEAST_TURNS } from "./loops.js";
import { OPTIMIZER_STEP, optimizerEnds } from "./optimizer-steps.js";
import { gapsOf, median, type Program, rowsIn, type Stretch } from "./program.js";
import { repeatedEnds } from "./repetition.js";
import { MARK } from "./stack-marks.js";

export interface Steps {
  /** Each step's end event, exclusive. Steps found by repetition all end at one point, which may be a little early. */
  readonly ends: readonly number[];
  readonly from: "annotations" | "repetition" | null;
  /** The annotations' name. */
  readonly name: string | null;
}

const NO_STEPS: Steps = { ends: [], from: null, name: null };
/** Another way of finding steps is preferred only if its steps cover this many times as many events. */
const CLEARLY_MORE = 1.5;
const GAPS_READ = 128;

function spanOf({ ends }: Pick<Steps, "ends">): number {
  if (ends.length < 2) return ends.at(0) ?? 0;
  return ends[ends.length - 1] - Math.max(ends[0] - median(gapsOf(ends.slice(0, GAPS_READ))), 0);
}

function better(one: Steps, other: Steps): Steps {
  return other.ends.length > one.ends.length && spanOf(other) >= CLEARLY_MORE * spanOf(one) ? other : one;
}

/** Leaves out a step that ran out of memory: it is incomplete, although the exception closes its annotations. */
function annotated({ endEvent }: Program, { name, ends }: NamedSteps): Steps {
  return { ends: ends.filter((end) => end <= endEvent), from: "annotations", name };
}

/**
 * Finds steps from backward passes. A step may have several (micro-batches), which differ in the new gradients that
 * they leave, or in whether an optimizer follows them.
 */
function endsByPasses(program: Program, passes: readonly Stretch[]): number[] {
  const isCutShort = passes.length > 0 && passes[passes.length - 1].endEvent >= program.endEvent;
  const whole = Array.from({ length: passes.length - +isCutShort }, (_, at) => at);
  const length = cycleLength(whole, (at) => {
    const signature = gradientSignature(program, passes[at]);
    if (signature > 0 || !program.hasStacks) return signature;
    const after = rowsIn(program, passes[at].endEvent, passes.at(at + 1)?.startEvent ?? program.endEvent);
    return -after.some((row) => program.marksOf(row) & MARK.optimizer);
  });
  return lastOfEach(whole, length).map((at) => passes[at].endEvent);
}

function repeatedSteps(program: Program, passes: readonly Stretch[]): Steps {
  const trained: Steps = { ends: endsByPasses(program, passes), from: "repetition", name: null };
  const trainedEvents = (passes.at(-1)?.endEvent ?? 0) - (passes.at(0)?.startEvent ?? 0);
  if (trainedEvents >= program.endEvent / 4) return trained;
  const ends = repeatedEnds(program, { startEvent: 0, endEvent: program.endEvent });
  return ends.length > 0 ? { ...trained, ends } : trained;
}

/**
 * Steps from the user's annotations, or else from repetition. An annotation may mark a step, a part of one or an epoch.
 * So prefer one whose name suggests a step, or whose count agrees with the steps found by repetition.
 */
function otherSteps(program: Program, passes: readonly Stretch[]): Steps {
  const repeated = repeatedSteps(program, passes);
  const wide = ownSteps(program).filter((own) => CLEARLY_MORE * spanOf(own) >= (spanOf(repeated) || program.endEvent));
  const agreeing = wide.filter(({ ends }) => Math.abs(ends.length - repeated.ends.length) <= 1);
  const saysStep = ({ name }: NamedSteps): boolean => STEP_NAME.test(name);
  const lastResort = repeated.ends.length > 0 ? undefined : wide.findLast(({ ends }) => ends.length >= LEAST_TURNS);
  const chosen = agreeing.find(saysStep) ?? wide.findLast(saysStep) ?? agreeing.at(0) ?? lastResort;
  return chosen ? annotated(program, chosen) : repeated;
}

/**
 * Prefers the profiler's steps, then the optimizer's, then any others, unless a later kind covers clearly more events.
 */
export function stepsOf(program: Program, passes: readonly Stretch[]): Steps {
  const name = program.annotations.find((each) => each.name.startsWith(OPTIMIZER_STEP))?.name ?? OPTIMIZER_STEP;
  const marked = [profilerSteps(program), { name, ends: optimizerEnds(program, passes) }];
  const best = marked.map((steps) => annotated(program, steps)).reduce(better, NO_STEPS);
  return CLEARLY_MORE * spanOf(best) > program.endEvent ? best : better(best, otherSteps(program, passes));
}
