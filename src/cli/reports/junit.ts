import { formatFinding } from "../../core/simulator/index.js";
import { printable } from "../../core/support/index.js";
import type { Problem } from "./problems.js";

/** XML cannot hold half a surrogate pair, U+FFFE or U+FFFF, even as an escape. */
function xml(text: string): string {
  return text
    .replace(/[\p{Surrogate}\ufffe\uffff]/gu, "\ufffd")
    .replace(/[<>&"]/g, (mark) => `&#${mark.charCodeAt(0)};`);
}

/** The findings of one plan as JUnit XML: a failed case for each, or one case that passes. */
export function* junitLines(findings: readonly Problem[], fileName: string): Generator<string> {
  const file = xml(printable(fileName));
  const counts = `tests="${Math.max(findings.length, 1)}" failures="${findings.length}" errors="0"`;
  yield `<?xml version="1.0" encoding="UTF-8"?>`;
  yield `<testsuites name="memtwin" ${counts}>`;
  yield `  <testsuite name="${file}" ${counts}>`;
  if (findings.length === 0) yield `    <testcase classname="${file}" name="no findings" file="${file}"/>`;
  for (const finding of findings) {
    const { kind, line, message } = finding;
    yield `    <testcase classname="${file}" name="${kind} on line ${line}" file="${file}" line="${line}">`;
    yield `      <failure type="${kind}" message="${xml(message)}">${xml(formatFinding(finding, fileName))}</failure>`;
    yield `    </testcase>`;
  }
  yield `  </testsuite>`;
  yield `</testsuites>`;
}
