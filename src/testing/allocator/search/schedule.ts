import * as fc from "fast-check";
import { InputError, requireChoice } from "../../../core/support/index.js";
import { seededChoices } from "../../plans/choices.js";
import type { Traits } from "../adapter.js";
import { type Capacities, type Contract, DEFAULT_RUNS, limitOption, wholeOption } from "../options.js";
import type { Script } from "../steps.js";
import { type AllocatorOptions, type AllocatorWorkload, WORKLOADS } from "../types.js";
import { deepScript, type Depth, type IsLate } from "./deep.js";
import { withFeatures } from "./features.js";
import { lifetimesOf } from "./trace.js";
import { FOUR_GIB, scriptArbitrary } from "./workloads.js";

/** Enough for 65,536 requests and their frees, at which a counter of 16 bits wraps. */
const DEEPEST: Depth = { ops: 150_000, liveBlocks: 10_000, batch: 64 };
const DEEP: Depth = { ops: 2000, liveBlocks: 300, batch: 64 };
/** Every op of a run is kept, to be shrunk. */
const MOST_OPS = 2_000_000;
/** One `swarm` run in so many is deep. The last one of each `DEFAULT_RUNS` runs is the deepest. */
const DEEP_PERIOD = 10;
/** If the user asked for a depth, the deepest run comes after this many `swarm` runs, or last if there are fewer. */
const EARLY_TURN = 20;
/** If no depth was asked for, the deepest run gets what earlier runs have left of `all` ms, but at least `least`. */
const DEEPEST_MS = { all: 26_000, least: 8000 };
/**
 * A pool's slots are all counted in each workload's first run, and then once in this many runs. The period is prime, so
 * that each workload gets its turn.
 */
const POOL_FILL_PERIOD = 61;

export interface Run {
  readonly workload: AllocatorWorkload;
  readonly script: Script;
  readonly isDeep: boolean;
  readonly fillsPools: boolean;
}

function workloadsOf({ workloads }: AllocatorOptions, capacities: Capacities): AllocatorWorkload[] {
  const possible = WORKLOADS.filter((name) => name !== "past-4-gib" || capacities.max > FOUR_GIB);
  if (workloads === undefined) return possible;
  const chosen = [workloads].flat();
  for (const name of chosen) requireChoice("A workload", name, WORKLOADS);
  if (chosen.length === 0) throw new InputError("workloads is an empty list.");
  if (chosen.every((name) => possible.includes(name))) return chosen;
  throw new InputError("The past-4-gib workload needs a capacity of more than 4 GiB.");
}

/** Which runs are made, and what each one does. A run depends only on the seed and its index, not on its shard. */
export class Schedule {
  readonly seed: number;
  readonly maxOps: number;
  readonly deadline: number;
  private readonly isDepthAsked: boolean;
  /** Which time limit kept a run from reaching its depth: that of the whole check, or that of the run. */
  cutShortBy: "check" | "run" | undefined;
  private readonly indices: { first: number; end: number; stride: number };
  private readonly workloads: AllocatorWorkload[];
  private readonly trace;
  private readonly turnsInRound: number;
  private readonly deepestTurn: number;
  private roundStartedAt = performance.now();
  private arbitraries: fc.Arbitrary<Script>[] = [];

