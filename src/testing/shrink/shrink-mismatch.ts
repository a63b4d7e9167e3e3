import type { Plan } from "../../core/plan/reader.js";
import type { Mismatch, Verdict } from "../fuzz/verdict.js";
import { renumbered } from "../plans/numbering.js";
import { type ShrinkOptions, shrinkPlan } from "./shrink-plan.js";

export interface ShrunkMismatch {
  /** The short plan. Its steps keep their original line numbers. */
  readonly plan: Plan;
  /** The mismatch, with the line numbers that the short plan has once it is saved. */
  readonly mismatch: Mismatch;
}

/** Cuts a plan down for as long as `check` gives a mismatch of the same kind. */
export async function shrinkMismatch(
  plan: Plan,
  mismatch: Mismatch,
  check: (candidate: Plan) => Verdict | Promise<Verdict>,
  shouldStop?: ShrinkOptions["shouldStop"],
): Promise<ShrunkMismatch> {
  let latest = mismatch;
  const steps = await shrinkPlan(
    plan.steps,
    async (candidate) => {
      const found = (await check(renumbered({ ...plan, steps: candidate }))).mismatch;
      if (found?.kind !== mismatch.kind) return false;
      latest = found;
      return true;
    },
    { shouldStop, dropsFields: true },
  );
  return { plan: { ...plan, steps }, mismatch: latest };
}
