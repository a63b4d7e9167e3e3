import { attachmentId, readAttachment } from "../../shell/attachment.js";
import type { Drafts } from "../../shell/drafts.js";
import type { Opening } from "../../shell/opening.js";
import { EXAMPLES } from "../examples.js";
import { type Desk, docOf, examplePlan, isOwnWork, NO_OPTIONS, type Plan, unedited } from "./desk-state.js";
import { type KeptPlan, openDeskDrafts, planOfKept } from "./kept-desk.js";

/** What the view starts with. */
export interface Start {
  readonly desk: Desk;
  readonly drafts: Drafts<KeptPlan[]>;
  /** The plan that `memtwin view` put into the page. */
  readonly attached: Opening | undefined;
  /** Whether the editor waits for that plan. It does not if the browser kept a text that took its place. */
  readonly awaitsAttached: boolean;
  /** The plans of which the browser kept only the name and the options. */
  readonly textless: readonly KeptPlan[];
}

function attachedPlan(opening: Opening | undefined): Opening | undefined {
  if (attachmentId() === undefined) return undefined;
  // A link in the address takes the attachment's place as the first opening.
  const attached = opening?.fragment === undefined ? opening : readAttachment();
  return attached?.kind === "plan" && attached.settings ? attached : undefined;
}

/** Adds what the user typed in other tabs to the plans that are set aside, unless the desk has that text already. */
function withWorkOf(others: readonly KeptPlan[], { plan, aside }: Desk): Desk {
  const all: Plan[] = [plan, ...aside];
  for (const other of others.map(planOfKept)) {
    if (other && isOwnWork(other) && !all.some(({ doc }) => doc.eq(other.doc))) all.push(other);
  }
  return { plan, aside: all.slice(1) };
}

export function startWith(opening: Opening | undefined): Start {
  const drafts = openDeskDrafts();
  const kept = drafts.latest ?? [];
  const [keptPlan, ...aside] = kept.map(planOfKept);
  const attached = attachedPlan(opening);
  const awaitsAttached = !keptPlan && attached !== undefined && attached === opening;
  const fallback = awaitsAttached
    ? unedited({ name: attached.name, origin: "attachment" }, docOf(""), NO_OPTIONS)
    : examplePlan(EXAMPLES[0], "fault");
  const desk = { plan: keptPlan ?? fallback, aside: aside.filter((plan) => plan !== undefined) };
  return {
    desk: withWorkOf(drafts.others.flat(), desk),
    drafts,
    attached,
    awaitsAttached,
    textless: kept.filter(({ text }) => text === undefined),
  };
}
