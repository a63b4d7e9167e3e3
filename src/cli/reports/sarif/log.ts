import type { Group } from "../../../core/reports/groups.js";
import { otherLines } from "../../../core/reports/repeats.js";
import type { Place } from "../../../core/simulator/index.js";
import { printable } from "../../../core/support/text.js";
import type { Subject } from "../subject.js";
import { type EntryPlace, type Problem, type ProblemKind, unusedText, type Verdict } from "../verdict.js";
import { RULE_TEXTS } from "./rules.js";
import { sourceOf, type SourcePosition, uriOf } from "./uris.js";

type Level = "error" | "warning";

/** In a SARIF message, braces make placeholders (section 3.11.5 of the standard) and brackets make links (3.11.6). */
const messageOf = (text: string): { text: string } => ({
  text: text.replace(/[\\[\]]/g, "\\$&").replace(/[{}]/g, "$&$&"),
});

function locationOf({ uri, line, column }: SourcePosition, text?: string): object {
  return {
    physicalLocation: { artifactLocation: { uri }, region: { startLine: line, startColumn: column } },
    message: text === undefined ? undefined : messageOf(text),
  };
}

const entryLocation = ({ file, line }: EntryPlace): object => locationOf({ uri: uriOf(file), line });

/** The user's source, if the site names it, and then the plan's line, if there is a plan. */
function locationsOf({ line, text, site }: Place, planUri: string | undefined): object[] {
  const source = site && sourceOf(site);
  const inSource = source ? [locationOf(source, text)] : [];
  const described = site ? `${text} at ${printable(site)}` : text;
  if (planUri !== undefined) return [...inSource, locationOf({ uri: planUri, line }, described)];
  return source ? inSource : [{ message: messageOf(described) }];
}

function ruleOf(id: ProblemKind, level: Level): object {
  return {
    id,
    shortDescription: messageOf(id.replaceAll("-", " ")),
    fullDescription: messageOf(RULE_TEXTS[id].description),
    help: messageOf(RULE_TEXTS[id].help),
    defaultConfiguration: { level },
  };
}

/** A verdict as SARIF 2.1.0, with a result for each group. */
export function sarifOf(verdict: Verdict, subject: Subject, version: string): object {
  const { errors, warnings, suppressed, unusedSuppressions } = verdict;
  const kinds: ProblemKind[] = [];
  const rules: object[] = [];

  function resultOf(group: Group<Problem>, level: Level, suppressedBy?: EntryPlace): object {
    const [{ kind, message, fix, places }] = group;
    const plan = subject.planOf(group[0]);
    const planUri = plan === "-" ? "stdin" : plan && uriOf(plan);
    const inSamePlan = group.filter((finding) => subject.planOf(finding) === plan && finding.places.length > 0);
    if (!kinds.includes(kind)) {
      kinds.push(kind);
      rules.push(ruleOf(kind, level));
    }
    const [location, ...related] = [
      ...places.flatMap((place) => locationsOf(place, planUri)),
      ...(planUri ? otherLines(inSamePlan).map((line) => locationOf({ uri: planUri, line }, "also here")) : []),
    ].map((each, id) => ({ id, ...each }));
    return {
      ruleId: kind,
      ruleIndex: kinds.indexOf(kind),
      level,
      message: messageOf(
        [subject.reword(`${message}. ${fix}`, group[0]), ...subject.repeatLines(group, planUri)].join("\n"),
      ),
      locations: location ? [location] : [],
      relatedLocations: related,
      occurrenceCount: group.length,
      // If one result has this list, all must have it.
      suppressions: suppressed && (suppressedBy ? [{ kind: "external", location: entryLocation(suppressedBy) }] : []),
    };
  }

  const results = [
    ...errors.map((group) => resultOf(group, "error")),
    ...warnings.map((group) => resultOf(group, "warning")),
    ...(suppressed ?? []).map((group) => resultOf(group, group[0].level, group[0].suppressedBy)),
  ];
  const toolConfigurationNotifications = unusedSuppressions.map((entry) => ({
    level: "note",
    message: messageOf(unusedText(entry)),
    locations: [entryLocation(entry)],
  }));
  const toolExecutionNotifications = [
    ...subject.failures.map((failure) => ({ level: "error", message: messageOf(failure) })),
    ...subject.notes.map((note) => ({ level: "note", message: messageOf(note) })),
  ];
  const executionSuccessful = subject.failures.length === 0;
  const invocations =
    toolExecutionNotifications.length > 0
      ? [{ executionSuccessful, toolConfigurationNotifications, toolExecutionNotifications }]
      : suppressed && [{ executionSuccessful: true, toolConfigurationNotifications }];
  return {
    $schema: "https://json.schemastore.org/sarif-2.1.0.json",
    version: "2.1.0",
    runs: [{ tool: { driver: { name: "memtwin", version, rules } }, invocations, results }],
  };
}
