import { blocksAt } from "../explain/moment.js";
import type { MemoryHistory } from "../history.js";
import type { Recording } from "../recording/recording.js";
import type { DeviceTrace, Snapshot } from "../snapshot.js";
import { findBackwardPasses } from "./backward-passes.js";
import { type Categories, categorize } from "./categories.js";
import { findGrowth, type Growth, type GrowthFindings, LEAST_STEPS } from "./growth.js";
import { type Phase, Phases } from "./phases.js";
import { countWhile, type Program, programOf, type Stretch } from "./program.js";
import { type Steps, stepsOf } from "./steps.js";

export interface TrainingOptions {
  /** The replay whose peak is explained. */
  readonly history: MemoryHistory;
  /** A limit on reserved bytes, if one is known. */
  readonly capacity?: number | null;
}

/** The part of a replay's report that is about the program's steps. All of it is inferred. */
export interface TrainingReport {
  /** Whole steps; 0 if none were found. */
  readonly steps: number;
  readonly stepsFrom: Steps["from"];
  /** The name of the annotations that mark the steps. */
  readonly stepAnnotation: string | null;
  /** An empty `growth` means that nothing grows only if this is `steady`. */
  readonly growthVerdict: "growing" | "steady" | "unknown";
  /** The fastest first. */
  readonly growth: readonly Growth[];
  /** Sites that grew recently, but too few times to tell a leak from a warm-up. */
  readonly possibleGrowth: readonly Growth[];
  /**
   * If memory grows: the step in which the replay ran out, or else the step in which allocated bytes would exceed the
   * capacity. Fragmentation can bring the OOM sooner. The trace's first step is 1.
   */
  readonly runsOutAtStep: number | null;
  /** The phase at the moment when the most bytes were requested. */
  readonly peakPhase: Phase | null;
  /** They add up to the peak of requested bytes. */
  readonly categoriesAtPeak: Categories;
}

/** PyTorch's smallest block. */
const BLOCK_BYTES = 512;

interface Study {
  readonly program: Program;
  readonly passes: readonly Stretch[];
  readonly steps: Steps;
  growth?: GrowthFindings;
  phases?: Phases;
}

/** Cached, since the page asks for one what-if after another, and none of this depends on the allocator. */
const studies = new WeakMap<Recording, Study>();

function studyOf(snapshot: Snapshot, trace: DeviceTrace, recording: Recording): Study {
  let study = studies.get(recording);
  if (study) return study;
  const program = programOf(snapshot, trace, recording.requests);
  const passes = findBackwardPasses(program);
  study = { program, passes, steps: stepsOf(program, passes) };
  studies.set(recording, study);
  return study;
}

/** A small tensor takes a whole block. */
function allocatedBytesPerStep({ bytesPerStep, blocksPerStep }: Growth): number {
  if (blocksPerStep <= 0) return bytesPerStep;
  return Math.ceil(bytesPerStep / blocksPerStep / BLOCK_BYTES) * BLOCK_BYTES * blocksPerStep;
}

/** Extrapolates allocated bytes, not reserved bytes, since PyTorch releases its cache before it fails. */
function runsOutAt({ ends }: Steps, growing: readonly Growth[], { history, capacity }: TrainingOptions): number | null {
  const inSteps = growing.filter(({ afterSteps }) => !afterSteps);
  if (inSteps.length === 0) return null;
  if (history.ooms.length > 0) return countWhile(ends, (end) => end <= history.ooms[0].event) + 1;
  if (capacity === undefined || capacity === null) return null;
  const bytesPerStep = inSteps.reduce((total, growth) => total + allocatedBytesPerStep(growth), 0);
  return ends.length + Math.floor((capacity - history.peaks.allocated.bytes) / bytesPerStep) + 1;
}

function growthOf(study: Study): GrowthFindings {
  return (study.growth ??= findGrowth(study.program, study.steps.ends));
}

export function growthBytesPerStep(snapshot: Snapshot, trace: DeviceTrace, recording: Recording): number {
  return growthOf(studyOf(snapshot, trace, recording)).growing.reduce(
    (total, { bytesPerStep }) => total + bytesPerStep,
    0,
  );
}

export function describeTraining(
  snapshot: Snapshot,
  trace: DeviceTrace,
  recording: Recording,
  options: TrainingOptions,
): TrainingReport {
  const study = studyOf(snapshot, trace, recording);
  const { program, passes, steps } = study;
  const { growing, unclear } = growthOf(study);
  const phases = (study.phases ??= new Phases(program, passes, steps.ends));
  const { event } = options.history.peaks.requested;
  const isSteady = steps.ends.length >= LEAST_STEPS && unclear.length === 0;
  return {
    steps: steps.ends.length,
    stepsFrom: steps.from,
    stepAnnotation: steps.name,
    growthVerdict: growing.length > 0 ? "growing" : isSteady ? "steady" : "unknown",
    growth: growing,
    possibleGrowth: unclear,
    runsOutAtStep: runsOutAt(steps, growing, options),
    peakPhase: phases.at(event),
    categoriesAtPeak: categorize(program, phases, blocksAt(options.history, event), event),
  };
}
