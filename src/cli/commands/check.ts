import type { Command } from "commander";
import { InputError } from "../../core/support/index.js";
import {
  inheritedDescriptors,
  logStems,
  processIdOf,
  record,
  type RecordOptions,
  requireProgram,
  startFailures,
  waitForWriters,
} from "../../recorder/launch/index.js";
import { checkLogs } from "../check/check-logs.js";
import { addMachineFlags, type MachineFlags, machineOf, refuseMixedFlags, requireGpus } from "../check/machine.js";
import { checkOutputPaths, type OutputFlags, reportOutput } from "../check/outputs.js";
import { checkedNothing, exitCodeOf, nothingCheckedLines, programReportOf, type Recording } from "../check/report.js";
import { makeLogFolder, removerOf } from "../check/scratch.js";
import { programSubject } from "../check/subject.js";
import { EXIT } from "../exit.js";
import { addReportFlags } from "../reports/flags.js";
import { openReporter } from "../reports/reporter.js";
import { printError } from "../terminal.js";

/** Workers often end a moment after the process that started them. */
const WAIT_FOR_CHILDREN_MS = 2000;

interface Flags extends OutputFlags, MachineFlags {
  leaks?: boolean;
}

const say = (text: string): void => printError(`memtwin: ${text}`);

/** The stand-in asks this process to read each module, so the server stays up until the program's children end too. */
async function runToEnd(
  command: readonly string[],
  folder: string,
  options: RecordOptions,
): Promise<Pick<Recording, "end" | "outliving">> {
  const modules = options.machine && (await (await import("../../recorder/modules/index.js")).serveModules(folder));
  try {
    const end = await record(command, folder, options);
    return { end, outliving: (await waitForWriters(folder, WAIT_FOR_CHILDREN_MS)).map(processIdOf) };
  } finally {
    await modules?.close();
  }
}

async function recordAndCheck(command: readonly string[], descriptors: number[], flags: Flags): Promise<Recording> {
  const machine = machineOf(flags);
  const folder = makeLogFolder();
  const remove = removerOf(folder);
  try {
    const options = { measureAll: flags.measureAll, notify: say, descriptors, machine };
    const { end, outliving } = await runToEnd(command, folder, options);
    const failures = startFailures(folder);
    // A process whose recorder failed to start may have left an empty log.
    const stems = logStems(folder).filter((stem) => !failures.some(({ processId }) => processId === processIdOf(stem)));
    return { command, end, folder, machine, outliving, failures, logs: await checkLogs(stems, flags) };
  } finally {
    remove();
  }
}

async function check(name: string, args: string[], flags: Flags, command: Command): Promise<void> {
  const descriptors = inheritedDescriptors();
  refuseMixedFlags(flags);
  const inputs = [requireProgram(name), ...args];
  checkOutputPaths(flags, inputs);
  const reporter = await openReporter(flags, inputs[0], command.parent!.version()!);
  if (flags.gpu) requireGpus(flags.devices);

  const recording = await recordAndCheck([name, ...args], descriptors, flags);
  const report = programReportOf(recording);
  process.exitCode = exitCodeOf(recording, report);
  if (checkedNothing(report)) return nothingCheckedLines(report).forEach(say);
  // A text report on standard error shows the errors itself.
  if (flags.report !== undefined || flags.json || flags.format !== "text") report.errors.forEach(say);
  const write = (path?: string): Promise<boolean> => reporter.write(report, programSubject(report), reportOutput(path));
  const failed = await write(flags.report).catch((error: unknown) => {
    if (flags.report === undefined || !(error instanceof InputError)) throw error;
    // The run may have taken hours, and its logs are gone.
    say(`${error.message} Here is the report.`);
    process.exitCode = EXIT.badInput;
    return write();
  });
  if (failed) process.exitCode = EXIT.findings;
}

export const EXAMPLES = `
  memtwin check -- python train.py
  memtwin check --no-gpu -- cargo test                with no GPU: memory works, and kernels do not run
  memtwin check --out plan.jsonl -- ./engine          also save what it did, for run, shrink and view
  memtwin check --format sarif --report memtwin.sarif -- ./engine
  memtwin check --suppressions memtwin.supp -- torchrun train.py

The program keeps its standard input, output and error. All that follows its name is its own.
Exit codes: 0 clean; 1 findings; 2 bad usage, or not all was checked; 3 a GPU or the recorder is lacking; 4 the program failed.`;

export function define(command: Command): void {
  command
    .description("run a CUDA program, unchanged, and find its races")
    .usage("[options] -- <program> [args...]")
    .argument("<program>", "the program to run")
    .argument("[args...]", "its arguments")
    .passThroughOptions()
    .option("--out <plan>", "save what it did as a plan, gzipped if the name ends in .gz")
    .option("--report <file>", "write the report there, not to standard error")
    .option("--leaks", "report what is still live at the end")
    .action(check);
  addMachineFlags(command);
  addReportFlags(command);
}
