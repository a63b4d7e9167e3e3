import { type Finding, formatFinding, type Report, runPlan, type RunStatistics } from "../../core/simulator/index.js";
import { count, describeValue, printable } from "../../core/support/index.js";
import type { Device } from "../../device/device.js";
import type { Op } from "../../core/plan/op-table.js";
import type { InjectionReport, InjectionRun } from "../injection/inject.js";

/** A finding, with the text that a failed test shows for it. */
export interface Shown {
  /** Absent for leaks that a report counts but does not list. */
  readonly finding?: Finding;
  /** Identifies the finding's run, where there are several. */
  readonly heading?: string;
  readonly text: string;
}

/** Whatever a matcher was given, in one form. */
export interface Subject {
  readonly findings: readonly Shown[];
  readonly statistics: readonly RunStatistics[];
  /** A plan's first out-of-memory finding. A plan just goes on without that memory, so its peak is then too low. */
  readonly refusal?: Shown;
  leaks(): readonly Shown[];
}

function shown(findings: readonly Finding[], heading = ""): Shown[] {
  return findings.map((finding) => ({ finding, heading, text: heading + formatFinding(finding) }));
}

function describeRun({ refused, place }: InjectionRun): string {
  if (!place) return "With no allocation refused";
  return `With allocation ${refused} refused (${place.text}${place.site ? `, at ${printable(place.site)}` : ""})`;
}

function leaksOfReport({ findings, statistics }: Report): Shown[] {
  const leaks = shown(findings.filter(({ kind }) => kind === "leak"));
  if (leaks.length > 0 || statistics.liveBuffers === 0) return leaks;
  return [{ text: `${count(statistics.liveBuffers, "buffer")} still live. Run with { leaks: true } to see which.` }];
}

function refusalIn(findings: readonly Finding[]): Shown | undefined {
  return shown(findings.filter(({ kind }) => kind === "out-of-memory").slice(0, 1))[0];
}

/** Not `instanceof`: a test runner may load memtwin twice. */
function isDevice(value: object): value is Device {
  return "leaks" in value && typeof value.leaks === "function" && "findings" in value && "statistics" in value;
}

function isReport(value: object): value is Report {
  return "results" in value && "findings" in value && Array.isArray(value.findings) && "statistics" in value;
}

function isInjectionReport(value: object): value is InjectionReport {
  return "allocations" in value && "runs" in value && Array.isArray(value.runs);
}

/** Throws on a value that no matcher takes, so that `.not` cannot pass on it either. */
export function subjectOf(received: unknown): Subject {
  if (typeof received === "string" || Array.isArray(received)) {
    const { findings, statistics } = runPlan(received as string | Op[], { leaks: true });
    const leaks = findings.filter(({ kind }) => kind === "leak");
    const others = findings.filter(({ kind }) => kind !== "leak");
    return { findings: shown(others), statistics: [statistics], refusal: refusalIn(others), leaks: () => shown(leaks) };
  }
  const object = Object(received) as object;
  if (isDevice(object)) {
    return { findings: shown(object.findings), statistics: [object.statistics], leaks: () => shown(object.leaks()) };
  }
  if (isInjectionReport(object)) {
    const { runs } = object;
    return {
      findings: runs.flatMap((run) => shown(run.findings, `${describeRun(run)}:\n`)),
      statistics: runs.map((run) => run.statistics),
      leaks: () => runs.flatMap((run) => shown(run.leaks, `${describeRun(run)}:\n`)),
    };
  }
  if (isReport(object)) {
    const { findings, statistics } = object;
    const leaks = (): Shown[] => leaksOfReport(object);
    return { findings: shown(findings), statistics: [statistics], refusal: refusalIn(findings), leaks };
  }
  const what = "then" in object ? "a promise; await it first" : describeValue(received);
  throw new TypeError(`This matcher takes a plan's text or ops, a report or a device, not ${what}.`);
}
