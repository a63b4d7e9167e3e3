// Once V8 has seen a `Proxy` for a dozen rounds of a loop, that loop stays about 20 times slower, on real arrays too.
// So a twin that starts a sweep (a walk over a whole array) is stopped at once and rerun on a real array, and later
// launches of its kernel get real arrays from the start.

/** The largest array that is made real on a guess. A wrong guess then slows one launch by a second at most. */
export const MOST_SWEPT_BYTES = 256 * 2 ** 20;

const STEPS_OF_A_SWEEP = 3;
const LONGEST_STEP = 16;

/** What the earlier launches of a kernel have shown. It decides only which arrays its twin tries first. */
export interface Habit {
  /** Whether the kernel's latest run on large real arrays wrote much of them. Undefined before any such run. */
  sweeps: boolean | undefined;
}

/** Watches the first accesses to one array, to detect the start of a sweep. */
export class SweepWatch {
  /** How many short forward steps the twin has taken from element 0, or -1 once it has done anything else. */
  steps = 0;
  private latest = -1;

  /** `knowsLength` says whether the twin has asked for the length, or has it as an argument. */
  constructor(public knowsLength: boolean) {}

  isSweepAfter(index: number): boolean {
    if (this.steps < 0 || index === this.latest) return false;
    const isStep = this.steps === 0 ? index === 0 : index > this.latest && index <= this.latest + LONGEST_STEP;
    this.steps = isStep ? this.steps + 1 : -1;
    this.latest = index;
    return this.steps === STEPS_OF_A_SWEEP && this.knowsLength;
  }
}
