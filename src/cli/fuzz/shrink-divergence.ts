import type { Plan } from "../../core/plan/reader.js";
import { GpuUnavailableError, InputError } from "../../core/support/index.js";
import type { FuzzTarget } from "../../testing/fuzz/cases.js";
import { renumbered } from "../../testing/plans/numbering.js";
import { shrinkMismatch, type ShrunkMismatch } from "../../testing/shrink/shrink-mismatch.js";
import type { ShrinkOptions } from "../../testing/shrink/shrink-plan.js";
import { Checker } from "./checker.js";

const PLAN_TIMEOUT_MS = 600_000;
/** A missing order shows under about one choice of delays in five. */
const DELAY_SEEDS = Array.from({ length: 40 }, (_, seed) => seed);

/** Finds where the simulator differs from the target, and cuts the plan down to that. */
export async function shrinkDivergence(
  plan: Plan,
  target: FuzzTarget,
  shouldStop: NonNullable<ShrinkOptions["shouldStop"]>,
): Promise<ShrunkMismatch> {
  const checker = new Checker(target, PLAN_TIMEOUT_MS);
  try {
    for (const delaySeed of target === "gpu" ? [undefined, ...DELAY_SEEDS] : [undefined]) {
      const { mismatch, refusal, unsupported } = await checker.check({ plan: renumbered(plan), delaySeed });
      if (refusal) throw new InputError(refusal);
      if (unsupported) throw new GpuUnavailableError(unsupported);
      if (mismatch) {
        return await shrinkMismatch(plan, mismatch, (each) => checker.check({ plan: each, delaySeed }), shouldStop);
      }
      if (target === "gpu" && delaySeed !== DELAY_SEEDS.at(-1) && shouldStop(plan.steps)) {
        throw new InputError(
          "No divergence has shown, but the time ran out before all delays were tried. Raise --time.",
        );
      }
    }
  } finally {
    await checker.close();
  }
  const other = target === "gpu" ? "the GPU" : "the naive model";
  throw new InputError(`There is nothing to shrink: the simulator and ${other} agree on this plan.`);
}
