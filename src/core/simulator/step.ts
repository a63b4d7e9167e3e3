import type { Op } from "../plan/op-table.js";

/** An op and its line in the plan. */
export interface Step {
  readonly op: Op;
  readonly line: number;
  /** The `launch` that runs it, if it is part of a graph. */
  readonly launch?: Step;
  /** The text for a finding to show when the original op was not kept, and `op` is only a stand-in. */
  readonly text?: string;
}

export const launchedBy = ({ op, line }: Step, launch: Step): Step => ({ op, line, launch });
