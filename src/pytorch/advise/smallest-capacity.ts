import { roundUp, SEGMENT_STEP_BYTES } from "../model/sizes.js";
import { answer, type FullAnswer, runsOut } from "../replay/answer.js";
import type { Baseline } from "../replay/baseline.js";
import type { Question } from "../replay/question.js";

/** The most work, counted in events, that the upward scan after the bisection may do. */
const SCAN_EVENTS = 2_000_000;
/** Setting a run up costs about as much as this share of its events. */
const SETUP_SHARE = 0.1;
const MOST_DOUBLINGS = 8;

/**
 * The smallest capacity found under which no reading has an OOM, in steps of 2 MiB; null if none is found. A run that
 * fails at one capacity may fit in a smaller one, which forces a retry at a lucky moment. So after bisecting, this also
 * scans upward from `lowBytes`, for as long as `SCAN_EVENTS` allows.
 */
export function smallestCapacity(
  baseline: Baseline,
  question: Question,
  lowBytes: number,
  peakBytes: number,
): number | null {
  const { recording } = baseline;
  const runWith = (capacity: number): FullAnswer => answer(baseline, { ...question, capacity }, { mostOoms: 1 });
  const fits = (result: FullAnswer): boolean => !runsOut(result);
  const eventCount = recording.events.action.length;

  let high = roundUp(Math.max(peakBytes, lowBytes, 1), SEGMENT_STEP_BYTES);
  for (let doublings = 0; !fits(runWith(high)); doublings++) {
    if (doublings === MOST_DOUBLINGS) return null;
    high *= 2;
  }
  const floor = roundUp(lowBytes, SEGMENT_STEP_BYTES);
  for (let low = floor; low < high;) {
    const middle = low + Math.floor((high - low) / 2 / SEGMENT_STEP_BYTES) * SEGMENT_STEP_BYTES;
    if (fits(runWith(middle))) high = middle;
    else low = middle + SEGMENT_STEP_BYTES;
  }
  for (let capacity = floor, work = eventCount; capacity < high && work < SCAN_EVENTS;) {
    const result = runWith(capacity);
    if (fits(result)) return capacity;
    const { outcome } = result;
    work +=
      outcome.eventsRun + SETUP_SHARE * eventCount + outcome.history.segments.length + recording.firstBlocks.length;
    capacity = Math.max(roundUp(outcome.leastRefusedBytes, SEGMENT_STEP_BYTES), capacity + SEGMENT_STEP_BYTES);
  }
  return high;
}
