import type { OpName } from "../plan/op-table.js";
import type { Report } from "../simulator/index.js";

/** One op of a plan, and where it ran. */
export interface TimelineStep {
  readonly line: number;
  readonly op: OpName;
  /** The op in a few words. */
  readonly text: string;
  readonly site?: string;
  readonly thread?: string;
  /** The stream that it was queued on, or the lane of its draft. An op that the host does itself has none. */
  readonly stream?: string;
  /** A `captured` op runs at its graph's launches. A `skipped` one had a finding, or uses a name that a skipped op was to create. */
  readonly state: "ran" | "captured" | "skipped";
}

/**
 * Two steps, by their indexes. A stream's `wait` or a draft's edge, the host's `sync` and the `legacy` stream's rule order `from` before
 * `to`; a `race` is two accesses that nothing orders. A step that blocks the host has a `sync` to itself.
 */
export interface TimelineLink {
  readonly kind: "wait" | "sync" | "legacy" | "race";
  readonly from: number;
  readonly to: number;
}

/** Memory that is live after every step from `fromStep` up to, and not including, `toStep`. */
interface Lifetime {
  readonly name: string;
  readonly bytes: number;
  readonly fromStep: number;
  /** The number of steps, if it is never freed. */
  readonly toStep: number;
}

export interface TimelineLease extends Lifetime {
  readonly offset: number;
}

export interface TimelineArena extends Lifetime {
  /** Absent for an `arena`. A `parent` is a buffer whose leases are its `block`s. Those of `addresses` are their mappings. */
  readonly kind?: "parent" | "addresses";
  /** In the order in which they were made. `bytes` is what a lease takes, after rounding. */
  readonly leases: readonly TimelineLease[];
}

export interface TimelineLane {
  readonly kind: "stream" | "draft";
  readonly name: string;
  /** The GPUs count from 0, in the order of their `gpu` ops. */
  readonly gpu: number;
}

/** A plan's run as plain data, for drawing. */
export interface Timeline {
  readonly report: Report;
  /** `main` and `legacy` if they have steps, then the streams and drafts that the plan created. */
  readonly streams: readonly string[];
  /** One for each of `streams`. */
  readonly lanes: readonly TimelineLane[];
  readonly steps: readonly TimelineStep[];
  readonly links: readonly TimelineLink[];
  readonly arenas: readonly TimelineArena[];
}

export interface ArenaExtent {
  readonly offset: number;
  readonly bytes: number;
  /** The name of the lease. Absent for a free extent. */
  readonly lease?: string;
  /** The step made it: a new lease, the rest of the extent that a lease split, or freed bytes with their neighbours. */
  readonly changed: boolean;
}

export interface ArenaState extends Pick<TimelineArena, "kind"> {
  readonly name: string;
  readonly bytes: number;
  readonly freeBytes: number;
  readonly largestFreeExtent: number;
  /** They tile the arena, in order. */
  readonly extents: readonly ArenaExtent[];
}
