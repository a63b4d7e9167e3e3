import { createRequire } from "node:module";
import type * as Crypto from "node:crypto";
import type { Command } from "commander";
import { type CreateHash, runSource } from "../../core/simulator/index.js";
import type { GpuReport } from "../../native-executor/run-on-gpu.js";
import { EXIT } from "../exit.js";
import { aboutFile, displayName, readChunks } from "../files.js";
import { sizeOption } from "../options.js";
import { problemsOf } from "../reports/problems.js";
import { textLines } from "../reports/text.js";
import { printError, printJson, printLines } from "../terminal.js";

interface Flags {
  format: "text" | "json" | "sarif" | "junit";
  json?: boolean;
  gpu?: boolean;
  capacity?: number;
  leaks?: boolean;
  results?: boolean;
}

// Loaded late, since most plans need no digest and start-up time counts.
const createHash: CreateHash = () =>
  (createRequire(import.meta.url)("node:crypto") as typeof Crypto).createHash("sha256");

async function run(path: string, flags: Flags, command: Command): Promise<void> {
  const { gpu, capacity, leaks, results = false } = flags;
  const format = flags.json ? "json" : flags.format;
  const dropResults = format !== "json" && !results;
  // A GPU is there to move the bytes, whether or not they are printed.
  const values = dropResults && !gpu ? "none" : "promised";
  const check = gpu ? (await import("../../native-executor/run-on-gpu.js")).runPlanOnGpu : runSource;
  const report = await aboutFile(path, () =>
    check(readChunks(path), { capacity, leaks, createHash, dropResults, values }),
  );
  const problems = problemsOf(report);
  process.exitCode = problems.length > 0 ? EXIT.findings : EXIT.clean;

  if (format === "json") await printJson(report);
  else if (format === "text") await printLines(textLines(report, displayName(path), results));
  else if (format === "junit")
    await printLines((await import("../reports/junit.js")).junitLines(problems, displayName(path)));
  else await printJson((await import("../reports/sarif.js")).sarifOf(problems, path, command.parent!.version()!));
  const { gpu: used } = report as Partial<GpuReport>;
  if (used?.standIn) printError(`memtwin: the results come from ${used.name}.`);
}

export const EXAMPLES = `
  memtwin run plan.jsonl
  memtwin run plan.jsonl.gz --capacity 24GiB --leaks
  memtwin run plan.jsonl --format sarif > memtwin.sarif`;

export function define(command: Command): void {
  const format = command.createOption("--format <format>", "how to print the report");
  command
    .description("check a plan on the simulator")
    .argument("<plan>", "a plan file, gzipped or not, or - for standard input")
    .option("--gpu", "also run it on the GPU, which then supplies the results")
    .option("--capacity <size>", "the simulated device's memory (default: 80GiB)", sizeOption("--capacity"))
    .option("--leaks", "report what is still live at the end")
    .option("--results", "also list what each reserve, read and check gave")
    .addOption(format.choices(["text", "json", "sarif", "junit"]).default("text"))
    .addOption(command.createOption("--json", "the same as --format json").conflicts("format"))
    .action(run);
}
