import { count } from "../../../core/support/index.js";
import type { Traits } from "../adapter.js";
import type { Contract } from "../options.js";
import type { Outcome } from "../runner.js";
import type { Run, Schedule } from "../search/schedule.js";
import type { AllocatorCheck, AllocatorSummary, AllocatorWorkload } from "../types.js";

/** The fewest requests with ample room from which a high rate of refusals is worth a warning. */
const FEWEST_TELLING_REQUESTS = 20;

function checksOf(contract: Contract, traits: Traits): AllocatorCheck[] {
  const applies = {
    overlap: true,
    bounds: true,
    alignment: contract.align > 1 || traits.align,
    conservation: traits.statistics,
    recovery: contract.recovery,
    "atomic-batch": traits.batches,
    policy: contract.policy !== undefined,
    race: traits.streams && contract.streams > 1,
    "driver-call": traits.caches,
  };
  return (Object.keys(applies) as (keyof typeof applies)[]).filter((check) => applies[check]);
}

/** Adds up the runs that passed. */
export class Tally {
  readonly counts = { runs: 0, ops: 0, granted: 0, refused: 0 };
  private readonly depth = { ops: 0, liveBlocks: 0, batch: 0 };
  private readonly roomy = { requests: 0, refusals: 0 };
  private readonly runsOf: Partial<Record<AllocatorWorkload, number>> = {};

  constructor(
    private readonly seed: number,
    private readonly contract: Contract,
  ) {}

  add({ workload, isDeep }: Run, { ops, tally }: Outcome): void {
    const { counts, depth } = this;
    this.runsOf[workload] = (this.runsOf[workload] ?? 0) + 1;
    counts.runs++;
    counts.ops += ops.length;
    for (const op of ops) {
      if (op.op === "allocate") counts[op.offset === null ? "refused" : "granted"]++;
      if (op.op === "reserve") counts[op.offsets === null ? "refused" : "granted"]++;
    }
    depth.ops = Math.max(depth.ops, ops.length);
    depth.liveBlocks = Math.max(depth.liveBlocks, tally!.mostLiveBlocks);
    depth.batch = Math.max(depth.batch, tally!.longestBatch);
    // A deep run adapts its sizes to what is granted, so counting it would hide the refusals of other runs.
    if (isDeep) return;
    this.roomy.requests += tally!.roomyRequests;
    this.roomy.refusals += tally!.roomyRefusals;
  }

  summary(traits: Traits, cutShortBy: Schedule["cutShortBy"]): AllocatorSummary {
    const { granted, refused } = this.counts;
    return {
      seed: this.seed,
      ...this.counts,
      grantedShare: granted / Math.max(granted + refused, 1),
      depth: { ...this.depth },
      warnings: [...this.warnings(traits, cutShortBy)],
      checks: checksOf(this.contract, traits),
      workloads: { ...this.runsOf },
    };
  }

  private *warnings({ unused }: Traits, cutShortBy: Schedule["cutShortBy"]): Generator<string> {
    const { spell } = this.contract;
    const { requests, refusals } = this.roomy;
    if (requests >= FEWEST_TELLING_REQUESTS && refusals > requests / 2) {
      const share = `${Math.floor((100 * refusals) / requests)}% of ${count(requests, "request")}`;
      yield (
        `It refused ${share} for which the heap had ample room, so little was checked. ` +
        `If it takes only some sizes, set ${spell("minBytes")} and ${spell("maxBytes")}.`
      );
    }
    if (cutShortBy === "check") yield `A deep run was cut short, or never began: ${spell("timeMs")} ran out.`;
    if (cutShortBy === "run") {
      yield `The deepest run was slow, and was cut short. With ${spell("maxOps")} set, it takes the time that it needs.`;
    }
    for (const method of unused)
      yield `Its ${method} was never called, since it does not name the feature that it is for.`;
  }
}
