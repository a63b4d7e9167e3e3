import type { Op } from "../../core/plan/op-table.js";
import type { FindingKind } from "../../core/simulator/index.js";
import { hasUndefined } from "../model/cells.js";
import { type Choices, shrinkableChoices } from "./choices.js";
import { Draft } from "./draft.js";
import { FAULTS } from "./faults.js";
import { chooseMix, type MixOptions } from "./mix.js";
import { endCapture, free, MOVES } from "./moves.js";

/** One move. It has its own seed, so that dropping a step does not disturb the choices of the rest. */
export interface Step {
  readonly move: number;
  readonly seed: number;
}

/** The numbers that a plan is built from. Every recipe gives a valid plan. */
export interface Recipe {
  readonly mixSeed: number;
  readonly steps: readonly Step[];
}

/** A plan whose only finding is `kind` on `line`, when it is run with `leaks`. */
export interface FaultyPlan {
  readonly ops: Op[];
  readonly kind: FindingKind;
  readonly line: number;
}

export function chooseRecipe(choices: Choices, steps: number): Recipe {
  return {
    mixSeed: choices.word(),
    steps: choices.list(steps, () => ({ move: choices.word(), seed: choices.word() })),
  };
}

function play(draft: Draft, steps: readonly Step[]): void {
  for (const { move, seed } of steps) {
    const moves = draft.model.capture ? draft.mix.movesInCapture : draft.mix.moves;
    draft.choices = shrinkableChoices(seed);
    MOVES[moves[move % moves.length]](draft);
  }
}

/** Reads all that was written, so that no wrong byte goes unseen, and frees everything. */
function windUp(draft: Draft): void {
  const graph = endCapture(draft);
  if (graph !== undefined) draft.add({ op: "launch", graph, stream: draft.stream() });
  for (const from of draft.liveNames((buffer) => !buffer.isView && buffer.block.role !== "arena")) {
    if (!hasUndefined(draft.lookUp(from))) draft.add({ op: "read", from, stream: draft.stream() });
  }
  for (const id of draft.liveNames((buffer) => !buffer.isView)) free(draft, id);
}

function startDraft({ mixSeed }: Recipe, options: MixOptions): Draft {
  const choices = shrinkableChoices(mixSeed);
  return new Draft(chooseMix(choices, options), choices);
}

/** A plan with no finding and no leak. */
export function buildValid(recipe: Recipe, options: MixOptions = {}): Op[] {
  const draft = startDraft(recipe, options);
  play(draft, recipe.steps);
  windUp(draft);
  return draft.ops;
}

/** A valid plan with one fault, which `fault` places among its steps and shapes. */
export function buildFaulty(recipe: Recipe, kind: FindingKind, fault: Step, options: MixOptions = {}): FaultyPlan {
  const draft = startDraft(recipe, options);
  const at = kind === "leak" ? recipe.steps.length : fault.move % (recipe.steps.length + 1);
  play(draft, recipe.steps.slice(0, at));
  if (kind === "leak") windUp(draft);
  endCapture(draft);
  draft.choices = shrinkableChoices(fault.seed);
  draft.force(FAULTS[kind](draft));
  const line = draft.ops.length + 1;
  play(draft, recipe.steps.slice(at));
  if (kind !== "leak") windUp(draft);
  return { ops: draft.ops, kind, line };
}
