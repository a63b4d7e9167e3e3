import { Best } from "./best";
import { Search } from "./exact/search";
import { offerFirstLayouts } from "./greedy/first-layouts";
import { Passes } from "./greedy/passes";
import { Inputs } from "./inputs";
import { Problem } from "./problem";
import { Region } from "./region";
import { Targets } from "./targets";

export enum Status {
  SEARCHING,
  FITS,
  OPTIMAL,
  CANNOT_FIT,
}

/** Past this, the exact search would seldom place every buffer even once, and it would need much memory. */
const MAX_EXACT_BUFFERS = 120_000;
/** Work goes in turns of a fixed length, so how the caller slices it changes nothing. */
const TURN: i64 = 50_000;
/** Up to this many buffers, a greedy pass is so quick that the first answer includes it. */
const MAX_QUICK_BUFFERS = 5_000;
/** A step of a greedy pass takes about as long as this many of the exact search. */
const GREEDY_STEP: i64 = 4;
const PASSES_BEFORE_SEARCH = 2;
/** An upper bound, per buffer, on what everything but the two exact searches takes from the region. */
const BYTES_PER_BUFFER = 200;
const FIXED_BYTES = 4096;

/** One problem, and the sharing of work among the ways to solve it. */
@unmanaged
export class Packer {
  region: Region;
  inputs: Inputs;
  /** Negative if there is none. */
  capacityBytes: i64;
  isExact: bool;
  problem: Problem;
  best: Best;
  targets: Targets;
  passes: Passes;
  greedyWork: i64;
  steadyWork: i64;
  probeWork: i64;

  static create(count: i32, capacityBytes: i64): u32 {
    const searchBytes = count <= MAX_EXACT_BUFFERS ? Search.bytesFor(count) : 0;
    const region = changetype<Region>(Region.take(FIXED_BYTES + BYTES_PER_BUFFER * count + 2 * searchBytes));
    if (!changetype<u32>(region)) return 0;
    const packer = region.record<Packer>();
    packer.region = region;
    packer.capacityBytes = capacityBytes;
    packer.isExact = searchBytes > 0;
    packer.inputs = Inputs.create(region, count);
    return changetype<u32>(packer);
  }

  run(steps: i64): Status {
    if (!changetype<u32>(this.best)) this.begin();
    while (steps > 0 && this.status == Status.SEARCHING) steps -= this.takeTurn();
    return this.status;
  }

  private get status(): Status {
    const peakBytes = this.best.peakBytes;
    const boundBytes = this.targets.boundBytes;
    if (this.capacityBytes >= 0 && this.capacityBytes < boundBytes) return Status.CANNOT_FIT;
    if (peakBytes <= boundBytes) return Status.OPTIMAL;
    return peakBytes <= this.capacityBytes ? Status.FITS : Status.SEARCHING;
  }

  private begin(): void {
    const problem = (this.problem = Problem.create(this.region, this.inputs));
    this.best = Best.create(this.region, problem, this.inputs.count);
    this.targets = Targets.create(this.region, problem, this.best, this.capacityBytes);
    offerFirstLayouts(this.region, problem, this.best);
    if (problem.count > 0 && problem.count <= MAX_QUICK_BUFFERS) this.advanceGreedy(i64.MAX_VALUE);
  }

  /** Gives the work done. */
  private takeTurn(): i64 {
    const passesFinished = changetype<u32>(this.passes) ? this.passes.finished : 0;
    // The larger the problem, the less the exact search can do, and the more of the work goes to greedy passes.
    const greedyShare = ((this.steadyWork + this.probeWork) / 20_000) * (this.problem.count + 500);
    const isGreedy = passesFinished < PASSES_BEFORE_SEARCH || this.greedyWork < greedyShare;
    if (isGreedy || !this.isExact) return this.advanceGreedy(TURN / GREEDY_STEP);
    const isSteady = this.steadyWork <= this.probeWork;
    const done = isSteady ? this.targets.advanceSteady(TURN) : this.targets.advanceProbe(TURN);
    if (isSteady) this.steadyWork += done;
    else this.probeWork += done;
    return done;
  }

  private advanceGreedy(work: i64): i64 {
    if (!changetype<u32>(this.passes)) this.passes = Passes.create(this.region, this.problem, this.best);
    const done = GREEDY_STEP * (this.passes.advance(work) + 1);
    this.greedyWork += done;
    return done;
  }
}
