import type { ReplayWarning } from "../explain/warnings.js";

export interface ComparisonWarning {
  readonly kind:
    | ReplayWarning["kind"]
    | "final-states"
    | "no-sites"
    | "ran-out"
    | "no-growth"
    | "leak"
    | "odd-growth"
    | "per-sample"
    | "unlike-runs"
    | "unsure"
    | "unsure-reserved";
  readonly message: string;
}

/** As the command's usage names its two files. */
export const RUN_NAMES = ["A", "B"] as const;

export function percent(share: number): string {
  return `${(100 * share).toFixed(share < 0.1 ? 1 : 0)}%`;
}