  constructor(
    options: AllocatorOptions,
    private readonly contract: Contract,
    public capacities: Capacities,
  ) {
    const { MAX_SAFE_INTEGER } = Number;
    const { spell } = contract;
    const seed = options.seed ?? fc.readConfigureGlobal().seed ?? Math.floor(Math.random() * 2 ** 31);
    const runs = options.runs ?? (options.timeMs === undefined ? DEFAULT_RUNS : MAX_SAFE_INTEGER);
    const stride = wholeOption("shard.count", options.shard?.count ?? 1, 1);
    const first = wholeOption("shard.index", options.shard?.index ?? 0, 0, stride - 1);
    this.indices = { first, stride, end: wholeOption(spell("runs"), runs, 1, MAX_SAFE_INTEGER) };
    this.seed = wholeOption(spell("seed"), seed, -MAX_SAFE_INTEGER, MAX_SAFE_INTEGER);
    this.maxOps = limitOption(spell("maxOps"), options.maxOps, MOST_OPS);
    this.deadline = performance.now() + wholeOption(spell("timeMs"), options.timeMs ?? 2 ** 50, 0);
    this.workloads = workloadsOf(options, capacities);
    this.trace = lifetimesOf(options.trace);
    this.isDepthAsked = Math.min(this.maxOps, contract.maxLiveBlocks, contract.maxBatch) < Infinity;
    this.turnsInRound = Math.floor(DEFAULT_RUNS / this.workloads.length);
    const lastTurn = Math.floor((this.indices.end - 1 - this.workloads.indexOf("swarm")) / this.workloads.length);
    this.deepestTurn = this.isDepthAsked ? Math.min(EARLY_TURN, lastTurn) : this.turnsInRound - 1;
    this.setCapacities(capacities);
  }

  get firstIndex(): number {
    return this.indices.first;
  }

  *[Symbol.iterator](): Generator<number> {
    const { first, end, stride } = this.indices;
    let index = first;
    for (; index < end && (index === first || performance.now() < this.deadline); index += stride) yield index;
    const isBeforeDeepest = index < end && index <= this.deepestTurn * this.workloads.length;
    if (this.isDepthAsked && isBeforeDeepest) this.cutShortBy = "check";
  }

  setCapacities(capacities: Capacities): void {
    this.capacities = capacities;
    this.arbitraries = this.workloads.map((name) => scriptArbitrary(name, this.contract, capacities, this.trace));
  }

  runAt(index: number, traits: Traits | undefined): Run {
    const { seed, workloads, contract } = this;
    const place = index % workloads.length;
    const turn = Math.floor(index / workloads.length);
    const choices = seededChoices(seed, index);
    const isSwarm = workloads[place] === "swarm";
    const isDeepest = isSwarm && turn % this.turnsInRound === this.deepestTurn;
    const isDeep = isDeepest || (isSwarm && turn % DEEP_PERIOD === DEEP_PERIOD - 1);
    const depth = isDeep ? this.depthOf(isDeepest) : undefined;
    const isLate = this.clockFor(isDeepest && !this.isDepthAsked);
    const runSeed = (seed ^ Math.floor(seed / 2 ** 32)) + Math.imul(index, 0x9e3779b1);
    const script = depth
      ? deepScript(depth, contract, this.capacities, { choices, isTight: !isDeepest, isLate })
      : fc.sample(this.arbitraries[place], { seed: runSeed, numRuns: 1, unbiased: true, examples: [], path: "" })[0];
    return {
      workload: workloads[place],
      script: traits ? withFeatures(script, traits, contract, choices, depth?.ops ?? 0) : script,
      isDeep,
      fillsPools: turn === 0 || index % POOL_FILL_PERIOD === 0 || isDeepest,
    };
  }

  private depthOf(isDeepest: boolean): Depth {
    const { maxLiveBlocks, maxBatch } = this.contract;
    const asked = (limit: number, usual: number): number => (limit < Infinity ? limit : usual);
    const batch = asked(maxBatch, DEEPEST.batch);
    if (!isDeepest) return { ops: DEEP.ops, liveBlocks: Math.min(maxLiveBlocks, DEEP.liveBlocks), batch };
    const liveBlocks = asked(maxLiveBlocks, Math.max(DEEPEST.liveBlocks, batch));
    return { ops: asked(this.maxOps, Math.max(DEEPEST.ops, 4 * liveBlocks)), liveBlocks, batch };
  }

  private clockFor(isRationed: boolean): IsLate {
    const startedAt = performance.now();
    const rationMs = isRationed
      ? Math.max(DEEPEST_MS.least, this.roundStartedAt + DEEPEST_MS.all - startedAt)
      : Infinity;
    return (share) => {
      const now = performance.now();
      if (isRationed) this.roundStartedAt = now;
      if (now > this.deadline) this.cutShortBy = "check";
      else if (now > startedAt + share * rationMs) this.cutShortBy = "run";
      else return false;
      return true;
    };
  }
}
