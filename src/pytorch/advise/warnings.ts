import { formatSize } from "../../core/support/index.js";
import { otherVersionWarnings } from "../explain/answer-warnings.js";
import { AFTER_OOM_WARNING, inferredLimitWarning, recordingWarnings, type ReplayWarning } from "../explain/warnings.js";
import type { RunFigures } from "../replay/answer.js";
import type { DeviceAnswer } from "../replay/every-device.js";
import type { Question } from "../replay/question.js";

interface Circumstances {
  readonly freshStart: RunFigures | null;
  readonly mayExpand: boolean;
  readonly guessesCard: boolean;
}

export function adviceWarnings(
  shown: DeviceAnswer,
  question: Question,
  { freshStart, mayExpand, guessesCard }: Circumstances,
): ReplayWarning[] {
  const { baseline, scenario } = shown;
  const { recording } = baseline;
  const warnings = [...recordingWarnings(baseline, baseline.outcome), ...otherVersionWarnings(shown, question)];
  if (scenario.limitIsInferred && scenario.limitBytes < Infinity) warnings.push(inferredLimitWarning(recording));
  if (recording.ooms.length > 0) warnings.push(AFTER_OOM_WARNING);
  if (freshStart) {
    const message =
      "Under other settings the trace's first blocks are packed afresh, with no cache, so a real run may need more. " +
      `They are compared with the recorded settings from such a start, which reserve ${formatSize(freshStart.peakReservedBytes)}.`;
    warnings.push({ kind: "fresh-start", message });
  }
  if (!mayExpand) {
    const message =
      "expandable_segments is not recommended, since this build of PyTorch seems to ignore it: the run was on " +
      "Windows, or asked for it and got none.";
    warnings.push({ kind: "idle-setting", message });
  }
  if (guessesCard) {
    const message =
      "The lines for garbage collection take the capacity for the whole card. On a larger card they collect later, " +
      "so they are recommended only if you give the card's size.";
    warnings.push({ kind: "fraction", message });
  }
  return warnings;
}
