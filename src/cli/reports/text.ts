import { formatFinding, type OpResult, type Report } from "../../core/simulator/index.js";
import { count, formatSize, printable } from "../../core/support/index.js";
import { paint } from "../terminal.js";
import { type Problem, problemsOf } from "./problems.js";

function resultText({ offsets, current, hex, digest }: OpResult): string {
  if (offsets) return `offsets ${offsets.join(", ")}`;
  if (current !== undefined) return current ? "current" : "stale";
  if (hex !== undefined) return `hex ${hex}`;
  return digest === undefined ? "no value (undefined, unknown or after a race)" : `sha256 ${digest}`;
}

function tally(findings: readonly Problem[]): string {
  const kinds = new Map<string, number>();
  for (const { kind } of findings) kinds.set(kind, (kinds.get(kind) ?? 0) + 1);
  return Array.from(kinds, ([kind, amount]) => `${amount} ${kind}`).join(", ");
}

/** A report for people. */
export function* textLines(report: Report, fileName: string, withResults: boolean): Generator<string> {
  const { results, statistics } = report;
  const findings = problemsOf(report);
  const file = printable(fileName);
  if (withResults) for (const result of results) yield `${file}:${result.line}  ${resultText(result)}`;
  for (const finding of findings) {
    yield `${paint("red", finding.kind)}${formatFinding(finding, fileName).slice(finding.kind.length)}\n`;
  }
  const verdict =
    findings.length === 0
      ? paint("green", "no findings")
      : `${paint("red", count(findings.length, "finding"))} (${tally(findings)})`;
  const peaks = `${formatSize(statistics.peakDeviceBytes)} on the device, ${formatSize(statistics.peakHostBytes)} on the host`;
  yield `${file}: ${verdict} in ${count(statistics.ops, "op")}. Peak: ${peaks}.`;
}
