import { aboutToUseHeap, entryOf } from "../../core/support/index.js";
import type { Annotation } from "../snapshot.js";
import { outermost, type Program, rowsIn, type Stretch } from "./program.js";

/** The steps that the annotations of one name mark. */
export interface NamedSteps {
  readonly name: string;
  readonly ends: readonly number[];
}

export const STEP_NAME = /step|iter|batch/i;
const PROFILER_STEP = "ProfilerStep";
/** Annotations that are not steps: those that PyTorch makes itself, and those plainly named after parts of a model. */
const NO_STEP = /^(?:Optimizer\.|ProfilerStep|backward$|FSDP|nccl:|gloo:|Torch-Compiled|## )|layer|block|norm/i;
const COUNTER = /[#_ :-]?(?<!\d)\d+$/;
const NAMES_TRIED = 8;
const NAME_BYTES = 192;

/**
 * Takes each range as a step, but drops the last if it is far shorter: a profiler's last step is often nearly empty.
 */
function wholeSteps(program: Program, name: string, ranges: readonly Stretch[]): NamedSteps {
  const steps = outermost(ranges);
  const [before, last] = steps
    .slice(-2)
    .map(({ startEvent, endEvent }) => rowsIn(program, startEvent, endEvent).length);
  return { name, ends: (2 * last < before ? steps.slice(0, -1) : steps).map(({ endEvent }) => endEvent) };
}

export function profilerSteps(program: Program): NamedSteps {
  const ranges = program.annotations.filter(({ name }) => name.startsWith(PROFILER_STEP));
  return wholeSteps(program, PROFILER_STEP, ranges);
}

/** Candidates for steps: each of the user's own annotation names that occurs more than once, commonest first. */
export function ownSteps(program: Program): NamedSteps[] {
  const [byName, byStem] = [new Map<string, Annotation[]>(), new Map<string, Annotation[]>()];
  for (const annotation of program.annotations) {
    entryOf(byName, annotation.name, () => {
      aboutToUseHeap(NAME_BYTES);
      return entryOf(byStem, annotation.name.replace(COUNTER, ""), () => []);
    }).push(annotation);
  }
  const own = [...byStem].filter(([name, ranges]) => ranges.length > 1 && !NO_STEP.test(name));
  own.sort((one, other) => other[1].length - one[1].length);
  // The commonest names mostly mark parts of a step. So try only the rarest, and names that suggest a step.
  const tried = own.filter(([name], at) => at >= own.length - NAMES_TRIED || STEP_NAME.test(name));
  return tried.slice(-2 * NAMES_TRIED).map(([name, ranges]) => wholeSteps(program, name, ranges));
}
