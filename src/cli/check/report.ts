// One report on all of a program's processes.
import type { Finding, OpResult, RunStatistics, Warning } from "../../core/simulator/index.js";
import type { Machine, ProgramEnd, StartFailure } from "../../recorder/launch/index.js";
import type { LogReport } from "../../recorder/translate/check-log.js";
import { EXIT } from "../exit.js";
import type { FullReport } from "../reports/verdict.js";
import type { CheckedLog } from "./check-logs.js";
import { reasonsToNeedGpu } from "./needs-gpu.js";
import { type WithoutGpu, withoutGpuOf } from "./without-gpu.js";

/** The process that a finding, a warning or a result comes from. Its line numbers refer to that process's plan. */
export interface Origin {
  readonly process: number;
  /** Only if it was saved. */
  readonly plan?: string;
}

export interface ProcessSummary {
  readonly id: number;
  readonly command: readonly string[];
  readonly plan?: string;
  readonly calls: number;
  readonly launches: number;
  readonly restingLaunches: number;
  readonly omittedRepeats: number;
  readonly statistics: RunStatistics;
}

export interface ProgramReport extends FullReport, Partial<WithoutGpu> {
  readonly findings: readonly (Finding & Origin)[];
  readonly warnings: readonly (Warning & Origin)[];
  readonly results: readonly (OpResult & Origin)[];
  readonly program: ProgramEnd & { readonly command: readonly string[] };
  readonly processes: readonly ProcessSummary[];
  /** What kept a part of the run from being checked, or a plan from being saved. */
  readonly errors: readonly string[];
}

/** All that is known when the logs have been checked. */
export interface Recording {
  readonly command: readonly string[];
  readonly end: ProgramEnd;
  readonly folder: string;
  /** Only if it ran on the stand-ins. */
  readonly machine?: Machine;
  readonly logs: readonly CheckedLog[];
  readonly failures: readonly StartFailure[];
  /** The processes that were still running when their logs were read. */
  readonly outliving: readonly number[];
}

/** Each reason is said once, however many processes have it. */
function gpuNeedsOf({ logs, machine }: Recording): string[] {
  return machine ? [...new Set(logs.flatMap(({ report }) => reasonsToNeedGpu(report?.needsGpu ?? [])))] : [];
}

function errorsOf({ logs, failures, folder }: Recording): string[] {
  const makeRoom = "Make room there, or set TMPDIR to a folder that has more.";
  const errors = failures.map(({ processId, cause }) => {
    const why = cause.replace(/\.?$/, ".");
    const unsaid = `it could not write to ${folder}. ${makeRoom}`;
    return `The recorder could not start in process ${processId}: ${cause ? why : unsaid}`;
  });
  for (const { processId, report, error } of logs) {
    if (report?.cutShortBy) {
      const cut = `The log of process ${processId} in ${folder} ends early: ${report.cutShortBy}.`;
      errors.push(`${cut} What the process did after that was not checked. ${makeRoom}`);
    }
    if (error) errors.push(report ? error : `Process ${processId} was not checked. ${error}`);
  }
  return errors;
}

function outlivingWarning(processId: number): Warning {
  return {
    kind: "recorder-trouble",
    line: 1,
    relatedLines: [],
    message: `process ${processId} was still running after the program had ended, and its later calls were not checked`,
    fix: "Have the program wait for the processes that it starts.",
    places: [],
    sites: [],
  };
}

/** Each peak is the highest of any one process, not a sum: it is not known whether two came at the same time. */
function totalOf(all: readonly RunStatistics[]): RunStatistics {
  const sum = (field: keyof RunStatistics): number => all.reduce((total, each) => total + each[field], 0);
  const most = (field: keyof RunStatistics): number => Math.max(0, ...all.map((each) => each[field]));
  return {
    ops: sum("ops"),
    peakDeviceBytes: most("peakDeviceBytes"),
    peakHostBytes: most("peakHostBytes"),
    liveBuffers: sum("liveBuffers"),
  };
}

export function programReportOf(recording: Recording): ProgramReport {
  const { command, end, logs, outliving, machine } = recording;
  const checked = logs.flatMap(({ report, plan }) => (report ? { report, plan } : []));
  const gather = <Item>(itemsOf: (report: LogReport) => readonly Item[]): (Item & Origin)[] =>
    checked.flatMap(({ report, plan }) =>
      itemsOf(report).map((item) => ({ ...item, process: report.processId, plan })),
    );
  // Leaks count only in a process that was recorded to its normal end. Any other may have been about to free them.
  const wasSeenToEnd = ({ cutShortBy, processId }: LogReport): boolean =>
    !end.signal && !cutShortBy && !outliving.includes(processId);
  return {
    findings: gather((report) => report.findings.filter(({ kind }) => kind !== "leak" || wasSeenToEnd(report))),
    warnings: gather(({ warnings, processId }) =>
      outliving.includes(processId) ? [...warnings, outlivingWarning(processId)] : warnings,
    ),
    results: gather(({ results }) => results),
    statistics: totalOf(checked.map(({ report }) => report.statistics)),
    program: { command, ...end },
    processes: checked.map(({ report, plan }) => {
      const { processId: id, command, calls, launches, restingLaunches, omittedRepeats, statistics } = report;
      return { id, command, plan, calls, launches, restingLaunches, omittedRepeats, statistics };
    }),
    errors: [...gpuNeedsOf(recording), ...errorsOf(recording)],
    ...(machine &&
      withoutGpuOf(
        machine,
        end,
        checked.map(({ report }) => report),
      )),
  };
}

/** A report on no call at all would read as a clean one. */
export function checkedNothing({ processes, findings, failedOnPurpose }: ProgramReport): boolean {
  // A program may rightly stop when its first allocation fails.
  return findings.length === 0 && !failedOnPurpose && processes.every(({ calls }) => calls === 0);
}

/** Such as "The program exited with 3.", if it failed. */
export function failureText({ exitCode, signal }: ProgramEnd): string | undefined {
  if (exitCode === 0) return undefined;
  return signal ? `The program was killed by ${signal}.` : `The program exited with ${exitCode}.`;
}

/** What is said in place of a report, if nothing was checked. */
export function nothingCheckedLines({ processes, warnings, errors, program, noGpu }: ProgramReport): string[] {
  const tool = noGpu ? "the stand-ins did not load. They do" : "the recorder did not load. It does";
  const cause =
    processes.length > 0
      ? "the program started CUDA, but made no CUDA call that allocates, touches or orders memory."
      : `the program made no CUDA call, or ${tool} not load into a program that is ` +
        "linked statically or is setuid, that is started with a cleared environment, or that runs in a container " +
        "or on another machine. There, run memtwin itself inside.";
  return [
    ...errors,
    ...warnings.map(({ message, fix }) => `warning: ${message.replace(/\.?$/, ".")} ${fix}`.trimEnd()),
    ...[failureText(program) ?? []].flat(),
    errors.length > 0 ? "Nothing was checked." : `Nothing was checked: ${cause}`,
  ];
}

/** The exit code of a run with no finding. */
export function exitCodeOf(recording: Recording, report: ProgramReport): number {
  if (recording.failures.length > 0 || gpuNeedsOf(recording).length > 0) return EXIT.noGpu;
  if (report.errors.length > 0) return EXIT.badInput;
  if (failureText(report.program)) return EXIT.programFailed;
  return checkedNothing(report) ? EXIT.badInput : EXIT.clean;
}
