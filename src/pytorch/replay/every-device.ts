import { selectDevice } from "../devices.js";
import { hasHistory, type Snapshot } from "../snapshot.js";
import { totalBytes } from "../spans.js";
import { growthBytesPerStep } from "../training/training.js";
import { answer, type FullAnswer } from "./answer.js";
import { type Baseline, baselineOf, recordedPeakOf } from "./baseline.js";
import type { Question, ReplayOptions } from "./question.js";

export interface DeviceAnswer extends FullAnswer {
  readonly baseline: Baseline;
}

/** One device of a run, in brief. */
export interface DeviceSummary {
  readonly device: number;
  /** 0 for a device with no history, whose peak is only what it held at the end. */
  readonly events: number;
  /** The highest peak in the recording or under any reading of it. `ooms` is likewise the highest count. */
  readonly peakReservedBytes: number;
  readonly ooms: number;
  /** The total growth of all its call sites that grow; 0 if none is known to. */
  readonly growthBytesPerStep: number;
}

function summaryOf({ baseline, outcome: { history }, whatIf, alternatives }: DeviceAnswer): DeviceSummary {
  const { device, recording } = baseline;
  const figures = [
    { peakReservedBytes: history.peaks.reserved.bytes, ooms: history.ooms.length },
    // The "retry" reading assumes the lowest limit that the run could have had, which is too unlikely to fail a
    // budget.
    ...alternatives.filter(({ doubt }) => doubt !== "retry"),
    ...(whatIf ? [] : [{ peakReservedBytes: recordedPeakOf(baseline), ooms: recording.ooms.length }]),
  ];
  return {
    device,
    events: history.eventCount,
    peakReservedBytes: Math.max(...figures.map((each) => each.peakReservedBytes)),
    ooms: Math.max(...figures.map((each) => each.ooms)),
    growthBytesPerStep: growthBytesPerStep(baseline.snapshot, baseline.trace, recording),
  };
}

/** Replays every device, unless one is asked for, since settings and limits apply to the whole process. */
export function answerEveryDevice(
  snapshot: Snapshot,
  question: Question,
  { device, onProgress }: Pick<ReplayOptions, "device" | "onProgress">,
): { shown: DeviceAnswer; answers: DeviceAnswer[]; devices: DeviceSummary[] } {
  const usual = device ?? selectDevice(snapshot).device;
  const others = device === undefined ? snapshot.devices.filter((trace) => trace.device !== usual) : [];
  const numbers = [usual, ...others.filter(hasHistory).map((trace) => trace.device)];
  const passes = Object.values(question).some((part) => part !== undefined) ? 2 : 1;
  const answers = numbers.map((number, index): DeviceAnswer => {
    const progressOf = (pass: number) => (share: number) =>
      onProgress?.((index + Math.min(pass + share, passes) / passes) / numbers.length);
    const baseline = baselineOf(snapshot, number, progressOf(0));
    return { baseline, ...answer(baseline, question, { onProgress: progressOf(1) }) };
  });
  const summaries = answers.map(summaryOf);
  const stills = others
    .filter((trace) => !hasHistory(trace))
    .map((trace) => ({
      device: trace.device,
      events: 0,
      peakReservedBytes: totalBytes(trace.segments),
      ooms: 0,
      growthBytesPerStep: 0,
    }));
  return {
    shown: answers.find((_, index) => summaries[index].ooms > 0) ?? answers[0],
    answers,
    devices: [...summaries, ...stills].sort((one, other) => one.device - other.device),
  };
}
