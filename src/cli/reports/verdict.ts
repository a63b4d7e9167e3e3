import { type Group, groupFindings } from "../../core/reports/groups.js";
import type { Finding, FindingKind, Report, WarningKind } from "../../core/simulator/index.js";
import { printable } from "../../core/support/text.js";
import type { Divergence } from "../../native-executor/compare/divergence.js";

export type ProblemKind = FindingKind | WarningKind | "divergence";

/** A finding, a warning, or a divergence in the same shape. */
export type Problem = Finding<ProblemKind>;

/** An entry of a suppression file. */
export interface EntryPlace {
  readonly file: string;
  readonly line: number;
}

export interface Suppressed extends Finding<FindingKind | WarningKind> {
  readonly level: "error" | "warning";
  readonly suppressedBy: EntryPlace;
}

export interface UnusedSuppression extends EntryPlace {
  readonly kind: string;
}

/** A report as JSON gives it. `divergences` needs a run on a GPU, and the other two fields a suppression file. */
export interface FullReport extends Report {
  readonly divergences?: readonly Divergence[];
  readonly suppressed?: readonly Suppressed[];
  readonly unusedSuppressions?: readonly UnusedSuppression[];
}

/** A report as the other formats show it. */
export interface Verdict {
  /** Findings and divergences. A report that left the divergences out would read as clean. */
  readonly errors: readonly Group<Problem>[];
  readonly warnings: readonly Group<Problem>[];
  /** Undefined if there is no suppression file. */
  readonly suppressed: readonly Group<Suppressed>[] | undefined;
  readonly unusedSuppressions: readonly UnusedSuppression[];
}

function asProblem({ line, message }: Divergence): Problem {
  const fix = "Later reads have no value. `memtwin shrink --gpu` cuts the plan down to what shows this.";
  const places = [{ line, text: "on the GPU", opName: "" }];
  return { kind: "divergence", line, relatedLines: [], message, fix, places, sites: [] };
}

export function verdictOf(report: FullReport): Verdict {
  const { findings, warnings, divergences = [], suppressed, unusedSuppressions = [] } = report;
  return {
    errors: [...groupFindings(findings), ...divergences.map((divergence) => [asProblem(divergence)])],
    warnings: groupFindings(warnings),
    suppressed: suppressed && groupFindings(suppressed),
    unusedSuppressions,
  };
}

export const entryPosition = ({ file, line }: EntryPlace): string => `${printable(file)}:${line}`;

export const unusedText = (entry: UnusedSuppression): string =>
  `${entryPosition(entry)}: this entry (${entry.kind}) matched nothing.`;
