import type { FindingKind, WarningKind } from "../plan/kinds.js";

export { FINDING_KINDS, type FindingKind, WARNING_KINDS, type WarningKind } from "../plan/kinds.js";

/** An op that a finding points to. */
export interface Place {
  readonly line: number;
  /** The op in a few words, such as `copy logits → staging on "side"`. */
  readonly text: string;
  /** The op without its operands: `copy`, or for a `call` with a name, `call gemm`. */
  readonly opName: string;
  readonly site?: string;
}

export interface Finding<Kind extends string = FindingKind> {
  readonly kind: Kind;
  readonly line: number;
  readonly relatedLines: readonly number[];
  readonly message: string;
  readonly fix: string;
  /** The op on `line`, then those on `relatedLines`. */
  readonly places: readonly Place[];
  /** The `site` of each place that has one, in the same order. */
  readonly sites: readonly string[];
}

export type Warning = Finding<WarningKind>;

/** What a `read` saw. It has neither field if any byte is undefined or unknown, or after a race. */
export interface ReadValue {
  readonly hex?: string;
  readonly digest?: string;
}

/** The result of a `reserve`, a `read` or a `check`. */
export interface OpResult extends ReadValue {
  readonly line: number;
  readonly offsets?: readonly number[];
  readonly current?: boolean;
}

export interface RunStatistics {
  readonly ops: number;
  /** The most `device`, `async` and `managed` memory held at once on any one GPU. An arena counts at its full size. */
  readonly peakDeviceBytes: number;
  /** The most `pinned`, `registered` and `host` memory held at once. */
  readonly peakHostBytes: number;
  /** How many allocations, arenas, leases and blocks are not freed, and would be reported as leaks. */
  readonly liveBuffers: number;
}

export interface Report {
  readonly findings: readonly Finding[];
  readonly warnings: readonly Warning[];
  readonly results: readonly OpResult[];
  readonly statistics: RunStatistics;
}
