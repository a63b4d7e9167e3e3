// The desk as the browser keeps it. It is one value, so a plan is never stored without those that it set aside.
import { type Drafts, openDrafts } from "../../shell/drafts.js";
import { isLike } from "../../shell/kept.js";
import { EXAMPLES, type Variant } from "../examples.js";
import type { PlanOptions } from "../share-link.js";
import { type Desk, docOf, isEdited, nameOf, NO_OPTIONS, ORIGINS, type Plan, type Source } from "./desk-state.js";

/** A browser gives a page about 5 million characters, and JSON adds a backslash to each quote. */
const MOST_KEPT_LENGTH = 2_000_000;

export interface KeptPlan {
  readonly name: string;
  readonly origin: Source["origin"];
  readonly isEdited: boolean;
  readonly options: PlanOptions;
  readonly example?: string;
  readonly variant?: Variant;
  /** Absent if it could not be kept, or need not be. */
  readonly text?: string;
}

function isKeptPlan(value: unknown): boolean {
  if (!isLike({ name: "", origin: "", isEdited: false, options: NO_OPTIONS }, value)) return false;
  const { origin, text = "" } = value as KeptPlan;
  return ORIGINS.includes(origin) && typeof text === "string";
}

/** Each draft is the plan that was in the editor, and then those that were set aside. */
export const openDeskDrafts = (): Drafts<KeptPlan[]> =>
  openDrafts("plans", (value) => Array.isArray(value) && value.every(isKeptPlan));

export function planOfKept({ name, origin, isEdited, options, example, variant, text }: KeptPlan): Plan | undefined {
  if (text === undefined) return undefined;
  const doc = docOf(text);
  const original = isEdited ? undefined : doc;
  const source = { name, origin, original, example: EXAMPLES.find(({ id }) => id === example), variant };
  return { source, doc, options };
}

function keptPlanOf(plan: Plan, withText: boolean): KeptPlan {
  const { source, options, doc } = plan;
  const { origin, example, variant } = source;
  const text = withText ? doc.toString() : undefined;
  return { name: nameOf(plan), origin, isEdited: isEdited(plan), options, example: example?.id, variant, text };
}

/** Keeps as many texts as the browser takes, and the names of the rest. Gives the plans that a reload would lose. */
export function keepDesk(drafts: Drafts<KeptPlan[]>, { plan, aside }: Desk): Plan[] {
  const plans = [plan, ...aside];
  const needed = plans.filter((each) => each.source.origin !== "attachment" || isEdited(each));
  // The last are given up first: a text that was only opened, before any that was typed.
  const stored = needed
    .filter(({ doc }) => doc.length <= MOST_KEPT_LENGTH)
    .sort((one, other) => Number(isEdited(other)) - Number(isEdited(one)) || one.doc.length - other.doc.length);
  const keptPlans = (): KeptPlan[] => plans.map((each) => keptPlanOf(each, stored.includes(each)));
  while (!drafts.keep(keptPlans()) && stored.length > 0) stored.pop();
  return needed.filter((each) => !stored.includes(each));
}
