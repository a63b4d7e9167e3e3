// What the report flags do, for any command that has them.
import { FINDING_KINDS, WARNING_KINDS } from "../../core/simulator/index.js";
import { jsonLine, paint, printPieces, withLineEnds } from "../terminal.js";
import { fails, type ReportFlags } from "./flags.js";
import type { Subject } from "./subject.js";
import type { Suppressor } from "./suppression-files.js";
import { type Paint, textLines } from "./text.js";
import { type FullReport, verdictOf } from "./verdict.js";

/** Where a report goes. */
export interface ReportOutput {
  readonly paint: Paint;
  write(pieces: Iterable<string>): Promise<void> | void;
}

export interface Reporter {
  /** If not, the run need keep no results. */
  readonly showsResults: boolean;
  /** Applies the suppressions and writes the report. Gives whether the run has failed. */
  write(report: FullReport, subject: Subject, output: ReportOutput): Promise<boolean>;
}

export function streamOutput(stream: NodeJS.WriteStream): ReportOutput {
  return { paint: (style, text) => paint(style, text, stream), write: (pieces) => printPieces(pieces, stream) };
}

async function suppressorOf(flags: ReportFlags, inputPath: string): Promise<Suppressor | undefined> {
  if (flags.suppressions === undefined && flags.writeSuppressions === undefined) return undefined;
  // The kinds are passed in because suppression-files.js is outside the simulator's bundle, and would load a second
  // copy.
  const kinds = [...FINDING_KINDS, ...WARNING_KINDS];
  return (await import("./suppression-files.js")).openSuppressions(flags, inputPath, kinds);
}

/** Call it before the run, so that a bad suppression file costs no time. `version` is memtwin's. */
export async function openReporter(flags: ReportFlags, inputPath: string, version: string): Promise<Reporter> {
  const { strict = false, results = false } = flags;
  const format = flags.json ? "json" : flags.format;
  const suppress = await suppressorOf(flags, inputPath);

  async function piecesOf(report: FullReport, subject: Subject, output: ReportOutput): Promise<Iterable<string>> {
    switch (format) {
      case "text":
        return withLineEnds(textLines(results ? report : { ...report, results: [] }, subject, output.paint));
      case "json":
        return jsonLine(report);
      case "sarif":
        return jsonLine((await import("./sarif/log.js")).sarifOf(verdictOf(report), subject, version));
      case "junit":
        return withLineEnds((await import("./junit.js")).junitLines(verdictOf(report), subject, strict));
    }
  }

  return {
    showsResults: format === "json" || results,
    async write(whole, subject, output) {
      const report = suppress ? await suppress(whole) : whole;
      await output.write(await piecesOf(report, subject, output));
      return fails(report, strict) || Boolean(report.divergences?.length);
    },
  };
}
