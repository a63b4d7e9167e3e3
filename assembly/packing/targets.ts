import { alignDown, alignUp } from "./arithmetic";
import { Best } from "./best";
import { paddedBound, peakGrain } from "./bounds";
import { Phase, Search } from "./exact/search";
import { Problem } from "./problem";
import { Region } from "./region";

/** After this many probes have run out of work, a new round starts with twice the work per probe. */
const MISSES_PER_ROUND = 3;

/**
 * Chooses the targets of two exact searches. The steady search stays on the goal: the capacity, or else the lowest peak
 * that is still possible. The probe works in rounds. It tries that lowest peak, which can be easier than a looser one
 * because dead ends show sooner, and then bisects between its last miss and the best layout.
 */
@unmanaged
export class Targets {
  region: Region;
  problem: Problem;
  best: Best;
  /** Negative if there is none. */
  capacityBytes: i64;
  /** A proven lower bound on the peak. */
  boundBytes: i64;
  grain: i64;
  steady: Search;
  probe: Search;
  workPerProbe: i64;
  probeWorkLeft: i64;
  misses: i32;
  missedBytes: i64;

  static create(region: Region, problem: Problem, best: Best, capacityBytes: i64): Targets {
    const targets = region.record<Targets>();
    targets.region = region;
    targets.problem = problem;
    targets.best = best;
    targets.capacityBytes = capacityBytes;
    targets.boundBytes = paddedBound(problem);
    targets.grain = peakGrain(problem);
    // About what it takes to place each buffer once.
    targets.workPerProbe = 2 * <i64>problem.count * problem.count + 100_000;
    targets.misses = MISSES_PER_ROUND;
    return targets;
  }

  /** Does about `work` steps of the steady search. Returns the steps done. */
  advanceSteady(work: i64): i64 {
    const isNew = !changetype<u32>(this.steady);
    if (isNew) this.steady = Search.create(this.region, this.problem, 1);
    const goalBytes = this.capacityBytes < 0 ? this.boundBytes : this.capacityBytes;
    if (isNew || this.steady.partial.targetBytes != goalBytes) this.steady.aimAt(goalBytes);
    return this.advance(this.steady, work);
  }

  advanceProbe(work: i64): i64 {
    if (!changetype<u32>(this.probe)) this.probe = Search.create(this.region, this.problem, 2);
    const probe = this.probe;
    if (this.probeWorkLeft <= 0 || probe.partial.targetBytes >= this.best.peakBytes) this.aimProbe();
    const done = this.advance(probe, work);
    this.probeWorkLeft -= done;
    if (probe.phase >= Phase.SOLVED) this.probeWorkLeft = 0;
    else if (this.probeWorkLeft <= 0) {
      this.misses++;
      this.missedBytes = probe.partial.targetBytes;
    }
    return done;
  }

  private aimProbe(): void {
    const unit = this.problem.unit;
    const highest = this.best.peakBytes - this.grain;
    if (this.misses >= MISSES_PER_ROUND || this.missedBytes >= highest) {
      this.workPerProbe += min<i64>(this.workPerProbe, (<i64>1) << 40);
      this.misses = 0;
      this.missedBytes = 0;
      const tightest = alignUp(this.boundBytes, unit);
      if (tightest <= highest && tightest != this.steady.partial.targetBytes) {
        this.probeWorkLeft = MISSES_PER_ROUND * this.workPerProbe;
        this.probe.aimAt(tightest);
        return;
      }
    }
    const lowest = max(this.boundBytes, this.missedBytes + this.grain);
    const middle = (lowest + highest) / 2;
    // A whole number of units is easier to meet: it does not matter which buffer is on top.
    this.probe.aimAt(alignDown(middle, alignDown(middle, unit) >= lowest ? unit : this.grain));
    this.probeWorkLeft = this.workPerProbe;
  }

  private advance(search: Search, work: i64): i64 {
    const done = search.advance(work);
    if (search.phase == Phase.SOLVED) this.best.offer(search.partial.offsets);
    if (search.phase == Phase.EXHAUSTED) {
      this.boundBytes = max(this.boundBytes, alignUp(search.partial.targetBytes + 1, this.grain));
    }
    return done;
  }
}
