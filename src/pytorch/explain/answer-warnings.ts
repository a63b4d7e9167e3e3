import { count, formatSize } from "../../core/support/index.js";
import { answer, figuresOf, type RunFigures } from "../replay/answer.js";
import type { DeviceAnswer, DeviceSummary } from "../replay/every-device.js";
import type { Question } from "../replay/question.js";
import { MOST_OOMS } from "../replay/run.js";
import { formatVersionRange, spanning } from "../replay/version-groups.js";
import { formatTorchVersion } from "../model/versions.js";
import { lowerBoundOf } from "./lower-bound.js";
import { sizeBeside } from "./size-beside.js";
import { AFTER_OOM_WARNING, inferredLimitWarning, type ReplayWarning } from "./warnings.js";

function figuresText(figures: RunFigures, others: readonly RunFigures[]): string {
  const differs = (key: keyof RunFigures): boolean => others.some((other) => other[key] !== others[0][key]);
  const { peakRequestedBytes, peakAllocatedBytes, peakReservedBytes, retries, ooms } = figures;
  return [
    `${formatSize(peakReservedBytes)} reserved (${count(peakReservedBytes, "byte")})`,
    !differs("peakReservedBytes") && differs("peakAllocatedBytes") && `${formatSize(peakAllocatedBytes)} allocated`,
    !differs("peakReservedBytes") && differs("peakRequestedBytes") && `${formatSize(peakRequestedBytes)} requested`,
    differs("retries") && count(retries, "retry", "retries"),
    differs("ooms") && count(ooms, "OOM"),
  ]
    .filter(Boolean)
    .join(", ");
}

function ambiguityWarnings({ outcome, versions, alternatives }: DeviceAnswer): ReplayWarning[] {
  if (alternatives.length === 0) return [];
  const all = [figuresOf(outcome), ...alternatives];
  const isOfVersions = alternatives.some(({ doubt }) => doubt === "version");
  const message = [
    "The snapshot leaves open something that changes this result.",
    `The figures here${isOfVersions ? `, for PyTorch ${formatVersionRange(versions)},` : ""} are ${figuresText(all[0], all)}.`,
    ...alternatives.map((each) => `If ${each.assumption}: ${figuresText(each, all)}.`),
    ...(isOfVersions ? ["Give PyTorch's version to settle that."] : []),
  ].join(" ");
  return [{ kind: isOfVersions ? "ambiguous-version" : "ambiguous", message }];
}

export function otherVersionWarnings({ baseline }: DeviceAnswer, { version }: Question): ReplayWarning[] {
  const shown = spanning(baseline.possibleVersions);
  if (version === undefined || (shown.oldest <= version && version <= shown.newest)) return [];
  const message = `The snapshot looks like one from PyTorch ${formatVersionRange(shown)}. It is replayed by the rules of ${formatTorchVersion(version)}, as asked.`;
  return [{ kind: "other-version", message }];
}

function fractionWarnings({ scenario }: DeviceAnswer, { capacity, cardBytes }: Question): ReplayWarning[] {
  const { settings, recording, limitBytes, collectAboveBytes } = scenario;
  const { memoryFraction, collectionThreshold } = settings;
  const warnings: ReplayWarning[] = [];
  const setting = `per_process_memory_fraction:${memoryFraction}`;
  if (memoryFraction !== undefined && cardBytes === undefined) {
    const isRecorded = memoryFraction === recording.settings.memoryFraction;
    let message = `${setting} is taken of the capacity, as if that were the whole card, which leaves ${formatSize(limitBytes)}. If the card is larger, give its size.`;
    if (isRecorded && capacity !== undefined) message = `The capacity takes the place of the run's own ${setting}.`;
    else if (isRecorded)
      message = `The run never met the limit of its ${setting}. To apply that limit, give the card's size.`;
    if (!(isRecorded && capacity === undefined && limitBytes < Infinity)) warnings.push({ kind: "fraction", message });
  }
  if (collectionThreshold > 0 && collectAboveBytes === Infinity && memoryFraction === undefined) {
    const message = scenario.setsFraction
      ? "garbage_collection_threshold is a share of the program's memory fraction. Give the capacity to see it work."
      : "garbage_collection_threshold does nothing without a memory fraction. To see it work, add per_process_memory_fraction:0.999 and give the capacity.";
    warnings.push({ kind: "idle-setting", message });
  }
  return warnings;
}

