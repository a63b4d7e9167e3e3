import type { Command } from "commander";
import { count, formatSize, InputError, printable } from "../../core/support/index.js";
import { parseAllocatorSettings } from "../../pytorch/model/settings.js";
import { baselineOf } from "../../pytorch/replay/baseline.js";
import { type ReplayOptions, type ReplayReport, replaySnapshot } from "../../pytorch/replay/replay.js";
import { planPieces } from "../../pytorch/to-plan.js";
import { EXIT } from "../exit.js";
import { refuseOverwriting, writeWhole } from "../files.js";
import { parsedOption, sizeOption } from "../options.js";
import { isFolder, tracesIn } from "../rank-files.js";
import { replayRanks } from "../replay-ranks.js";
import { rankLines } from "../reports/ranks.js";
import { replayLines } from "../reports/replay.js";
import { withSnapshot } from "../snapshot-files.js";
import { addMachineFlags } from "../snapshot-flags.js";
import { batches, printError, printJson, printLines, printPieces } from "../terminal.js";

interface Flags extends ReplayOptions {
  maxPeak?: number;
  toPlan?: string | true;
  json?: boolean;
}

/** Why the run breaks its budget, for each device that does. An OOM hides the real peak. */
function breachesOf(report: ReplayReport, budgetBytes: number | undefined): string[] {
  if (budgetBytes === undefined) return [];
  return report.devices.flatMap(({ device, peakReservedBytes, ooms }) => {
    const where = report.devices.length > 1 ? `on device ${device}, ` : "";
    const overBytes = peakReservedBytes - budgetBytes;
    const reasons = [
      overBytes > 0 &&
        `the peak of ${formatSize(peakReservedBytes)} reserved is over the budget of ${formatSize(budgetBytes)} by ${count(overBytes, "byte")}`,
      ooms > 0 && "the run ran out of memory, so it did not show its peak",
    ].filter(Boolean);
    return reasons.length > 0 ? [`${where}${reasons.join(", and ")}`] : [];
  });
}

async function replayOne(path: string, { json, maxPeak, toPlan, ...options }: Flags): Promise<void> {
  const planPath = toPlan === true ? "-" : toPlan;
  if (planPath === "-" && json) throw new InputError("--to-plan needs a file name when --json has standard output.");
  if (planPath && planPath !== "-") refuseOverwriting(planPath, [path]);
  const { report, baseline } = await withSnapshot(path, json, (snapshot, onProgress) => {
    const { report } = replaySnapshot(snapshot, { ...options, onProgress });
    return { report, baseline: baselineOf(snapshot, report.device) };
  });
  const breaches = breachesOf(report, maxPeak);
  process.exitCode = breaches.length > 0 ? EXIT.findings : EXIT.clean;

  if (planPath === "-") await printPieces(planPieces(baseline));
  else if (planPath !== undefined) writeWhole(planPath, batches(planPieces(baseline)));
  if (json) await printJson(report);
  else if (planPath !== "-") await printLines(replayLines(report));
  for (const breach of breaches) printError(`memtwin: ${breach}.`);
}

async function replaySeveral(paths: readonly string[], { json, maxPeak, toPlan, ...options }: Flags): Promise<void> {
  if (toPlan !== undefined) throw new InputError("--to-plan takes one snapshot. Name the rank's file.");
  const files: string[] = [];
  for (const path of paths) files.push(...(isFolder(path) ? await tracesIn(path) : [path]));
  const { ranks, worst } = await replayRanks(files, options);
  const errors = ranks.flatMap((rank) => ("error" in rank ? [rank.error] : []));
  const breaches = worst
    ? breachesOf(worst.report, maxPeak).map((breach) => `${printable(worst.file)}: ${breach}.`)
    : [];
  process.exitCode = errors.length > 0 ? EXIT.badInput : breaches.length > 0 ? EXIT.findings : EXIT.clean;

  if (worst && json) await printJson({ file: worst.file, ...worst.report, ranks });
  else if (worst) await printLines([...rankLines(ranks, worst.file), ...replayLines(worst.report)]);
  for (const message of [...breaches, ...errors]) printError(`memtwin: ${message}`);
}

async function replay(paths: string[], flags: Flags): Promise<void> {
  // A typing mistake should not have to wait for a gigabyte to be read.
  const { config, torch } = flags;
  if (config !== undefined) parsedOption("--config", (text) => parseAllocatorSettings(text, { torch }))(config);
  await (paths.length > 1 || isFolder(paths[0]) ? replaySeveral(paths, flags) : replayOne(paths[0], flags));
}

export const EXAMPLES = `
  memtwin replay snapshot.pickle
  memtwin replay snapshot.pickle --config expandable_segments:True --capacity 24GiB
  memtwin replay snapshots/ --max-peak 20GiB
  memtwin replay snapshot.pickle --to-plan trace.jsonl`;

export function define(command: Command): void {
  command
    .description("replay a PyTorch memory snapshot, and explain its peak, its growth and any OOM")
    .argument(
      "<traces...>",
      "a snapshot or profiler trace, gzipped or not; - for standard input; or several ranks' files, or their folder",
    )
    .option("--config <settings>", "settings as in PYTORCH_CUDA_ALLOC_CONF (default: the snapshot's own)");
  addMachineFlags(command)
    .option("--fresh", "leave out the cache from before the trace, as other settings must")
    .option(
      "--max-peak <size>",
      "exit with 1 if any device reserves more, or runs out of memory",
      sizeOption("--max-peak"),
    )
    .option("--to-plan [file]", "write the trace as a plan; with no file, to standard output in place of the report")
    .option("--json", "print the report as JSON")
    .action(replay);
}
