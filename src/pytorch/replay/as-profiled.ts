import { fullestEventOf } from "../history.js";
import { type Baseline, recordedHistory } from "./baseline.js";
import type { Outcome } from "./run.js";

/** A profiler's trace has every block's size and PyTorch's own totals, so the run that it recorded needs no model. */
export function asProfiled(baseline: Baseline, outcome: Outcome): Outcome {
  const { totals } = baseline.trace;
  if (!totals) return outcome;
  const recorded = recordedHistory(baseline);
  const { requested, allocated, reserved } = recorded.peaks;
  const peaks = {
    requested: { ...requested, bytes: totals.peakAllocatedBytes },
    allocated: { ...allocated, bytes: totals.peakAllocatedBytes },
    reserved: { ...reserved, bytes: totals.peakReservedBytes },
  };
  return { ...outcome, history: { ...recorded, peaks }, fullestEvent: fullestEventOf(recorded) };
}
