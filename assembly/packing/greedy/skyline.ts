import { alignUp } from "../arithmetic";
import { NONE, Problem, WALL } from "../problem";
import { Column, Region } from "../region";
import { Waiting } from "./waiting";

/**
 * A greedy pass, from the bottom up. The tops of the placed buffers form a skyline of level stretches. A valley takes
 * the most urgent buffer that lies within it, and if there is none, it is filled in up to its lower neighbour.
 *
 *   ▔▔▔▔▏          ▕▔▔▔▔      A stretch is named by its first section. Those to the left of `at` step down towards
 *       ▔▔▔▏    ▕▔▔           it, so the next valley is never far.
 *          ▔▔▔▔▔
 *          at
 */
@unmanaged
export class Skyline {
  problem: Problem;
  waiting: Waiting;
  offsets: Column<i64>;
  at: i32;
  height: Column<i64>;
  next: Column<i32>;
  previous: Column<i32>;

  static create(region: Region, problem: Problem): Skyline {
    const skyline = region.record<Skyline>();
    skyline.problem = problem;
    skyline.waiting = Waiting.create(region, problem);
    skyline.offsets = region.column<i64>(problem.count);
    skyline.height = region.column<i64>(problem.sections + 1);
    skyline.next = region.column<i32>(problem.sections + 1);
    skyline.previous = region.column<i32>(problem.sections + 1);
    return skyline;
  }

  begin(): void {
    this.waiting.refill();
    this.at = 0;
    this.height[0] = 0;
    this.height[this.problem.sections] = WALL;
    this.link(0, this.problem.sections);
  }

  /** Continues until `waiting` is empty or has done `work` steps. */
  advance(work: i64): void {
    const waiting = this.waiting;
    while (!waiting.isEmpty && waiting.work < work) {
      const at = this.at;
      const next = this.next[at];
      const height = this.height[at];
      const leftHeight = at ? this.height[this.previous[at]] : WALL;
      const rightHeight = this.height[next];
      if (leftHeight <= height) this.at = this.previous[at];
      else if (rightHeight < height) this.at = next;
      else if (rightHeight == height) this.link(at, this.next[next]);
      else {
        const buffer = waiting.mostUrgentWithin(at, next);
        if (buffer == NONE) this.height[at] = min(leftHeight, rightHeight);
        else this.place(buffer);
      }
    }
  }

  private place(buffer: i32): void {
    const problem = this.problem;
    const first = problem.first[buffer];
    const end = problem.end[buffer];
    const next = this.next[this.at];
    const floor = this.height[this.at];
    if (first > this.at) this.link(this.at, first);
    this.link(first, end);
    if (end < next) {
      this.link(end, next);
      this.height[end] = floor;
    }
    this.offsets[buffer] = alignUp(floor, problem.align[buffer]);
    this.height[first] = this.offsets[buffer] + problem.size[buffer];
    this.waiting.remove(buffer);
  }

  @inline private link(left: i32, right: i32): void {
    this.next[left] = right;
    this.previous[right] = left;
  }
}
