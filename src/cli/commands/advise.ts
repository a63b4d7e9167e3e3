import type { Command } from "commander";
import { InputError, printable } from "../../core/support/index.js";
import { type AdviseOptions, adviseSnapshot } from "../../pytorch/advise/advise.js";
import { isFolder } from "../rank-files.js";
import { adviceLines } from "../reports/advice.js";
import { withSnapshot } from "../snapshot-files.js";
import { addMachineFlags } from "../snapshot-flags.js";
import { printJson, printLines } from "../terminal.js";

export const EXAMPLES = `
  memtwin advise snapshot.pickle
  memtwin advise snapshot.pickle --capacity 24GiB --json`;

export function define(command: Command): void {
  addMachineFlags(command)
    .description("rank PyTorch's allocator settings for a recorded run, and find the least memory that it fits in")
    .argument("<trace>", "a PyTorch memory snapshot or profiler trace, gzipped or not; - for standard input")
    .option("--json", "print the advice as JSON")
    .action(async (path: string, { json, ...options }: AdviseOptions & { json?: boolean }) => {
      if (isFolder(path)) {
        throw new InputError(
          `${printable(path)}: it is a folder. Name one rank's file; memtwin replay on the folder finds the worst.`,
        );
      }
      const advice = await withSnapshot(path, json, (snapshot, onProgress) =>
        adviseSnapshot(snapshot, { ...options, onProgress }),
      );
      if (json) await printJson(advice);
      else await printLines(adviceLines(advice));
    });
}
