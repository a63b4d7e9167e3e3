// Long runs. Their steps are made as they go, since a list made beforehand could not steer to a number of live blocks.
import type { Choices } from "../../plans/choices.js";
import type { Capacities, Contract } from "../options.js";
import type { RunSoFar, Script, Step } from "../steps.js";

export interface Depth {
  readonly ops: number;
  readonly liveBlocks: number;
  readonly batch: number;
}

/** Says whether the run has used this share of its time. */
export type IsLate = (share: number) => boolean;

/** After so many refusals in a row, the heap is taken to be full. */
const PATIENCE = 40;
const FEW_BLOCKS = 48;
/** Late in a run, one step in so many asks for all that is left. */
const SQUEEZE_ODDS = 500;

/** Requests whose sizes shrink while they are refused, so that a run gets deep whatever sizes the allocator takes. */
class Traffic {
  refusalsInRow = 0;
  private ceilingBytes: number;

  constructor(
    private readonly run: RunSoFar,
    private readonly choices: Choices,
    private readonly largestBytes: number,
  ) {
    this.ceilingBytes = largestBytes;
  }

  *request(length: number): Generator<Step> {
    const size = (): number => Math.ceil(this.ceilingBytes ** (this.choices.between(1, 1024) / 1024));
    yield length === 1 ? { op: "allocate", bytes: size() } : { op: "reserve", bytes: this.choices.list(length, size) };
    const { wasGranted } = this.run;
    this.refusalsInRow = wasGranted ? 0 : this.refusalsInRow + 1;
    this.ceilingBytes = Math.min(this.largestBytes, Math.max(1, this.ceilingBytes * (wasGranted ? 1.05 : 0.5)));
  }

  /** One request in `odds` is a batch, and half of the batches are as long as allowed. */
  someRequest({ liveBlocks, batch }: Depth, odds: number): Generator<Step> {
    const { choices, run } = this;
    const longest = Math.max(1, Math.min(batch, liveBlocks - run.liveBlocks));
    return this.request(!choices.oneIn(odds) ? 1 : choices.oneIn(2) ? longest : choices.between(1, longest));
  }

  /** Now and then asks for a huge block, to force the merging, stealing and growing that small requests avoid. */
  *squeeze(): Generator<Step> {
    if (!this.choices.oneIn(SQUEEZE_ODDS)) return;
    yield {
      op: "allocate",
      id: "large",
      bytes: { of: "largest-hole", share: this.choices.pick([1, 0.5]), plusBytes: 0 },
    };
    yield { op: "free", id: "large" };
  }

  /** A request, or a free of the newest, the oldest or any block, so that about `usual` blocks stay live. */
  *churn(depth: Depth, usual: number, batchOdds: number): Generator<Step> {
    const { choices, run } = this;
    const isFull = run.liveBlocks >= depth.liveBlocks || (this.refusalsInRow > 0 && choices.oneIn(2));
    const asks = run.liveBlocks === 0 || (!isFull && choices.below(4) < (run.liveBlocks < usual ? 3 : 1));
    if (asks) yield* this.someRequest(depth, batchOdds);
    else
      yield { op: "free", pick: choices.pick([-1, 0, choices.below(run.liveBlocks), choices.below(run.liveBlocks)]) };
  }
}

/** First builds up many blocks and holes. Then keeps a few for a long time, so that counters wrap and leaks add up. */
function* deepSteps(run: RunSoFar, traffic: Traffic, depth: Depth, isLate: IsLate): Generator<Step> {
  let timeShare = 0.5;
  const goesOn = (untilOps: number): boolean => run.ops.length < untilOps && !isLate(timeShare);

  while (run.liveBlocks < depth.liveBlocks && traffic.refusalsInRow < PATIENCE && goesOn(depth.ops)) {
    yield* traffic.someRequest(depth, 40);
  }
  const most = run.liveBlocks;
  for (let pick = 0; pick < most / 2 && goesOn(depth.ops); pick++) yield { op: "free", pick };
  const crowdedUntil = Math.min(run.ops.length + 2 * most, depth.ops);
  while (goesOn(crowdedUntil)) yield* traffic.churn(depth, most, 200);

  timeShare = 1;
  while (run.liveBlocks > FEW_BLOCKS && goesOn(depth.ops)) yield { op: "free", pick: -1 };
  while (goesOn(depth.ops)) {
    yield* traffic.churn(depth, FEW_BLOCKS / 2, 400);
    yield* traffic.squeeze();
  }
}

/** A script for a run of this depth. Its heap holds the blocks with ease or, if `isTight`, may be too small. */
export function deepScript(
  depth: Depth,
  { align, minBytes, maxBytes }: Contract,
  capacities: Capacities,
  { choices, isTight, isLate }: { choices: Choices; isTight: boolean; isLate: IsLate },
): Script {
  const unit = Math.max(align, minBytes, 16);
  const wantedBytes = Math.min(maxBytes, unit * 2 ** choices.between(isTight ? 0 : 6, 12));
  const capacity = isTight ? capacities.atMost(depth.liveBlocks * Math.max(wantedBytes / 4, unit)) : capacities.max;
  const largestBytes = isTight ? wantedBytes : Math.min(wantedBytes, Math.ceil(capacity / depth.liveBlocks / 2));
  return { capacity, steps: (run) => deepSteps(run, new Traffic(run, choices, largestBytes), depth, isLate) };
}
