import { describeOp } from "../plan/describe.js";
import type { Op } from "../plan/op-table.js";
import { printable } from "../support/index.js";
import { type Fix, PLAN_VOICE, programWords, spell, type Voice } from "./fixes.js";
import { type Finding, type FindingKind, type Place, WARNING_KINDS, type WarningKind } from "./report.js";
import type { Step } from "./step.js";

/** A message that names an op or its location is a function, since its wording depends on the `Voice`. */
export type Message = string | ((voice: Voice, step: Step) => string);

const said = (message: Message, voice: Voice, step: Step): string =>
  typeof message === "string" ? message : message(voice, step);

/** A finding or warning before it gets its places and wording. A fault that stops its op is thrown. */
export class Fault<Kind extends string = FindingKind> {
  constructor(
    readonly kind: Kind,
    readonly message: Message,
    readonly fix: Fix,
    readonly related: readonly Step[] = [],
    /** The ops that made the memory. Shown only for a recorded program, since a plan's author knows them by name. */
    readonly origins: readonly Step[] = [],
  ) {}

  /** A copy of this fault with another kind, text before and after its message, and more related steps. */
  as<Other extends string>(kind: Other, before: string, after: string, ...more: Step[]): Fault<Other> {
    const message = (voice: Voice, step: Step): string => before + said(this.message, voice, step) + after;
    return new Fault(kind, message, this.fix, [...this.related, ...more], this.origins);
  }
}

/** A finding or a warning. */
export type AnyFault = Fault<FindingKind | WarningKind>;

/** The first warning of each kind about an op's guesses. They are given only if the op runs. */
export type Doubts = Map<WarningKind, Fault<WarningKind>>;

const warningKinds: ReadonlySet<string> = new Set(WARNING_KINDS);

export const isWarning = ({ kind }: AnyFault): boolean => warningKinds.has(kind);

/** The first of the two, unless that is a warning and would hide a finding. */
export function graverFault(first: AnyFault | undefined, second: AnyFault | undefined): AnyFault | undefined {
  return !first || (second && isWarning(first) && !isWarning(second)) ? second : first;
}

/** Enough of a finding to tell one bug from another. It is far cheaper to build than the finding's text. */
export interface Outline {
  readonly kind: string;
  readonly places: readonly Pick<Place, "opName" | "site">[];
}

const opNameOf = (op: Op): string => (op.op === "call" && op.name ? `call ${op.name}` : op.op);

/** A place of a Device's finding also says what the program did, such as `copyFrom()`. */
type CalledPlace = Place & { readonly call?: string };

/** False for a place of a Device's finding, whose user has no plan in which to look up a line. */
export const isInPlan = ({ call }: CalledPlace): boolean => call === undefined;

function placeOf({ op, line, text: given }: Step, voice: Voice): CalledPlace {
  const text = given ?? programWords(voice)?.describe(op) ?? describeOp(op);
  const [opName, site] = [opNameOf(op), op.site];
  const place = site === undefined ? { line, text, opName } : { line, text, opName, site };
  return voice.device ? { ...place, call: voice.device.call(op) } : place;
}

/** The steps that a finding points to: one for each line, with a graph's launch before its node. */
function stepsOf({ related, origins }: Fault<string>, step: Step, voice: Voice): Step[] {
  const steps: Step[] = [];
  const add = (each: Step): unknown => steps.some(({ line }) => line === each.line) || steps.push(each);
  for (const each of [step, ...related, ...(voice.recorded ? origins : [])]) {
    if (each.launch) add(each.launch);
    add(each);
  }
  return steps;
}

export function outlineOf(fault: Fault<string>, step: Step, voice = PLAN_VOICE): Outline {
  const places = stepsOf(fault, step, voice).map(({ op }) => ({ opName: opNameOf(op), site: op.site }));
  return { kind: fault.kind, places };
}

export function findingOf<Kind extends string>(fault: Fault<Kind>, step: Step, voice = PLAN_VOICE): Finding<Kind> {
  const { kind } = fault;
  const fix = spell(fault.fix, voice) + (voice.device?.postscript ?? "");
  const message = said(fault.message, voice, step);
  const places = stepsOf(fault, step, voice).map((each) => placeOf(each, voice));
  const [line, ...relatedLines] = places.map((place) => place.line);
  const sites = places.map(({ site }) => site).filter((site) => site !== undefined);
  return { kind, line, relatedLines, message, fix, places, sites };
}

function positionOf(place: Place, fileName: string | undefined): string {
  if (fileName !== undefined) return `${printable(fileName)}:${place.line}  `;
  return isInPlan(place) ? `line ${place.line}  ` : "";
}

/** A finding for people: what is wrong, each place, and the fix. It is safe to print on a terminal. */
export function formatFinding(finding: Omit<Finding<string>, "sites">, fileName?: string): string {
  const rows = finding.places.map((place) => ({
    position: positionOf(place, fileName),
    text: place.text,
    site: printable(place.site ?? ""),
  }));
  const positionWidth = Math.max(...rows.map(({ position }) => position.length));
  const textWidth = Math.max(...rows.map(({ text }) => text.length));
  return [
    `${finding.kind}: ${finding.message}`,
    ...rows.map(({ position, text, site }) =>
      `  ${position.padEnd(positionWidth)}${text.padEnd(textWidth)}   ${site}`.trimEnd(),
    ),
    `  ${finding.fix}`,
  ].join("\n");
}
