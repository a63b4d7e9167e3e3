import type { Op, OpName, PlanHeader } from "../../core/plan/op-table.js";
import type { Plan } from "../../core/plan/reader.js";
import { FINDING_KINDS, type FindingKind } from "../../core/simulator/index.js";
import { PAGE_BYTES } from "../model/things.js";
import { type Choices, seededChoices } from "../plans/choices.js";
import { churn } from "../plans/churn.js";
import { FAULTS } from "../plans/faults/index.js";
import { mutate, withoutBadInput } from "../plans/mutate.js";
import { planOf } from "../plans/numbering.js";
import { buildFaulty, buildValid, chooseRecipe, KINDS_ON_THE_DEFAULT_DEVICE } from "../plans/recipe.js";
import { tangle } from "../plans/tangle.js";

export type FuzzTarget = "model" | "gpu";

/** What plans for the GPU leave out: ops that need a second GPU, and findings that need another kind of device. */
export const BEYOND_ONE_GPU: { readonly ops: readonly OpName[]; readonly findings: readonly FindingKind[] } = {
  ops: ["gpu", "peer-access"],
  findings: FINDING_KINDS.filter((kind) => !KINDS_ON_THE_DEFAULT_DEVICE.includes(kind)),
};

/**
 * The share of each kind of plan, in percent. Tangles are drawn first, then churn from the rest, and what remains is
 * split among faulty, wild and valid plans. Plans for the model test findings. Plans for a GPU test bytes, which a race
 * makes unpredictable, and seldom use several contexts, since a GPU switches between those slowly.
 */
const PROFILES = {
  model: {
    tanglePercent: 30,
    churnPercent: 5,
    faultyPercent: 40,
    wildPercent: 45,
    faults: FINDING_KINDS,
    mix: { contextOdds: 6, gpus: 3 },
  },
  gpu: {
    tanglePercent: 0,
    churnPercent: 0,
    faultyPercent: 5,
    wildPercent: 6,
    faults: KINDS_ON_THE_DEFAULT_DEVICE,
    mix: { contextOdds: 40, largeOdds: 40 },
  },
};

const onceForEachWay = (kind: FindingKind): FindingKind[] => Object.keys(FAULTS[kind]).map(() => kind);
const isManaged = (op: Op): boolean => "kind" in op && op.kind === "managed";

function wildPlan(ops: Op[], device: PlanHeader, choices: Choices, target: FuzzTarget): Plan {
  for (let left = choices.pick([1, 2, 4, 12, 40]); left > 0; left--) mutate(ops, choices);
  const capacity = choices.oneIn(6)
    ? { capacity: choices.between(0, 1500) + PAGE_BYTES * choices.pick([0, 0, 0, 1, 2]) }
    : {};
  if (target === "gpu") {
    // Leave out what the driver alone decides: whether it accepts a damaged update, and how much managed memory fits.
    const runnable = ops.filter(({ op }) => op !== "update" && !BEYOND_ONE_GPU.ops.includes(op));
    const header = runnable.some(isManaged) ? {} : capacity;
    return planOf(withoutBadInput(runnable, header), header);
  }
  const header = { ...device, ...capacity, ...(choices.oneIn(10) && { pageableAccess: true }) };
  return planOf(withoutBadInput(ops, header, choices.oneIn(8)), header);
}

/** Case `index` of a campaign. It depends on nothing else, so a campaign can be split in any way. */
export function fuzzCase(target: FuzzTarget, seed: number, index: number): Plan {
  const { tanglePercent, churnPercent, faultyPercent, wildPercent, faults, mix } = PROFILES[target];
  const choices = seededChoices(seed, index);
  const header = target === "model" && choices.oneIn(8) ? { concurrentManaged: false } : {};
  if (choices.below(100) < tanglePercent) return planOf(withoutBadInput(tangle(choices), header), header);
  if (choices.below(100) < churnPercent) {
    const { ops, capacity } = churn(choices);
    return planOf(ops, { ...header, capacity });
  }
  const percent = choices.below(100);
  // Faulty plans are short, since a fault needs little context and there are many faults to cover.
  const recipe = chooseRecipe(choices, percent < faultyPercent ? choices.below(12) : choices.between(8, 56));
  if (percent >= faultyPercent + wildPercent) return planOf(buildValid(recipe, { ...mix, header }), header);
  const options = { ...mix, header, smallOnly: true };
  if (percent >= faultyPercent) return wildPlan(buildValid(recipe, options), header, choices, target);
  const faulty = buildFaulty(
    recipe,
    choices.pick(faults.flatMap(onceForEachWay)),
    { move: choices.word(), seed: choices.word() },
    options,
  );
  return planOf(faulty.ops, faulty.header);
}
