import type { Command } from "commander";
import { InputError } from "../../core/support/index.js";
import { compareSnapshots } from "../../pytorch/compare/compare.js";
import { checkCompareOptions, type CompareOptions } from "../../pytorch/compare/options.js";
import { readRun } from "../../pytorch/compare/run.js";

import type { Snapshot } from "../../pytorch/snapshot.js";
import { integerOption, parseBatches, sizeOption } from "../options.js";
import { comparisonLines } from "../reports/comparison.js";
import { readAndUse } from "../snapshot-files.js";
import { printJson, printLines, Progress } from "../terminal.js";

async function compare(first: string, second: string, { json, ...options }: CompareOptions & { json?: boolean }) {
  checkCompareOptions(options, (option) => `--${option}`);
  if (first === "-" && second === "-") throw new InputError("Only one of the two can come from standard input.");
  // Each run is replayed as it is read, so that a complaint about it names its file. The comparison reuses that work.
  const read = (path: string): Promise<Snapshot> => readAndUse(path, (snapshot) => readRun(snapshot, options).snapshot);
  const [a, b] = [await read(first), await read(second)];
  const progress = new Progress();
  const onProgress = (share: number): void => progress.update(() => `predicting: ${Math.floor(100 * share)}%`);
  let comparison;
  try {
    comparison = compareSnapshots(a, b, { ...options, onProgress });
  } finally {
    progress.finish();
  }
  if (json) await printJson(comparison);
  else await printLines(comparisonLines(comparison, [first, second]));
}

export const EXAMPLES = `
  memtwin compare before.pickle after.pickle
  memtwin compare batch2.pickle batch4.pickle --batches 2,4 --to 24
  memtwin compare batch2.pickle batch4.pickle --batches 2,4 --capacity 22GiB`;

export function define(command: Command): void {
  command
    .description("say what changed between two PyTorch runs, or predict from them what batch fits")
    .argument("<A>", "a PyTorch memory snapshot or profiler trace, as for replay")
    .argument("<B>", "another, of a later version of the program or at another batch")
    .option("--batches <a,b>", "the batch of each run, to predict another from", parseBatches)
    .option("--to <n>", "predict the peaks at this batch", integerOption("--to", 1))
    .option("--capacity <size>", "find the largest batch under this limit on reserved memory", sizeOption("--capacity"))
    .option("--config <settings>", "predict under these allocator settings (default: the runs' own)")
    .option("--torch <version>", "predict for this PyTorch, such as 2.11 (default: what the files show)")
    .option("--device <n>", "the device to compare (default: as for replay)", integerOption("--device"))
    .option("--json", "print the comparison as JSON")
    .action(compare);
}
