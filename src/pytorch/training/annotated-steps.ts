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
/** Ranges that PyTorch makes itself, and those that are plainly parts of a model. */
const NO_STEP = /^(?:Optimizer\.|ProfilerStep|backward$|FSDP|nccl:|gloo:|Torch-Compiled|## )|layer|block|norm/i;
const COUNTER = /[#_ :-]?(?<!\d)\d+$/;
const NAMES_TRIED = 8;
const NAME_BYTES = 192;

/** Each range is a step. But the one that a profiler opens last is often empty, or nearly so. */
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

/** The user's own names that come again, each as if it marked steps. The commonest are first. */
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
  // Most of the commonest names are parts of a step.
  const tried = own.filter(([name], at) => at >= own.length - NAMES_TRIED || STEP_NAME.test(name));
  return tried.slice(-2 * NAMES_TRIED).map(([name, ranges]) => wholeSteps(program, name, ranges));
}
