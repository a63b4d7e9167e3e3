import type { Command } from "commander";
import type { MakeAllocator } from "../../core/allocators/allocator.js";
import { bestFitAllocator } from "../../core/allocators/best-fit.js";
import { firstFitAllocator } from "../../core/allocators/first-fit.js";
import { formatSize } from "../../core/support/index.js";
import { pytorchAllocator } from "../../pytorch/model/as-allocator.js";
import { runAwaiting } from "../../testing/allocator/task.js";
import { score } from "../../testing/score/score.js";
import { DEFAULT_TIMEOUT_MS, FLAG_SPELLING, REPLY_TIMEOUT, requireCommand } from "../allocator-process/flags.js";
import { RemoteAllocators } from "../allocator-process/protocol.js";
import { Session } from "../allocator-process/session.js";
import { EXIT } from "../exit.js";
import { readLifetimeFile } from "../lifetime-files.js";
import { alignOption, integerOption, parseTime, sizeOption } from "../options.js";
import { type ScoreRow, scoreLines } from "../reports/score.js";
import { printJson, printLines, Progress } from "../terminal.js";

const BUILT_IN = { "best-fit": bestFitAllocator, "first-fit": firstFitAllocator, pytorch: pytorchAllocator };

const SNAPSHOT_NOTE =
  "The pytorch row leaves out the run's settings, private pools and calls of empty_cache. memtwin replay has them.";

interface Flags {
  allocator?: string[];
  align?: number;
  capacity?: number;
  time?: number;
  device?: number;
  replyTimeout?: number;
  json?: boolean;
}

async function scoreFile(path: string, flags: Flags): Promise<void> {
  const { allocator: commands = [], align, capacity, time, replyTimeout = DEFAULT_TIMEOUT_MS } = flags;
  const file = await readLifetimeFile(path, { device: flags.device });
  const sessions = commands.map((command) => new Session(command, replyTimeout, { mayHurry: false }));
  const theirs = sessions.map((session): [string, MakeAllocator] => [
    session.command,
    new RemoteAllocators(session).make,
  ]);
  const progress = new Progress();
  const onProgress = (now: { name: string; capacity: number }): void =>
    progress.update(() => `${now.name}: a heap of ${formatSize(now.capacity)}`);
  try {
    const options = { align, capacity, timeMs: time, onProgress };
    const allocators = [...theirs, ...Object.entries(BUILT_IN)];
    const result = await runAwaiting(score(file.lifetimes, allocators, options, FLAG_SPELLING));
    progress.finish();
    for (const session of sessions) session.requireStarted();
    const rows = result.allocators.map((row, at): ScoreRow => {
      const stderr = row.failure && sessions[at]?.errorText;
      return stderr ? { ...row, stderr } : row;
    });
    process.exitCode = rows.slice(0, sessions.length).some(({ failure }) => failure) ? EXIT.findings : EXIT.clean;
    const notes = [...file.notes, ...(file.format === "snapshot" ? [SNAPSHOT_NOTE] : [])];
    const report = { ...result, allocators: rows, format: file.format, notes };
    await (flags.json ? printJson(report) : printLines(scoreLines(report, file.lifetimes.length)));
    await Promise.all(sessions.map((session) => session.finishChild()));
  } finally {
    progress.finish();
    await Promise.all(sessions.map((session) => session.close()));
  }
}

export const EXAMPLES = `
  memtwin score snapshot.pickle
  memtwin score rmm_log.csv --allocator ./my_pool --allocator "python3 other.py" --align 256`;

export function define(command: Command): void {
  command
    .description("measure allocators on your workload, beside known policies, the best packing and the lower bound")
    .argument(
      "<trace>",
      "a plan, a PyTorch snapshot or profiler trace, an RMM log or a CSV of lifetimes; - for standard input",
    )
    .option(
      "--allocator <command>",
      "a program that speaks the line protocol of docs/allocators.md; give it once for each",
      (text: string, earlier: string[] = []) => [...earlier, requireCommand(text)],
    )
    .option("--align <size>", "the alignment that each allocator is made with (default: 1)", alignOption)
    .option("--capacity <size>", "the heap in which to measure peaks (default: a roomy one)", sizeOption("--capacity"))
    .option("--time <time>", "how long to look for the best packing (default: 2s)", parseTime)
    .option(
      "--device <n>",
      "the GPU to take from a snapshot or a plan (default: the busiest)",
      integerOption("--device"),
    )
    .option(...REPLY_TIMEOUT)
    .option("--json", "print the report as JSON")
    .action(scoreFile);
}
