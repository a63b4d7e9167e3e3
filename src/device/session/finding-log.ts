import type { Op } from "../../core/plan/op-table.js";
import type { Finding } from "../../core/simulator/report.js";
import { quote } from "../../core/support/text.js";
import { FindingError } from "../errors.js";
import { callerSite } from "./site.js";

/** A server that survives its out-of-memory errors must not keep them all. */
const MAX_KEPT_FINDINGS = 10_000;
const OP_IN_A_FIX = /\{"op":"(?:sync|record|wait)"(?:,"\w+":"(?:[^"\\]|\\.)*")+\}/g;
const CALLS = { sync: "synchronize()", record: "event = record()", wait: "wait(event)" };

/** Where a plan's fix would mislead a program, whose offsets count elements and whose copies have no length. */
const PROGRAM_FIXES: [RegExp, string][] = [
  [/^Offsets and lengths count bytes, not elements\. /, ""],
  [/^Give "bytes"/, "Copy a view"],
];

/** The simulator's fixes are lines of a plan. A program needs them as calls. */
function inCalls(planFix: string): string {
  const fix = PROGRAM_FIXES.reduce((text, [pattern, words]) => text.replace(pattern, words), planFix);
  return fix.replace(OP_IN_A_FIX, (text) => {
    const { op, stream = "main" } = JSON.parse(text) as Op<"sync" | "record" | "wait">;
    return `${CALLS[op]} on ${quote(stream)}`;
  });
}

/** Keeps findings and, unless they are only collected, throws them. */
export class FindingLog {
  readonly findings: Finding[] = [];
  private unthrown: Finding | undefined;

  constructor(readonly throws: boolean) {}

  add(found: Finding): void {
    const [place, ...related] = found.places;
    const site = place.site ?? callerSite();
    const finding = { ...found, fix: inCalls(found.fix), places: [site ? { ...place, site } : place, ...related] };
    if (this.findings.length < MAX_KEPT_FINDINGS) this.findings.push(finding);
    if (this.throws) this.unthrown ??= finding;
  }

  /** It is apart from `add` because an op with a race still runs, and its caller has books to keep first. */
  throwAdded(): void {
    const finding = this.unthrown;
    if (finding === undefined) return;
    this.unthrown = undefined;
    throw new FindingError(finding);
  }
}
