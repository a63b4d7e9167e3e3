import { createRequire } from "node:module";
import type * as Crypto from "node:crypto";
import type { Command } from "commander";
import type { CreateHash } from "../../core/simulator/read-value.js";
import type { Report } from "../../core/simulator/report.js";
import { type PlanRunOptions, runSource } from "../../core/simulator/run.js";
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

async function check(path: string, { gpu, capacity, leaks, json, format, results }: Flags): Promise<Report> {
  const dropResults = !json && format !== "json" && !results;
  // A GPU is there to move the bytes, whether or not they are printed.
  const values = dropResults && !gpu ? "none" : "promised";
  const options: PlanRunOptions = { capacity, leaks, createHash, dropResults, values };
  const run = gpu ? (await import("../../native-executor/run-on-gpu.js")).runPlanOnGpu : runSource;
  return run(readChunks(path), options);
}

async function show(report: Report, path: string, flags: Flags, version: string): Promise<void> {
  switch (flags.json ? "json" : flags.format) {
    case "json":
      return printJson(report);
    case "sarif":
      return printJson((await import("../reports/sarif.js")).sarifOf(problemsOf(report), path, version));
    case "junit":
      return printLines((await import("../reports/junit.js")).junitLines(problemsOf(report), displayName(path)));
    case "text":
      return printLines(textLines(report, displayName(path), flags.results ?? false));
  }
}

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
    .addHelpText(
      "after",
      `
Examples:
  memtwin run plan.jsonl
  memtwin run plan.jsonl.gz --capacity 24GiB --leaks
  memtwin run plan.jsonl --format sarif > memtwin.sarif`,
    )
    .action(async (path: string, flags: Flags) => {
      const report = await aboutFile(path, () => check(path, flags));
      process.exitCode = problemsOf(report).length > 0 ? EXIT.findings : EXIT.clean;
      await show(report, path, flags, command.parent!.version()!);
      const { gpu } = report as Partial<GpuReport>;
      if (gpu?.standIn) printError(`memtwin: the results come from ${gpu.name}.`);
    });
}
