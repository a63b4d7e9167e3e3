import type { Op } from "../../core/plan/op-table.js";
import type { Plan } from "../../core/plan/reader.js";
import { FINDING_KINDS } from "../../core/simulator/index.js";
import { type Choices, seededChoices } from "../plans/choices.js";
import { mutate, withoutBadInput } from "../plans/mutate.js";
import { planOf } from "../plans/numbering.js";
import { buildFaulty, buildValid, chooseRecipe } from "../plans/recipe.js";
import { tangle } from "../plans/tangle.js";

export type FuzzTarget = "model" | "gpu";

/**
 * Shares in percent: tangles of all cases, and faulty and wild plans of the others. The rest are valid. The model is there to test findings. A GPU can only test
 * bytes, which a race ends, and it is slow to switch between contexts.
 */
const PROFILES = {
  model: { tanglePercent: 30, faultyPercent: 20, wildPercent: 60, contextOdds: 6 },
  gpu: { tanglePercent: 0, faultyPercent: 5, wildPercent: 6, contextOdds: 40 },
};

function wildPlan(valid: Op[], choices: Choices, target: FuzzTarget): Plan {
  const header = {
    ...(choices.oneIn(8) ? { capacity: choices.between(0, 1500) } : {}),
    ...(target === "model" && choices.oneIn(10) ? { pageableAccess: true } : {}),
  };
  for (let left = choices.pick([1, 2, 4, 12, 40]); left > 0; left--) mutate(valid, choices);
  return planOf(withoutBadInput(valid, header, target === "model" && choices.oneIn(8)), header);
}

/** Case `index` of a campaign. It depends on nothing else, so a campaign can be split in any way. */
export function fuzzCase(target: FuzzTarget, seed: number, index: number): Plan {
  const { tanglePercent, faultyPercent, wildPercent, contextOdds } = PROFILES[target];
  const choices = seededChoices(seed, index);
  if (choices.below(100) < tanglePercent) return planOf(withoutBadInput(tangle(choices), {}));
  const recipe = chooseRecipe(choices, choices.between(8, 56));
  const percent = choices.below(100);
  if (percent >= faultyPercent + wildPercent) return planOf(buildValid(recipe, { contextOdds }));
  const options = { contextOdds, smallOnly: true };
  if (percent >= faultyPercent) return wildPlan(buildValid(recipe, options), choices, target);
  const fault = { move: choices.word(), seed: choices.word() };
  return planOf(buildFaulty(recipe, choices.pick(FINDING_KINDS), fault, options).ops);
}
