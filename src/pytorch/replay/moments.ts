import { breakDown, type ReservedBreakdown } from "../explain/losses.js";
import { segmentsAt } from "../explain/moment.js";
import { explainOom, type OomReport } from "../explain/out-of-memory.js";
import { fullestEventOf, type MemoryHistory } from "../history.js";
import { recordedHistory } from "./baseline.js";
import type { DeviceAnswer } from "./every-device.js";
import type { Scenario } from "./scenario.js";

/** Explains any moment of a run, where a report has only its peak and its first few OOMs. */
export interface Moments {
  /** The recorded history, or the model's if the replay is a what-if. */
  readonly history: MemoryHistory;
  /** When the most bytes were reserved and, among those moments, the most were requested. */
  readonly fullestEvent: number;
  /** Where the reserved bytes were after an event. Event -1 is before the first. */
  reservedAt(event: number): ReservedBreakdown;
  /** Explains one of `history.ooms`, by its index. */
  oom(index: number): OomReport | undefined;
}

/** Breaks down the reserved bytes after an event. Free memory on any stream but the event's is `otherStreamBytes`. */
export function breakDownAt(scenario: Scenario, history: MemoryHistory, event: number): ReservedBreakdown {
  const stream = event < 0 ? undefined : scenario.recording.events.stream[event];
  return breakDown(history, segmentsAt(history, event), event, scenario, stream);
}

/**
 * Unless the replay is a what-if, explains the recorded OOMs, even where the model's run differs from the recording.
 */
export function oomExplainer({ baseline, scenario, outcome, whatIf }: DeviceAnswer): Moments["oom"] {
  const history = whatIf || outcome.firstMismatchEvent < 0 ? outcome.history : recordedHistory(baseline);
  const limitIsGuess = scenario.limitIsInferred && !baseline.recording.limit.ofDevice;
  return (index) =>
    history.ooms[index] && explainOom(baseline.snapshot, scenario, history, history.ooms[index], limitIsGuess);
}

export function momentsOf(answer: DeviceAnswer): Moments {
  const { baseline, scenario, outcome, whatIf } = answer;
  // For a profiler's trace, the outcome is the recording already.
  const history = whatIf || baseline.snapshot.fromProfiler ? outcome.history : recordedHistory(baseline);
  return {
    history,
    fullestEvent: history === outcome.history ? outcome.fullestEvent : fullestEventOf(history),
    reservedAt: (event) => breakDownAt(scenario, history, event),
    oom: oomExplainer(answer),
  };
}
