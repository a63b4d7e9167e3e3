import type { Op, PlanHeader } from "../../core/plan/op-table.js";
import { FINDING_KINDS, type FindingKind } from "../../core/simulator/index.js";
import { isReadable, load } from "../model/contents.js";
import { type Choices, shrinkableChoices } from "./choices.js";
import { FAULTS } from "./faults/index.js";
import { chooseMix, type MixOptions } from "./mix.js";
import { endRecordings, launch } from "./moves/graphs.js";
import { MOVES, SIMPLEST_OF_SCENE } from "./moves/index.js";
import { freeEverything } from "./moves/memory.js";
import { Sketch } from "./sketch.js";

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
  /** The header that the plan must be run with. It is empty except for `managed-while-busy`. */
  readonly header: PlanHeader;
}

const headerFor = (kind: FindingKind): PlanHeader =>
  kind === "managed-while-busy" ? { concurrentManaged: false } : {};

export const KINDS_ON_THE_DEFAULT_DEVICE = FINDING_KINDS.filter((kind) => Object.keys(headerFor(kind)).length === 0);

export function chooseRecipe(choices: Choices, steps: number): Recipe {
  return {
    mixSeed: choices.word(),
    steps: choices.list(steps, () => ({ move: choices.word(), seed: choices.word() })),
  };
}

function play(sketch: Sketch, steps: readonly Step[]): void {
  for (const { move, seed } of steps) {
    const moves = sketch.isRecording ? sketch.mix.movesWhileRecording : sketch.mix.moves;
    sketch.choices = shrinkableChoices(seed);
    const name = moves[move % moves.length];
    MOVES[(seed === 0 && SIMPLEST_OF_SCENE[name]) || name](sketch);
  }
}

/** Reads all that was written, so that no wrong byte goes unseen, and frees everything. */
function windUp(sketch: Sketch): void {
  for (const graph of endRecordings(sketch)) launch(sketch, graph);
  for (const from of sketch.usableNames(["device", "async", "managed", "pinned", "registered", "host"])) {
    const buffer = sketch.lookUp(from);
    if (buffer.isView && buffer.block.role !== "addresses") continue;
    if (isReadable(load(buffer))) sketch.add({ op: "read", from, stream: sketch.stream() });
  }
  freeEverything(sketch);
}

function startSketch({ mixSeed }: Recipe, options: MixOptions): Sketch {
  const choices = shrinkableChoices(mixSeed);
  return new Sketch(chooseMix(choices, options), choices);
}

/** A plan with no finding and no leak. */
export function buildValid(recipe: Recipe, options: MixOptions = {}): Op[] {
  const sketch = startSketch(recipe, options);
  play(sketch, recipe.steps);
  windUp(sketch);
  return sketch.ops;
}

/** An otherwise valid plan with one fault. `fault.move` decides where it goes, and `fault.seed` its form. */
export function buildFaulty(recipe: Recipe, kind: FindingKind, fault: Step, options: MixOptions = {}): FaultyPlan {
  const header = headerFor(kind);
  const sketch = startSketch(recipe, { ...options, header });
  const at = kind === "leak" ? recipe.steps.length : fault.move % (recipe.steps.length + 1);
  play(sketch, recipe.steps.slice(0, at));
  if (kind === "leak") windUp(sketch);
  endRecordings(sketch);
  sketch.choices = shrinkableChoices(fault.seed);
  sketch.force(sketch.choices.pick(Object.values(FAULTS[kind]))(sketch));
  const line = sketch.ops.length + 1;
  play(sketch, recipe.steps.slice(at));
  if (kind !== "leak") windUp(sketch);
  return { ops: sketch.ops, kind, line, header };
}
