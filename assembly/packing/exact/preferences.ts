import { roughLog2 } from "../arithmetic";
import { Dice } from "../dice";
import { NONE, Problem } from "../problem";
import { Column, Region } from "../region";
import { Conflict } from "./conflict";

/** The share of blame (a count of dead ends that a section or buffer was part of) that is kept at a restart. */
const MEMORY: f64 = 0.9;
const NOWHERE: i64 = -1;

/** What the search tries first. It learns from dead ends, but never rules out a layout. */
@unmanaged
export class Preferences {
  problem: Problem;
  dice: Dice;
  lastDeadEnd: i32;
  followsBlame: bool;
  sectionBlame: Column<f64>;
  /** Settles ties between sections. */
  sectionLuck: Column<f64>;
  bufferBlame: Column<f64>;
  /** A logarithm. Higher goes first. */
  urgency: Column<f64>;
  /** The floor that each buffer last stood on. Preferring it again keeps the parts of a layout that gave no trouble. */
  lastFloor: Column<i64>;

  static create(region: Region, problem: Problem, seed: u64): Preferences {
    const preferences = region.record<Preferences>();
    preferences.problem = problem;
    preferences.dice = region.record<Dice>();
    preferences.dice.state = seed;
    preferences.sectionBlame = region.column<f64>(problem.sections);
    preferences.sectionLuck = region.column<f64>(problem.sections);
    preferences.bufferBlame = region.column<f64>(problem.count);
    preferences.urgency = region.column<f64>(problem.count);
    preferences.lastFloor = region.column<i64>(problem.count);
    preferences.lastFloor.fill(NOWHERE, 0, problem.count);
    return preferences;
  }

  @inline sectionWeight(section: i32): f64 {
    return this.sectionLuck[section] * (this.followsBlame ? 1 + this.sectionBlame[section] : 1);
  }

  @inline blameBuffer(buffer: i32): void {
    this.bufferBlame[buffer] += 1;
  }

  @inline forgetFloor(buffer: i32): void {
    this.lastFloor[buffer] = NOWHERE;
  }

  blameSections(conflict: Conflict): void {
    const first = conflict.section == NONE ? conflict.first : conflict.section;
    const end = conflict.section == NONE ? conflict.end : conflict.section + 1;
    const share = 1.0 / <f64>(end - first);
    for (let section = first; section < end; section++) this.sectionBlame[section] += share;
    this.lastDeadEnd = (first + end) / 2;
  }

  /** Makes up a new order for these sections and their buffers. No one order suits all problems. */
  shuffle(first: i32, end: i32, fromBuffer: i32, toBuffer: i32): void {
    const problem = this.problem;
    const dice = this.dice;
    this.followsBlame = dice.roll() < 0.5;
    for (let section = first; section < end; section++) {
      this.sectionBlame[section] *= MEMORY;
      this.sectionLuck[section] = 1 + 0.1 * dice.roll();
    }
    // Most often by something like area, and at times by length above all.
    const byLength = dice.roll() < 0.25;
    const sizeWeight = byLength ? 0.5 * dice.roll() : 1;
    const lengthWeight = byLength ? 1 : 0.2 + dice.roll();
    // A few runs are close to random, for the problems on which every sensible order makes the same early mistake.
    const noise = dice.roll() < 0.2 ? 8.0 : 0.3;
    for (let buffer = fromBuffer; buffer < toBuffer; buffer++) {
      this.urgency[buffer] =
        sizeWeight * roughLog2(<f64>problem.size[buffer]) +
        lengthWeight * roughLog2(problem.end[buffer] - problem.first[buffer]) +
        roughLog2(1 + this.bufferBlame[buffer]) +
        noise * dice.roll();
      this.bufferBlame[buffer] *= MEMORY;
    }
  }

  /** Forgets the old floors of the buffers around the last dead end. The reach is random, on a logarithmic scale. */
  loosen(sections: i32, fromBuffer: i32, toBuffer: i32): void {
    const doublings = <i32>(this.dice.roll() * <f64>(32 - clz(sections)));
    const reach = <i32>(<f64>(8 << doublings) * (1 + this.dice.roll()));
    for (let buffer = fromBuffer; buffer < toBuffer; buffer++) {
      const isNear =
        this.problem.first[buffer] >= this.lastDeadEnd - reach && this.problem.end[buffer] <= this.lastDeadEnd + reach;
      if (isNear) this.forgetFloor(buffer);
    }
  }
}
