import fc from "fast-check";
import { DTYPES, type Dtype } from "../../core/dtypes/dtypes.js";
import { type Layout, layoutTensors, type TensorSpec } from "../../core/layout/layout.js";
import { mambaTensors } from "../../core/layout/mamba.js";
import type { Op } from "../../core/plan/op-table.js";
import { FINDING_KINDS, type FindingKind } from "../../core/simulator/index.js";
import { checkOptions, describeValue, InputError, requireWhole } from "../../core/support/index.js";
import {
  buildFaulty,
  buildValid,
  type FaultyPlan,
  KINDS_ON_THE_DEFAULT_DEVICE,
  type Recipe,
  type Step,
} from "./recipe.js";

export interface ArbitraryPlanOptions {
  /** The most moves, 40 by default. A move is one op and whatever it needs first, about three ops in all. */
  readonly maxMoves?: number;
  /** The most GPUs. With 1, the default, no plan has a `gpu` or a `peer-access`. */
  readonly maxGpus?: number;
}

// Seeds shrink only to 0, which makes the simplest choices. No other seed is simpler than another.
const anySeed = fc.noShrink(fc.noBias(fc.integer({ min: 1, max: 2 ** 32 - 1 })));
const seed = fc.oneof(
  { withCrossShrink: true },
  { arbitrary: fc.constant(0), weight: 1 },
  { arbitrary: anySeed, weight: 99 },
);
const step: fc.Arbitrary<Step> = fc.record({ move: anySeed, seed });

function recipe(call: string, options: ArbitraryPlanOptions): fc.Arbitrary<Recipe> {
  checkOptions(call, options, ["maxMoves", "maxGpus"]);
  const { maxMoves = 40, maxGpus = 1 } = options;
  requireWhole("maxMoves", maxMoves);
  requireWhole("maxGpus", maxGpus, 1);
  return fc.record({ mixSeed: seed, steps: fc.array(step, { maxLength: maxMoves, size: "max" }) });
}

/** Generates valid plans, using every op that `maxGpus` allows. They have no finding and no leak, even when shrunk. */
export function arbitraryPlan(options: ArbitraryPlanOptions = {}): fc.Arbitrary<Op[]> {
  return recipe("arbitraryPlan", options).map((each) => buildValid(each, { gpus: options.maxGpus }));
}

/**
 * Generates plans with exactly one finding: of `kind`, or by default of any kind that needs no `header`. A `leak` shows
 * only in a run with `leaks`.
 */
export function arbitraryFaultyPlan(kind?: FindingKind, options: ArbitraryPlanOptions = {}): fc.Arbitrary<FaultyPlan> {
  if (kind !== undefined && !FINDING_KINDS.includes(kind)) {
    throw new InputError(`${describeValue(kind)} is no kind of finding. The kinds are ${FINDING_KINDS.join(", ")}.`);
  }
  const kinds = fc.constantFrom(...(kind === undefined ? KINDS_ON_THE_DEFAULT_DEVICE : [kind]));
  return fc
    .tuple(recipe("arbitraryFaultyPlan", options), kinds, step)
    .map((parts) => buildFaulty(...parts, { gpus: options.maxGpus }));
}

const dtype = fc.constantFrom(...(Object.keys(DTYPES) as Dtype[]));
/** Three sides of 2^15 make a tensor far past 4 GiB, and 12 such still fit in a safe integer. */
const side = fc.oneof(fc.nat(9), fc.constantFrom(1, 255, 256, 257, 4096, 2 ** 15), fc.nat(2 ** 15));
const upTo = (max: number): fc.Arbitrary<number> => fc.integer({ min: 1, max });

const looseTensors: fc.Arbitrary<TensorSpec[]> = fc
  .array(fc.record({ shape: fc.array(side, { maxLength: 3 }), dtype }, { requiredKeys: ["shape"] }), { maxLength: 12 })
  .map((tensors) => tensors.map((tensor, index) => ({ name: `tensor${index}`, ...tensor })));
const backbone = fc
  .record({
    dModel: upTo(3000),
    layers: fc.nat(3),
    inputDim: upTo(999),
    expand: upTo(3),
    dState: upTo(64),
    dConv: upTo(5),
  })
  .map(mambaTensors);

/** Layouts of mixed dtypes, with scalars, empty tensors, odd sizes and sizes past 4 GiB; some are Mamba backbones. */
export function arbitraryLayout(): fc.Arbitrary<Layout> {
  const tensors = fc.oneof({ arbitrary: looseTensors, weight: 4 }, { arbitrary: backbone, weight: 1 });
  return fc
    .tuple(tensors, fc.record({ align: fc.nat(12).map((power) => 2 ** power), dtype }))
    .map(([specs, options]) => layoutTensors(specs, options));
}
