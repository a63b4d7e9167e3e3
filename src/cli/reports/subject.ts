import type { Group } from "../../core/reports/groups.js";
import { repeatLines } from "../../core/reports/repeats.js";
import { type Finding, formatFinding, type OpResult, type RunStatistics } from "../../core/simulator/index.js";
import { count, formatSize, printable } from "../../core/support/index.js";
import { displayName } from "../files.js";

/**
 * What a report is about, a plan or a program, and how each format speaks of it. Every text but `planOf`'s is safe to
 * print.
 */
export interface Subject {
  readonly name: string;
  /** What went wrong beside the findings. With any, no format may read as a success. */
  readonly failures: readonly string[];
  /** What a reader must know to trust the report. They fail nothing. */
  readonly notes: readonly string[];
  /** The path of the plan that a finding's lines count in, if there is such a file. */
  planOf(finding: Finding<string>): string | undefined;
  positionOf(result: OpResult): string;
  /** A finding's message or fix, as it is shown. */
  reword(text: string, finding: Finding<string>): string;
  /** Lines that say how often a group occurs, and where. `planName` is for a format with its own way to name a file. */
  repeatLines(group: Group, planName?: string): string[];
  /** A group's first finding in full, and then its `repeatLines`. */
  groupText(group: Group): string;
  /** A finding as a test case. */
  caseOf(finding: Finding<string>): { readonly name: string; readonly file?: string; readonly line: number };
  /** The end of a report for people. `tally` is such as "no findings". */
  closingLines(tally: string, statistics: RunStatistics): Iterable<string>;
}

export function peaksText({ peakDeviceBytes, peakHostBytes }: RunStatistics): string {
  return `${formatSize(peakDeviceBytes)} on the device, ${formatSize(peakHostBytes)} on the host`;
}

export function planSubject(path: string): Subject {
  const name = printable(displayName(path));
  return {
    name,
    failures: [],
    notes: [],
    planOf: () => path,
    positionOf: ({ line }) => `${name}:${line}`,
    reword: (text) => text,
    repeatLines,
    groupText: (group) => [formatFinding(group[0], name), ...repeatLines(group, name)].join("\n  "),
    caseOf: ({ kind, line }) => ({ name: `${kind} on line ${line}`, file: name, line }),
    closingLines: (tally, statistics) => [
      `${name}: ${tally} in ${count(statistics.ops, "op")}. Peak: ${peaksText(statistics)}.`,
    ],
  };
}
