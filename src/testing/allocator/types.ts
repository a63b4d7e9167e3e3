import type { Lifetime } from "../../core/lifetimes/lifetime.js";
import type { Op } from "../../core/plan/op-table.js";

export const POLICIES = ["best-fit", "best-fit-any-tie", "first-fit", "any-fit"] as const;
export type AllocatorPolicy = (typeof POLICIES)[number];

export const WORKLOADS = ["swarm", "boundary", "near-full", "past-4-gib", "trace"] as const;
export type AllocatorWorkload = (typeof WORKLOADS)[number];

/** `crash` and `protocol` concern an allocator in another process. */
export type AllocatorCheck =
  | "overlap"
  | "bounds"
  | "alignment"
  | "conservation"
  | "recovery"
  | "atomic-batch"
  | "policy"
  | "race"
  | "driver-call"
  | "exception"
  | "crash"
  | "hang"
  | "protocol";

/** What the allocator promises. */
export interface AllocatorContract {
  /** Every offset is a multiple of this power of two, and so is every capacity. 1 by default. */
  readonly align?: number;
  /** The placement policy that each block and refusal must follow. The heap must have no headers between blocks. */
  readonly policy?: AllocatorPolicy;
  /** `false` for an allocator that may keep freed memory from later requests, as size classes do. */
  readonly recovery?: boolean;
  /** The smallest request, 1 by default. With 0, an empty request must get a block of its own. */
  readonly minBytes?: number;
  /** The largest request, twice the largest capacity by default. */
  readonly maxBytes?: number;
  /** The most blocks that any run holds at once. The deepest run aims for this many, by default 10,000. */
  readonly maxLiveBlocks?: number;
  /** The most blocks in one `reserve`. Deep runs aim for this length, by default 64. */
  readonly maxBatch?: number;
  /** With the feature `align`: the largest alignment of a request, 4,096 by default. */
  readonly maxAlign?: number;
  /** With the feature `streams`: how many there are, 3 by default. */
  readonly streams?: number;
  /** `false` for an allocator whose blocks must be freed on the stream that allocated them. */
  readonly freeOnAnyStream?: boolean;
}

export interface AllocatorOptions extends AllocatorContract {
  /** The only capacity to try, or a list of them. Otherwise they range from `minCapacity` to `maxCapacity`. */
  readonly capacity?: number | readonly number[];
  readonly minCapacity?: number;
  /** 16 GiB by default. Lower it if `make` takes real memory. */
  readonly maxCapacity?: number;
  /** The workloads to run. By default, all that the capacities allow. */
  readonly workloads?: readonly AllocatorWorkload[];
  /** For the `trace` workload: lifetimes, or the text of a plan. A part of a GPT-2 training step by default. */
  readonly trace?: readonly Lifetime[] | string;
  /** fast-check's global seed by default, or else a random one. */
  readonly seed?: number;
  /** How many runs to make: by default 500 or, with `timeMs`, as many as the time allows. */
  readonly runs?: number;
  /** The most calls in a run, before it frees what is left. The deepest run aims for this many, by default 150,000. */
  readonly maxOps?: number;
  /** A time limit in milliseconds. After it no run starts, a deep run winds down, and shrinking stops early. */
  readonly timeMs?: number;
  /** Does only every `count`-th run, from run `index` on; both count from 0. */
  readonly shard?: { readonly index: number; readonly count: number };
  /** Called after each run that passes. */
  readonly onProgress?: (summary: AllocatorSummary) => void;
  /** Called after each attempt to shrink a failure. `ops` is the length of the shortest failure so far. */
  readonly onShrink?: (progress: { readonly tries: number; readonly ops: number }) => void;
}

/** A request's stream and alignment, where they are not the usual ones. */
export interface Placing {
  /** 0 by default. */
  readonly stream?: number;
  /** The heap's own by default. */
  readonly align?: number;
}

/**
 * One step of the program that uses the allocator. In a failure, `offset` or `offsets` is the allocator's answer, and
 * `null` is a refusal.
 */
