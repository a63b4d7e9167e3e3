import type { OpName } from "../../core/plan/op-table.js";
import type { FindingKind } from "../../core/simulator/index.js";

/** How a plan failed. Shrinking keeps `kind`, and lets the rest change. */
export interface Mismatch {
  readonly kind: string;
  readonly line?: number;
  readonly message: string;
}

/** What one plan exercised. */
export interface Coverage {
  /** Each op that was not skipped. */
  readonly ops: readonly OpName[];
  readonly findings: readonly FindingKind[];
  readonly comparedBytes: number;
  readonly skippedBytes: number;
  readonly passedDataBetweenStreams: boolean;
}

export interface Verdict {
  readonly mismatch?: Mismatch;
  readonly coverage?: Coverage;
  /** Why the plan could not be compared: it is bad input, or past a limit. */
  readonly refusal?: string;
  /** What the plan asks for and this GPU lacks. */
  readonly unsupported?: string;
}
