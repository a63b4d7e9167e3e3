import type { Group } from "../../core/reports/groups.js";
import { count } from "../../core/support/index.js";
import type { Subject } from "./subject.js";
import { entryPosition, unusedText, type Verdict } from "./verdict.js";

/** XML cannot hold half a surrogate pair, U+FFFE or U+FFFF, even as an escape. */
function xml(text: string): string {
  return text
    .replace(/[\p{Surrogate}\ufffe\uffff]/gu, "\ufffd")
    .replace(/[<>&"]/g, (mark) => `&#${mark.charCodeAt(0)};`);
}

function headline(group: Group, subject: Subject): string {
  return subject.reword(group[0].message, group[0]) + (group.length > 1 ? ` (${count(group.length, "time")})` : "");
}

/** A verdict as JUnit XML, with a case for each group. A warning's case fails only if `strict`. */
export function* junitLines(verdict: Verdict, subject: Subject, strict: boolean): Generator<string> {
  const { errors, warnings, suppressed = [], unusedSuppressions } = verdict;
  const file = xml(subject.name);
  const [failing, passing] = strict ? [[...errors, ...warnings], []] : [errors, warnings];
  const tests = Math.max(errors.length + subject.failures.length, 1) + warnings.length + suppressed.length;
  const counts = `tests="${tests}" failures="${failing.length}" errors="${subject.failures.length}"`;

  // CI systems take two cases of one name for two tries of one test.
  const usesOfName = new Map<string, number>();
  function* testCase([first]: Group, body: string): Generator<string> {
    const { name, file: source, line } = subject.caseOf(first);
    const position = source === undefined ? "" : ` file="${xml(source)}" line="${line}"`;
    const uses = (usesOfName.get(name) ?? 0) + 1;
    usesOfName.set(name, uses);
    yield `    <testcase classname="${file}" name="${xml(name)}${uses > 1 ? ` (${uses})` : ""}"${position}>`;
    yield `      ${body}`;
    yield `    </testcase>`;
  }
  const details = (group: Group): string => xml(subject.groupText(group));

  yield `<?xml version="1.0" encoding="UTF-8"?>`;
  yield `<testsuites name="memtwin" ${counts}>`;
  yield `  <testsuite name="${file}" ${counts} skipped="${suppressed.length}">`;
  for (const [index, failure] of subject.failures.entries()) {
    yield `    <testcase classname="${file}" name="the run is complete${index > 0 ? ` (${index + 1})` : ""}">`;
    yield `      <error message="${xml(failure)}"/>`;
    yield `    </testcase>`;
  }
  if (errors.length + subject.failures.length === 0)
    yield `    <testcase classname="${file}" name="no findings" file="${file}"/>`;
  for (const group of failing) {
    const attributes = `type="${group[0].kind}" message="${xml(headline(group, subject))}"`;
    yield* testCase(group, `<failure ${attributes}>${details(group)}</failure>`);
  }
  for (const group of passing) yield* testCase(group, `<system-out>warning: ${details(group)}</system-out>`);
  for (const group of suppressed) {
    const message = `Suppressed by ${entryPosition(group[0].suppressedBy)}: ${headline(group, subject)}`;
    yield* testCase(group, `<skipped message="${xml(message)}">${details(group)}</skipped>`);
  }
  if (subject.notes.length > 0) yield `    <system-out>${xml(subject.notes.join("\n"))}</system-out>`;
  if (unusedSuppressions.length > 0)
    yield `    <system-err>${xml(unusedSuppressions.map(unusedText).join("\n"))}</system-err>`;
  yield `  </testsuite>`;
  yield `</testsuites>`;
}
