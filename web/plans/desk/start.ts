import { attachmentId, readAttachment } from "../../shell/attachment.js";
import type { Opening } from "../../shell/opening.js";
import { EXAMPLES } from "../examples.js";
import { type Desk, docOf, examplePlan, NO_OPTIONS, unedited } from "./desk-state.js";
import { type KeptPlan, planOfKept, readKeptPlans } from "./kept-desk.js";

/** What the view starts with. */
export interface Start {
  readonly desk: Desk;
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

export function startWith(opening: Opening | undefined): Start {
  const kept = readKeptPlans();
  const [keptPlan, ...aside] = kept.map(planOfKept);
  const attached = attachedPlan(opening);
  const awaitsAttached = !keptPlan && attached !== undefined && attached === opening;
  const fallback = awaitsAttached
    ? unedited({ name: attached.name, origin: "attachment" }, docOf(""), NO_OPTIONS)
    : examplePlan(EXAMPLES[0], "fault");
  return {
    desk: { plan: keptPlan ?? fallback, aside: aside.filter((plan) => plan !== undefined) },
    attached,
    awaitsAttached,
    textless: kept.filter(({ text }) => text === undefined),
  };
}
