import { type Span, totalBytes } from "../spans.js";
import type { Reading } from "./reading.js";
import { type Outcome, runModel } from "./run.js";
import { scenarioFor } from "./scenario.js";

/** A reading, with its replay under the recording's own settings. */
export interface Trial extends Reading {
  readonly outcome: Outcome;
}

export function tryReading(reading: Reading, onProgress?: (share: number) => void): Trial {
  return { ...reading, outcome: runModel(scenarioFor(reading), { onProgress }) };
}

/**
 * Catches the errors that matching addresses would miss: a needless retry, or a block that kept the rest of its
 * segment.
 */
function endsAsRecorded({
  recording: { spans, requests, memPools },
  outcome: { history },
}: Pick<Trial, "recording" | "outcome">): boolean {
  const leftOf = (all: readonly Span[]): number =>
    totalBytes(all.filter((span) => span.endEvent === history.eventCount));
  const hasItsSize = ([id, bytes]: [number, number]): boolean =>
    !memPools.has(requests.pool[id]) || history.blocks.bytes[id] === bytes;
  return (
    leftOf(history.segments) === leftOf(spans) && (memPools.size === 0 || [...requests.finalBytes].every(hasItsSize))
  );
}

export function isExact(trial: Pick<Trial, "recording" | "outcome">): boolean {
  return trial.outcome.firstMismatchEvent < 0 && endsAsRecorded(trial);
}

/** A score for how closely a trial follows the recording. Higher is better. */
export function fitOf(trial: Pick<Trial, "recording" | "outcome">): number {
  return trial.outcome.matchedPlacements + Number(trial.outcome.firstMismatchEvent < 0) + Number(isExact(trial));
}
