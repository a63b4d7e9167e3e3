import type { Plan } from "../../core/plan/reader.js";
import { fromHex } from "../../core/support/hex.js";
import { InputError } from "../../core/support/index.js";
import { compareWith, type Comparison } from "../compare/comparison.js";
import { DriverGuard } from "../compare/guard.js";
import type { Witness } from "../compare/witness.js";
import { keyOf, planDigest, type Recording } from "./format.js";

/** Compares the simulator with what a GPU once returned for this plan. It needs neither a GPU nor the addon. */
export function compareWithRecording(recording: Recording, plan: Plan): Comparison {
  const digest = planDigest(plan);
  const recorded = recording.plans.find((each) => each.digest === digest);
  if (!recorded) {
    throw new InputError(
      "The recording does not hold this plan: it was left out, has changed since, or had another capacity. " +
        "Record it again on a GPU, with `memtwin diff --record`.",
    );
  }
  const { addresses, pieces, failure } = recorded;
  const guard = new DriverGuard();
  // Every run ends with a wait, so a recorded failure is reported even if its op number is past the end of the plan.
  const failIf = (reached: boolean): void => void (failure && reached && guard.fail(failure.message));
  const witness: Witness = {
    executor: { execute: () => failIf(guard.ops >= Math.min(failure?.op ?? 0, plan.steps.length)) },
    addressOf: (_memory, op) => addresses.get(op),
    look(question) {
      const piece = pieces.get(keyOf(question));
      return piece && "hex" in piece ? fromHex(piece.hex) : piece;
    },
  };
  return compareWith(witness, plan, guard);
}
