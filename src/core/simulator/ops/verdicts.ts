// A `call` with a `verdict`: a finding or warning that only the recorder of a program can know of.
import { nameUsesOf } from "../../plan/name-uses.js";
import type { Op } from "../../plan/op-table.js";
import { printable } from "../../support/index.js";
import { FreedBlock } from "../buffer-names.js";
import { Fault } from "../findings.js";
import { GraphBlock } from "../memory/blocks.js";
import { SKIPPED } from "../names.js";
import type { State } from "../state.js";
import type { Step } from "../step.js";
import { requireBound } from "./skipping.js";

function lifeOf(state: State, name: string): Step[] {
  const binding = state.buffers.find(name)!;
  if (binding === SKIPPED) return [];
  const owner = binding instanceof FreedBlock ? binding : binding.block;
  const freed = owner instanceof GraphBlock && owner.phase === "ended" ? owner.since : owner.freed;
  return freed ? [owner.created, freed] : [owner.created];
}

/** Reports the verdict even if the op names something that was skipped, since the recorder saw it happen. */
export function giveVerdict(state: State, op: Op<"call">, step: Step): void {
  for (const use of nameUsesOf(op)) if (!use.binds) requireBound(state, use);
  const { name = "a call", verdict, because = `${name} was reported by the recorder`, about = [] } = op;
  const related = about.flatMap((each) => lifeOf(state, each));
  state.list(new Fault(verdict!, printable(because), printable(op.instead ?? "Check this call."), related), step);
}
