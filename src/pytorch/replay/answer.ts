import type { VersionRange } from "../model/versions.js";
import { asProfiled } from "./as-profiled.js";
import type { Baseline } from "./baseline.js";
import { undecidedPools } from "./pool-options.js";
import type { Question } from "./question.js";
import { assumptionOf, type Doubt, type DoubtedReading, readingsOf, showsItsRules } from "./readings.js";
import { type Outcome, runModel, type RunOptions } from "./run.js";
import { areRecordedSettings, couldBeRecordedLimit, type Scenario, scenarioFor } from "./scenario.js";
import { fitOf, isExact } from "./trial.js";
import { spanning } from "./version-groups.js";

/** PyTorch's own counters for a run. */
export interface RunFigures {
  readonly peakRequestedBytes: number;
  readonly peakAllocatedBytes: number;
  readonly peakReservedBytes: number;
  readonly retries: number;
  readonly ooms: number;
}

/** Another result that fits the snapshot, which does not record some fact that affects the result. */
export interface ReplayAlternative extends RunFigures {
  readonly doubt: Doubt;
  /** What this result assumes, worded to follow "if". */
  readonly assumption: string;
}

/** One run of the model. */
export interface Answer {
  readonly scenario: Scenario;
  readonly outcome: Outcome;
  /** Whether the conditions differ from the recorded run's, so that addresses need not match the recording. */
  readonly whatIf: boolean;
}

export interface FullAnswer extends Answer {
  /** The PyTorch releases for which the outcome holds. */
  readonly versions: VersionRange;
  readonly alternatives: readonly ReplayAlternative[];
  /** Whether the driver refuses a segment under some reading, even if no retry follows. */
  readonly meetsLimit: boolean;
}

export function figuresOf({ history: { peaks, ooms }, retries }: Outcome): RunFigures {
  return {
    peakRequestedBytes: peaks.requested.bytes,
    peakAllocatedBytes: peaks.allocated.bytes,
    peakReservedBytes: peaks.reserved.bytes,
    retries,
    ooms: ooms.length,
  };
}

function answerUnder(reading: DoubtedReading, question: Question, options: RunOptions): Answer {
  const { recording } = reading;
  const scenario = scenarioFor(reading, question.settings, question.capacity, question);
  const whatIf =
    !areRecordedSettings(recording, scenario.settings) ||
    (!scenario.limitIsInferred && !couldBeRecordedLimit(recording, scenario.limitBytes)) ||
    (question.fresh === true && recording.firstReservedBytes > 0);
  return { scenario, outcome: runModel(scenario, options), whatIf };
}

const isRefused = ({ outcome }: Pick<Answer, "outcome">): boolean => outcome.leastRefusedBytes < Infinity;
const fitOfAnswer = ({ scenario: { recording }, outcome }: Answer): number => fitOf({ recording, outcome });

/** Whether a reading could change the answer. Most matter only if the driver refused memory or garbage is collected. */
function mayDiffer({ doubt }: DoubtedReading, { scenario, outcome, whatIf }: Answer): boolean {
  if (doubt === "version" || doubt === "no-split" || doubt === "oom-pool") return true;
  if (doubt === "retry") return whatIf && scenario.limitIsInferred;
  if (doubt !== "fraction") return isRefused({ outcome });
  const { collectionThreshold, memoryFraction } = scenario.settings;
  return collectionThreshold > 0 && memoryFraction === undefined && scenario.limitBytes < Infinity;
}

/**
 * Whether the baseline is already the answer: nothing new is asked, it matches exactly, and no pool's options are in
 * doubt.
 */
function isSettled(baseline: Baseline, { settings, capacity, cardBytes, version, fresh }: Question): boolean {
  const { recording, versions } = baseline;
  return (
    (settings === undefined || areRecordedSettings(recording, settings)) &&
    (capacity ?? cardBytes) === undefined &&
    (version === undefined || (versions.oldest <= version && version <= versions.newest)) &&
    !fresh &&
    (recording.memPools.size === 0 || (!isRefused(baseline) && undecidedPools(baseline).length === 0)) &&
    isExact(baseline)
  );
}

/** Runs the model under each reading of the snapshot that could change the result. */
function modelledAnswer(baseline: Baseline, question: Question, options: RunOptions): FullAnswer {
  const { version } = question;
  if (isSettled(baseline, question)) {
    const versions = version === undefined ? spanning(baseline.possibleVersions) : { oldest: version, newest: version };
    const settled = { scenario: scenarioFor(baseline), outcome: baseline.outcome, whatIf: false };
    return { ...settled, versions, alternatives: [], meetsLimit: isRefused(settled) };
  }
  const [likeliest, ...others] = readingsOf(baseline, version);
  const first = { reading: likeliest, ...answerUnder(likeliest, question, options) };
  let answers = [first];
  for (const reading of others.filter((each) => mayDiffer(each, first))) {
    answers.push({ reading, ...answerUnder(reading, question, { mostOoms: options.mostOoms }) });
  }
  if (!first.whatIf) {
    // This is the recorded run, so readings that fit it worse are dropped. A given capacity can rule out more of them.
    const bestFit = Math.max(...answers.map(fitOfAnswer));
    answers = answers.filter((each) => fitOfAnswer(each) === bestFit);
  }

  const [{ scenario, outcome, whatIf }] = answers;
  const agrees = (other: Answer): boolean =>
    JSON.stringify(figuresOf(other.outcome)) === JSON.stringify(figuresOf(outcome));
  const isOtherRelease = version !== undefined && showsItsRules(baseline) && fitOfAnswer(answers[0]) < fitOf(baseline);
  return {
    scenario,
    outcome,
    whatIf: whatIf || isOtherRelease,
    meetsLimit: answers.some(isRefused),
    versions: spanning(answers.filter(agrees).map(({ reading }) => reading.versions)),
    alternatives: answers
      .filter((each) => !agrees(each))
      .map(({ reading, outcome }) => ({
        doubt: reading.doubt!,
        assumption: assumptionOf(reading),
        ...figuresOf(outcome),
      })),
  };
}

/** Every figure that replay and advice report comes from here. */
export function answer(baseline: Baseline, question: Question, options: RunOptions = {}): FullAnswer {
  const modelled = modelledAnswer(baseline, question, options);
  if (modelled.whatIf || !baseline.snapshot.fromProfiler) return modelled;
  return { ...modelled, outcome: asProfiled(baseline, modelled.outcome), alternatives: [] };
}

/** Whether the run has an OOM under any reading of the snapshot. */
export function runsOut({ outcome, alternatives }: FullAnswer): boolean {
  return outcome.history.ooms.length > 0 || alternatives.some(({ ooms }) => ooms > 0);
}
