import { InputError } from "../core/support/index.js";
import { type ReplayOptions, type ReplayReport, replaySnapshot } from "../pytorch/replay/replay.js";
import type { Rank } from "./reports/ranks.js";
import { readAndUse } from "./snapshot-files.js";

export interface RanksResult {
  readonly ranks: readonly Rank[];
  /**
   * The rank that reserved the most, among those with an OOM if any had one. Undefined if no rank could be replayed.
   */
  readonly worst: { readonly file: string; readonly report: ReplayReport } | undefined;
}

function highest({ devices }: ReplayReport, key: "peakReservedBytes" | "ooms" | "growthBytesPerStep"): number {
  return Math.max(...devices.map((device) => device[key]));
}

function isWorse(one: ReplayReport, other: ReplayReport): boolean {
  const ranOut = (report: ReplayReport): number => Math.sign(highest(report, "ooms"));
  return (ranOut(one) - ranOut(other) || highest(one, "peakReservedBytes") - highest(other, "peakReservedBytes")) > 0;
}

/** Replays the files one at a time, keeping only the worst one's full report. A bad file does not stop the others. */
export async function replayRanks(files: readonly string[], options: ReplayOptions): Promise<RanksResult> {
  const ranks: Rank[] = [];
  let worst: RanksResult["worst"];
  for (const file of files) {
    try {
      const report = await readAndUse(
        file,
        (snapshot, onProgress) => replaySnapshot(snapshot, { ...options, onProgress }).report,
      );
      const { device, peakRequestedBytes, peakAllocatedBytes, retries, alternatives, warnings } = report;
      const [peakReservedBytes, ooms] = [highest(report, "peakReservedBytes"), highest(report, "ooms")];
      const growthBytesPerStep = highest(report, "growthBytesPerStep");
      ranks.push({
        file,
        device,
        peakRequestedBytes,
        peakAllocatedBytes,
        peakReservedBytes,
        retries,
        ooms,
        growthBytesPerStep,
        alternatives,
        warnings,
      });
      if (!worst || isWorse(report, worst.report)) worst = { file, report };
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      ranks.push({ file, error: error.message });
    }
  }
  return { ranks, worst };
}
