import { aboutToUseHeap, entryOf } from "../../core/support/index.js";
import { type Annotation, TRACE_ACTION } from "../snapshot.js";
import type { BackwardPass } from "./backward-passes.js";
import { cycleLength, lastOfEach } from "./cycles.js";
import { countWhile, gapsOf, outermost, type Program, rowsIn, survivingBytes, type Stretch } from "./program.js";

/** The steps that the annotations of one name mark. */
export interface NamedSteps {
  readonly name: string;
  readonly startEvent: number;
  readonly ends: readonly number[];
}

type NamedRanges = readonly (readonly [name: string, ranges: readonly Annotation[]])[];

export const STEP_NAME = /step|iter|batch/i;
export const OPTIMIZER_STEP = "Optimizer.step#";
const ZERO_GRAD = "Optimizer.zero_grad#";
const PROFILER_STEP = "ProfilerStep";
/** Ranges that PyTorch makes itself, and those that are plainly parts of a model. */
const NO_STEP = /^(?:Optimizer\.|ProfilerStep|backward$|FSDP|nccl:|gloo:|Torch-Compiled|## )|layer|block/i;
const NAMES_TRIED = 8;
const ENTRY_BYTES = 96;

/** The ranges of each name, without its counter, and the commonest names first. */
export function rangesByName({ annotations }: Program): NamedRanges {
  const [byName, byStem] = [new Map<string, Annotation[]>(), new Map<string, Annotation[]>()];
  aboutToUseHeap(ENTRY_BYTES * annotations.length);
  for (const annotation of annotations) {
    const { name } = annotation;
    const stem = (): string => name.replace(/(?<!\d)[#_ :-]?\d+$/, "");
    entryOf(byName, name, () => entryOf(byStem, stem(), () => [])).push(annotation);
  }
  return Array.from(byStem, ([name, ranges]): [string, Annotation[]] => [name, outermost(ranges)]).sort(
    (one, other) => other[1].length - one[1].length,
  );
}

export function rangesStarting({ annotations }: Program, prefix: string): Stretch[] {
  return outermost(annotations.filter(({ name }) => name.startsWith(prefix)));
}

function allocates({ actions }: Program, startEvent: number, endEvent: number): boolean {
  for (let event = startEvent; event < endEvent; event++) if (actions[event] === TRACE_ACTION.alloc) return true;
  return false;
}

/** Each range is a step. The one that a profiler opens last is often empty. */
function wholeSteps(program: Program, name: string, ranges: readonly Stretch[]): NamedSteps {
  const last = ranges.findLastIndex(({ startEvent, endEvent }) => allocates(program, startEvent, endEvent));
  return { name, startEvent: ranges[0].startEvent, ends: ranges.slice(0, last + 1).map(({ endEvent }) => endEvent) };
}

/** Leaves out each range that the next follows with no new pass between, as with two optimizers for one loss. */
function withoutEchoes(program: Program, ranges: readonly Stretch[], passes: readonly BackwardPass[]): Stretch[] {
  const passesBy = (event: number): number => countWhile(passes, ({ startEvent }) => startEvent < event);
  return ranges.filter(({ endEvent }, at) => {
    const next = ranges.at(at + 1);
    if (!next || passesBy(next.endEvent) > passesBy(endEvent)) return true;
    const pass: Stretch | undefined = passes[passesBy(endEvent) - 1];
    const isClose = pass && next.startEvent - endEvent < (pass.endEvent - pass.startEvent) / 2;
    return !isClose && allocates(program, endEvent, next.startEvent);
  });
}

/** A `GradScaler` skips the optimizer when gradients overflow, but the loop still clears them. */
function withSkippedSteps(
  ends: readonly number[],
  clearings: readonly Stretch[],
  passes: readonly BackwardPass[],
): number[] {
  const passesBy = (event: number): number => countWhile(passes, ({ startEvent }) => startEvent < event);
  // The passes that each call clears the gradients of, by their count.
  const cleared = new Map(clearings.toReversed().map(({ startEvent }) => [passesBy(startEvent), startEvent]));
  const stepped = new Set(ends.map(passesBy));
  const skipped = [...cleared].filter(([count]) => count > 0 && !stepped.has(count));
  const isEveryStep =
    skipped.length >= ends.length && new Set(gapsOf([...stepped])).size === 1 && gapsOf([...stepped])[0] > 1;
  if (isEveryStep) return [...ends];
  return [...ends, ...skipped.map(([count]) => passes[count - 1].endEvent)].sort((one, other) => one - other);
}

export function profilerSteps(program: Program, ranges: NamedRanges): NamedSteps | undefined {
  const steps = ranges.find(([name]) => name === PROFILER_STEP);
  return steps && wholeSteps(program, ...steps);
}

/** A step ends with its last optimizer. */
export function optimizerSteps(
  program: Program,
  ranges: NamedRanges,
  passes: readonly BackwardPass[],
): NamedSteps | undefined {
  const [name] = ranges.find(([name]) => name.startsWith(OPTIMIZER_STEP)) ?? [];
  if (name === undefined) return undefined;
  const updates = withoutEchoes(program, rangesStarting(program, OPTIMIZER_STEP), passes);
  // Optimizers that take turns, as a GAN's do, differ in their gradients or in their own temporaries.
  const turns = cycleLength(updates, ({ startEvent, endEvent }) => {
    const pass: Stretch | undefined = passes[countWhile(passes, (each) => each.startEvent < endEvent) - 1];
    return pass ? survivingBytes(program, pass) : rowsIn(program, startEvent, endEvent).length;
  });
  const ends = lastOfEach(updates, turns).map(({ endEvent }) => endEvent);
  return {
    name,
    startEvent: 0,
    ends: turns > 1 ? ends : withSkippedSteps(ends, rangesStarting(program, ZERO_GRAD), passes),
  };
}

/** The user's own names that come again, each as if it marked steps. */
export function ownSteps(program: Program, ranges: NamedRanges): NamedSteps[] {
  const own = ranges.filter(([name, each]) => each.length > 1 && !NO_STEP.test(name));
  // The commonest are often parts of a step, and the rarest are often epochs.
  const tried = new Set([
    ...own.filter(([name]) => STEP_NAME.test(name)).slice(0, NAMES_TRIED),
    ...own.slice(-NAMES_TRIED),
  ]);
  return [...tried].map((each) => wholeSteps(program, ...each));
}
