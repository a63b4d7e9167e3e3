import { PlanRun, type RunOptions } from "../simulator/index.js";
import { InputError } from "../support/index.js";
import { TimelineRecorder } from "./recorder.js";
import type { Timeline } from "./timeline.js";

const PIECE_LENGTH = 2 ** 18;

export interface TimelineOptions extends RunOptions {
  /** Called now and then with the share of the plan that has run, from 0 to 1. */
  readonly onProgress?: (share: number) => void;
}

/** Runs a plan as `runPlan` does, and also tells where each op ran, what waits for what, and where each lease lay. */
export function planTimeline(text: string, options: TimelineOptions = {}): Timeline {
  if (typeof text !== "string")
    throw new InputError("planTimeline takes a plan's text. For bytes, use readPlanText first.");
  const { capacity, pageableAccess, concurrentManaged, leaks, onProgress } = options;
  const recorder = new TimelineRecorder();
  const run = new PlanRun({ capacity, pageableAccess, concurrentManaged, leaks, listener: recorder });
  try {
    for (let at = 0; at < text.length; at += PIECE_LENGTH) {
      onProgress?.(at / text.length);
      run.pushText(text.slice(at, at + PIECE_LENGTH));
    }
    // Even an empty text must be read as a plan, to be refused as one.
    run.pushText("\n");
    return recorder.timeline(run.finish());
  } finally {
    run.dispose();
  }
}
