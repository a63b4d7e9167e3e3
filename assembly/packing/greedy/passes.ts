import { roughLog2 } from "../arithmetic";
import { Best } from "../best";
import { Dice } from "../dice";
import { Problem } from "../problem";
import { Region } from "../region";
import { Skyline } from "./skyline";

/** Greedy passes without end, each with its own weight for a buffer's size against its length. */
@unmanaged
export class Passes {
  problem: Problem;
  best: Best;
  skyline: Skyline;
  dice: Dice;
  finished: i32;
  isUnderWay: bool;

  static create(region: Region, problem: Problem, best: Best): Passes {
    const passes = region.record<Passes>();
    passes.problem = problem;
    passes.best = best;
    passes.skyline = Skyline.create(region, problem);
    passes.dice = region.record<Dice>();
    return passes;
  }

  /** Does about `work` steps, or fewer if a pass ends. Returns the steps done. */
  advance(work: i64): i64 {
    const waiting = this.skyline.waiting;
    waiting.work = 0;
    if (!this.isUnderWay) this.begin();
    this.skyline.advance(work);
    if (waiting.isEmpty) this.finish();
    return waiting.work;
  }

  private begin(): void {
    const problem = this.problem;
    // The first pass takes the longest lifetime first, with size only to settle ties. The second goes by area.
    const sizeWeight = this.finished == 0 ? 1e-9 : this.finished == 1 ? 1 : 2 * this.dice.roll() * this.dice.roll();
    for (let buffer = 0; buffer < problem.count; buffer++) {
      const length = roughLog2(problem.end[buffer] - problem.first[buffer]);
      this.skyline.waiting.urgency[buffer] = length + sizeWeight * roughLog2(<f64>problem.size[buffer]);
    }
    this.skyline.begin();
    this.isUnderWay = true;
  }

  private finish(): void {
    this.best.offer(this.skyline.offsets);
    this.finished++;
    this.isUnderWay = false;
  }
}
