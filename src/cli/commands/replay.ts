import type { Command } from "commander";
import { count, formatSize, InputError } from "../../core/support/index.js";
import { parseAllocatorSettings } from "../../pytorch/model/settings.js";
import { baselineOf } from "../../pytorch/replay/baseline.js";
import { type ReplayOptions, type ReplayReport, replaySnapshot } from "../../pytorch/replay/replay.js";
import { planPieces } from "../../pytorch/to-plan.js";
import { EXIT } from "../exit.js";
import { refuseOverwriting, writeWhole } from "../files.js";
import { integerOption, parsedOption, sizeOption } from "../options.js";
import { replayLines } from "../reports/replay.js";
import { withSnapshot } from "../snapshot-files.js";
import { batches, printError, printJson, printLines, printPieces } from "../terminal.js";

interface Flags extends ReplayOptions {
  maxPeak?: number;
  toPlan?: string | true;
  json?: boolean;
}

/** A typing mistake should not have to wait for a gigabyte to be read. */
const configOption = parsedOption("--config", (text) => {
  parseAllocatorSettings(text);
  return text;
});

/** Why the run breaks its budget, if it does. An OOM hides the real peak, and the recording beats the model. */
function breachOf(
  { peakReservedBytes, recorded, whatIf, ooms }: ReplayReport,
  budgetBytes: number,
): string | undefined {
  const peakBytes = whatIf ? peakReservedBytes : Math.max(peakReservedBytes, recorded.peakReservedBytes);
  if (peakBytes > budgetBytes) {
    return `the peak of ${formatSize(peakBytes)} reserved is over the budget of ${formatSize(budgetBytes)} by ${count(peakBytes - budgetBytes, "byte")}`;
  }
  return ooms > 0 || (!whatIf && recorded.ooms > 0)
    ? "the run ran out of memory, so it did not show its peak"
    : undefined;
}

async function replay(path: string, { json, maxPeak, toPlan, ...options }: Flags): Promise<void> {
  const planPath = toPlan === true ? "-" : toPlan;
  if (planPath === "-" && json) throw new InputError("--to-plan needs a file name when --json has standard output.");
  if (planPath && planPath !== "-") refuseOverwriting(planPath, [path]);
  const { report, baseline } = await withSnapshot(path, json, (snapshot, onProgress) => ({
    report: replaySnapshot(snapshot, { ...options, onProgress }).report,
    baseline: baselineOf(snapshot, options.device),
  }));
  const breach = maxPeak === undefined ? undefined : breachOf(report, maxPeak);
  process.exitCode = breach ? EXIT.findings : EXIT.clean;

  if (planPath === "-") await printPieces(planPieces(baseline));
  else if (planPath !== undefined) writeWhole(planPath, batches(planPieces(baseline)));
  if (json) await printJson(report);
  else if (planPath !== "-") await printLines(replayLines(report));
  if (breach) printError(`memtwin: ${breach}.`);
}

export const EXAMPLES = `
  memtwin replay snapshot.pickle
  memtwin replay snapshot.pickle --config expandable_segments:True --capacity 24GiB
  memtwin replay snapshot.pickle --max-peak 20GiB
  memtwin replay snapshot.pickle --to-plan trace.jsonl`;

export function define(command: Command): void {
  command
    .description("replay a PyTorch memory snapshot, and explain its peak and any OOM")
    .argument("<trace>", "a PyTorch memory snapshot: pickle or JSON, gzipped or not; - for standard input")
    .option("--config <settings>", "settings as in PYTORCH_CUDA_ALLOC_CONF (default: the snapshot's own)", configOption)
    .option(
      "--capacity <size>",
      "a limit on reserved memory (default: the one that the run met, if any)",
      sizeOption("--capacity"),
    )
    .option("--device <n>", "the device to replay (default: the busiest)", integerOption("--device"))
    .option(
      "--max-peak <size>",
      "exit with 1 if more than this is reserved, or memory runs out",
      sizeOption("--max-peak"),
    )
    .option("--to-plan [file]", "write the trace as a plan; with no file, to standard output in place of the report")
    .option("--json", "print the report as JSON")
    .action(replay);
}