export type AllocatorOp = (
  | (Placing & {
      readonly op: "allocate";
      readonly id: string;
      readonly bytes: number;
      readonly offset?: number | null;
    })
  | (Placing & {
      readonly op: "reserve";
      readonly ids: readonly string[];
      readonly bytes: readonly number[];
      readonly offsets?: readonly number[] | null;
    })
  /** By default on the stream that allocated the block. */
  | { readonly op: "free"; readonly id: string; readonly stream?: number }
  /** The stream waits for the one that allocated the block, and then reads it. */
  | { readonly op: "use"; readonly id: string; readonly stream: number }
  | { readonly op: "retain"; readonly id: string }
  /** The host waits for one stream, or for all. */
  | { readonly op: "sync"; readonly stream?: number }
  /** The GPU completes the stream's oldest pending events. Only a query shows it. */
  | { readonly op: "complete"; readonly stream: number; readonly count: number }
  /** The device will refuse the next requests for a segment. */
  | { readonly op: "refuse-segments"; readonly count: number }
  | { readonly op: "trim" }
) & {
  /** In a failure: what the allocator asked of the driver meanwhile, in words. */
  readonly driverCalls?: readonly string[];
};

export interface AllocatorCase extends AllocatorContract {
  readonly capacity: number;
  readonly ops: readonly AllocatorOp[];
}

export interface AllocatorBlock {
  readonly id: string;
  readonly offset: number;
  readonly bytes: number;
  /** The block that failed the check. It may overlap another, or lie outside the heap. */
  readonly faulty: boolean;
}

/** A failed check. It is thrown thousands of times during shrinking, so it is not an `Error` and has no stack. */
export class Violation {
  constructor(
    readonly check: AllocatorCheck,
    readonly message: string,
    readonly detail: ViolationDetail = {},
  ) {}
}

interface ViolationDetail {
  readonly block?: Omit<AllocatorBlock, "faulty">;
  readonly cause?: unknown;
  /** For a race: the plan so far, which ends in the later access, and the index of the earlier one. */
  readonly race?: { readonly plan: readonly Op[]; readonly rival: number };
}

/** A shrunk failure, as plain data. */
export interface AllocatorFailure {
  readonly check: AllocatorCheck;
  readonly message: string;
  /** `seed`, `runs`, `workload` and `originalOps` are absent after `replayAllocator`. */
  readonly seed?: number;
  /** How many runs it took, the failing one included. */
  readonly runs?: number;
  readonly workload?: AllocatorWorkload;
  /** The number of ops before shrinking. */
  readonly originalOps?: number;
  readonly capacity: number;
  readonly align: number;
  /** Every call up to the one that failed, on a new allocator. */
  readonly ops: readonly AllocatorOp[];
  /** The blocks that were live at the failure, sorted by offset. */
  readonly blocks: readonly AllocatorBlock[];
  /** False if the same calls did not fail a second time: the allocator depends on something else. */
  readonly repeatable: boolean;
  /** True if `timeMs` ended the shrinking. */
  readonly timedOut?: boolean;
  /** With the feature `segments`: the segments that the allocator held at the failure, sorted by address. */
  readonly segments?: readonly { readonly id: string; readonly offset: number; readonly bytes: number }[];
  /** A text drawing of the heap or, for a race, of the work of the host and each stream side by side. */
  readonly picture: string;
  /** For a race: the text of a plan in which `memtwin run` finds it. */
  readonly plan?: string;
  /** The source of a test that fails in the same way until the fault is fixed. */
  readonly test: string;
}

export interface AllocatorSummary {
  readonly seed: number;
  readonly runs: number;
  readonly ops: number;
  /** `granted` and `refused` count requests, where a batch is one request. */
  readonly granted: number;
  readonly refused: number;
  /** The share of requests that were granted, from 0 to 1. */
  readonly grantedShare: number;
  /** The most that any run reached: its ops, its blocks at once, and the length of a batch. */
  readonly depth: { readonly ops: number; readonly liveBlocks: number; readonly batch: number };
  /** Reasons why this pass proves less than it may seem to. */
  readonly warnings: readonly string[];
  /** The checks that the allocator's methods and the options made possible. */
  readonly checks: readonly AllocatorCheck[];
  /** Runs of each workload. */
  readonly workloads: Readonly<Partial<Record<AllocatorWorkload, number>>>;
}