function unmodelledWarnings({ scenario: { settings }, outcome }: DeviceAnswer): ReplayWarning[] {
  const messages = [
    settings.expandable &&
      settings.expandableReserve &&
      "expandable_segments_reserve is not modelled. Here a segment can grow without end, while PyTorch refuses a request that is larger than the reserve.",
    settings.throwsBeforeRetry &&
      settings.memoryFraction === undefined &&
      outcome.retries > 0 &&
      "throw_on_cudamalloc_oom is not modelled. Where a segment would overfill the whole card, PyTorch fails in place of a retry.",
  ];
  return messages.flatMap((message) => (message ? [{ kind: "not-modelled", message } as const] : []));
}

function freshStartWarnings({ baseline, scenario }: DeviceAnswer, question: Question): ReplayWarning[] {
  if (scenario.firstSegments || baseline.recording.firstReservedBytes === 0) return [];
  let message =
    "The segments from before the trace are left out, and its first blocks are packed afresh. " +
    "That drops the cache and the fragmentation built up until then, so a real run may need more.";
  if (question.settings && !question.fresh) {
    const { peakReservedBytes, ooms } = figuresOf(
      answer(baseline, { ...question, settings: undefined, fresh: true }).outcome,
    );
    message += ` From such a start the recorded settings reserve ${formatSize(peakReservedBytes)} and have ${count(ooms, "OOM")}: compare with that.`;
  }
  return [{ kind: "fresh-start", message }];
}

/** The first OOM may be due to fragmentation even in a run that no setting could save, so say if none could. */
function tooLargeWarnings({ scenario: { recording, limitBytes }, outcome, whatIf }: DeviceAnswer): ReplayWarning[] {
  const neededBytes = whatIf && outcome.history.ooms.length > 0 ? lowerBoundOf(recording) : 0;
  if (neededBytes <= limitBytes) return [];
  const message = `The whole run's tensors take ${sizeBeside(neededBytes, limitBytes)} at once, so no setting makes it fit in ${sizeBeside(limitBytes, neededBytes)}.`;
  return [{ kind: "too-large", message }];
}

/** The warnings that depend on the question asked, as opposed to those about the recording itself. */
export function answerWarnings(result: DeviceAnswer, question: Question): ReplayWarning[] {
  const { scenario, outcome } = result;
  const { recording } = scenario;
  const { blocks, ooms } = outcome.history;
  const stopped = `The replay stopped after ${count(MOST_OOMS, "OOM")}, at event ${outcome.eventsRun}.`;
  return [
    ...ambiguityWarnings(result),
    ...tooLargeWarnings(result),
    ...otherVersionWarnings(result, question),
    ...(scenario.limitIsInferred && scenario.limitBytes < Infinity ? [inferredLimitWarning(recording)] : []),
    ...freshStartWarnings(result, question),
    ...(recording.ooms.some(({ block }) => blocks.bytes[block] > 0) ? [AFTER_OOM_WARNING] : []),
    ...fractionWarnings(result, question),
    ...unmodelledWarnings(result),
    ...(ooms.length >= MOST_OOMS ? [{ kind: "stopped", message: stopped } as const] : []),
  ];
}

export function otherGrowthWarnings(devices: readonly DeviceSummary[], shown: number): ReplayWarning[] {
  return devices
    .filter(({ device, growthBytesPerStep }) => device !== shown && growthBytesPerStep > 0)
    .map(({ device, growthBytesPerStep }) => ({
      kind: "other-growth",
      message: `Device ${device} grows by ${formatSize(growthBytesPerStep)} a step.`,
    }));
}
