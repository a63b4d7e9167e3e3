import { createRequire } from "node:module";
import type * as Crypto from "node:crypto";
import type { Command } from "commander";
import { type CreateHash, runSource } from "../../core/simulator/index.js";
import type { GpuReport } from "../../native-executor/run-on-gpu.js";
import { EXIT } from "../exit.js";
import { aboutFile } from "../files.js";
import { sizeOption } from "../options.js";
import { readNamingKind } from "../plan-file.js";
import { addReportFlags, type ReportFlags } from "../reports/flags.js";
import { openReporter, streamOutput } from "../reports/reporter.js";
import { planSubject } from "../reports/subject.js";
import { printError } from "../terminal.js";

interface Flags extends ReportFlags {
  gpu?: boolean;
  capacity?: number;
  leaks?: boolean;
}

// Loaded late, since most plans need no digest and start-up time counts.
const createHash: CreateHash = () =>
  (createRequire(import.meta.url)("node:crypto") as typeof Crypto).createHash("sha256");

async function run(path: string, flags: Flags, command: Command): Promise<void> {
  const { gpu, capacity, leaks } = flags;
  const reporter = await openReporter(flags, path, command.parent!.version()!);
  const dropResults = !reporter.showsResults;
  // With --gpu the bytes are always computed, whether or not results are printed.
  const values = dropResults && !gpu ? "none" : "promised";
  const check = gpu ? (await import("../../native-executor/run-on-gpu.js")).runPlanOnGpu : runSource;
  const report = await aboutFile(path, () =>
    readNamingKind("plan", path, (chunks) => check(chunks, { capacity, leaks, createHash, dropResults, values })),
  );
  const failed = await reporter.write(report, planSubject(path), streamOutput(process.stdout));
  process.exitCode = failed ? EXIT.findings : EXIT.clean;
  const { gpu: used } = report as Partial<GpuReport>;
  if (used?.standIn) printError(`memtwin: the results come from ${used.name}.`);
}

export const EXAMPLES = `
  memtwin run plan.jsonl
  memtwin run plan.jsonl.gz --capacity 24GiB --leaks
  memtwin run plan.jsonl --format sarif > memtwin.sarif
  memtwin run plan.jsonl --write-suppressions memtwin.supp    accept today's findings
  memtwin run plan.jsonl --suppressions memtwin.supp          fail only on new ones`;

export function define(command: Command): void {
  command
    .description("check a plan on the simulator")
    .argument("<plan>", "a plan file, gzipped or not, or - for standard input")
    .option("--gpu", "also run it on the GPU, which then supplies the results")
    .option("--capacity <size>", "the simulated device's memory (default: 80GiB)", sizeOption("--capacity"))
    .option("--leaks", "report what is still live at the end")
    .action(run);
  addReportFlags(command);
}
