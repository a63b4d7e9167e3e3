// How a report speaks of a program. Its user knows their own lines, and may never see the plan.
import { basename } from "node:path";
import type { Group } from "../../core/reports/groups.js";
import { unlikeOthers } from "../../core/reports/repeats.js";
import type { Finding } from "../../core/simulator/index.js";
import { count, printable } from "../../core/support/index.js";
import { peaksText, type Subject } from "../reports/subject.js";
import { failureText, type Origin, type ProcessSummary, type ProgramReport } from "./report.js";

const MOST_PROCESSES_NAMED = 8;
const LONGEST_COMMAND = 100;
const NO_SITE = "(unknown place)";
/** Quoted names are matched too, so that a "line 7" inside one is left alone. */
const MENTION_OF_LINE = /"(?:[^"\\]|\\.)*"|\b(on )?(?:plan )?line (\d+)\b/g;

/** Suppressing and grouping keep a finding's fields, though their types do not say so. */
const originOf = (item: object): Origin => item as Origin;

const planPosition = ({ plan }: Origin, line: number): string =>
  plan === undefined ? `plan line ${line}` : `${printable(plan)}:${line}`;

/**
 * The simulator's "line 7" is a line of the plan. This replaces it with the user's own line, and adds the plan's if two
 * ops share that.
 */
function inUsersLines(text: string, { places }: Finding<string>): string {
  return text.replace(MENTION_OF_LINE, (whole, on: string | undefined, digits: string | undefined) => {
    if (digits === undefined) return whole;
    const site = places.find(({ line }) => line === Number(digits))?.site;
    if (!site) return `${on ?? ""}plan line ${digits}`;
    const isShared = places.filter((place) => place.site === site).length > 1;
    return `${on ? "at " : ""}${printable(site)}${isShared ? ` (plan line ${digits})` : ""}`;
  });
}

/** A kernel's text can be long, so only the sites are lined up. */
function placeRows(finding: Finding<string>): string[] {
  const sites = finding.places.map(({ site }) => printable(site || NO_SITE));
  const width = Math.max(...sites.map(({ length }) => length));
  return finding.places.map(
    ({ text, line }, index) => `${sites[index].padEnd(width)}  ${text}  (${planPosition(originOf(finding), line)})`,
  );
}

function processList(group: Group): string {
  const ids = [...new Set(group.map((finding) => originOf(finding).process))];
  const more = ids.length > MOST_PROCESSES_NAMED ? ` and ${ids.length - MOST_PROCESSES_NAMED} more` : "";
  return `process${ids.length > 1 ? "es" : ""} ${ids.slice(0, MOST_PROCESSES_NAMED).join(", ")}${more}`;
}

function commandText(command: readonly string[]): string {
  const text = command.map((word) => (/^[^\s"']+$/.test(word) ? word : JSON.stringify(word))).join(" ");
  return printable(text.length > LONGEST_COMMAND ? `${text.slice(0, LONGEST_COMMAND)}…` : text);
}

function processLine({ id, command, calls, plan }: ProcessSummary): string {
  const saved = plan === undefined ? "" : `, saved as ${printable(plan)}`;
  return `process ${id} (${commandText(command)}): ${count(calls, "CUDA call")}${saved}`;
}

export function programSubject(report: ProgramReport): Subject {
  const { program, processes, errors, statistics, notes = [] } = report;
  const name = printable(basename(program.command[0]));
  const isSeveral = processes.length > 1;
  const failures = [...errors, ...[failureText(program) ?? []].flat()].map(printable);

  function repeatLines(group: Group): string[] {
    const times = `${count(group.length, "time")} in all`;
    if (group.length === 1) return isSeveral ? [`In ${processList(group)}.`] : [];
    // Warnings about a whole process have no place, so only their messages tell them apart. Each message must be shown.
    const others = group[0].places.length > 0 ? unlikeOthers(group) : group;
    const wordings = new Set(others.map((other) => inUsersLines(other.message, other)));
    wordings.delete(inUsersLines(group[0].message, group[0]));
    return [
      isSeveral ? `${times}, in ${processList(group)}.` : `${times}.`,
      ...Array.from(wordings, (each) => `Also: ${each}`),
    ];
  }

  return {
    name,
    failures,
    notes,
    repeatLines,
    reword: inUsersLines,
    planOf: (finding) => originOf(finding).plan,
    positionOf: (result) => planPosition(originOf(result), result.line),
    caseOf: ({ kind, sites: [site] }) => {
      const [, file, line] = /^(.+?):(\d+)\b/.exec(site ?? "") ?? [];
      return { name: site ? `${kind} at ${printable(site)}` : kind, file: file && printable(file), line: Number(line) };
    },
    groupText(group) {
      const [first] = group;
      const [message, fix] = [first.message, first.fix].map((text) => inUsersLines(text, first));
      return [`${first.kind}: ${message}`, ...placeRows(first), fix, ...repeatLines(group)]
        .filter(Boolean)
        .join("\n  ");
    },
    *closingLines(tally) {
      if (isSeveral || processes[0].plan !== undefined) yield* processes.map(processLine);
      yield* failures;
      yield* notes;
      const sum = (field: "calls" | "launches" | "restingLaunches" | "omittedRepeats"): number =>
        processes.reduce((total, each) => total + each[field], 0);
      if (sum("omittedRepeats") > 0) yield `${count(sum("omittedRepeats"), "more repeat")} of these are not counted.`;
      if (sum("restingLaunches") > 0) {
        yield (
          `Of ${count(sum("launches"), "kernel launch", "kernel launches")}, ${count(sum("restingLaunches"), "repeat")} ` +
          "on one stream went unmeasured; --measure-all measures them too."
        );
      }
      const calls = sum("calls");
      const whose = `${count(calls, "CUDA call")} of ${count(processes.length, "process", "processes")}`;
      const peaks = `Peak${isSeveral ? " of one process" : ""}: ${peaksText(statistics)}`;
      yield `memtwin: ${errors.length > 0 ? "incomplete check: " : ""}${tally} in ${whose}. ${peaks}.`;
    },
  };
}
