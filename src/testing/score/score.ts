import type { MakeAllocator } from "../../core/allocators/allocator.js";
import { alignedTo, type Lifetime } from "../../core/lifetimes/lifetime.js";
import { requireBuffers } from "../../core/packing/buffers.js";
import { pack } from "../../core/packing/pack.js";
import { checkOptions, describeValue, InputError, quote, requireFunction } from "../../core/support/index.js";
import { roundUp } from "../allocator/heap/extent.js";
import { capacitiesOf, contractOf, LARGEST_BYTES, LIBRARY_SPELLING, MOST_STREAMS } from "../allocator/options.js";
import { type Spelling, wholeOption } from "../allocator/options.js";
import { runAwaiting, runNow, type Task } from "../allocator/task.js";
import { rate, type Rating } from "./rate.js";
import { momentsOf } from "./serve.js";

/** The name of the row that `pack` gives. */
export const PACKING = "packing";
const DEFAULT_PACKING_MS = 2000;
/** The first heap tried is this many times the lower bound, and each further one is this many times larger. */
const ROOM_FACTOR = 4;
/** An allocator that refuses with this much room, and with room for every buffer at once, would refuse with more. */
const AMPLE_BYTES = 2 ** 32;

export interface ScoreOptions {
  /** Every allocator is made with this alignment, and the packing keeps it. 1 by default. */
  readonly align?: number;
  /** The heap in which peaks are measured. By default it is as large as each allocator needs. */
  readonly capacity?: number;
  /** The time that `pack` may take, in milliseconds. 2,000 by default. */
  readonly timeMs?: number;
  /** Called before each run of the workload. */
  readonly onProgress?: (progress: { readonly name: string; readonly capacity: number }) => void;
}

export interface AllocatorScore {
  readonly name: string;
  /** How far the allocator's blocks reach into a roomy heap, or the most that it holds in segments. Null on failure. */
  readonly peakBytes: number | null;
  /** The smallest heap found in which the allocator refuses nothing, to within 0.1% of the lower bound. */
  readonly smallestHeapBytes: number | null;
  /** The share of its peak that lies above the lower bound. */
  readonly fragmentation: number | null;
  /** Why the figures are null: the allocator failed a check, or refused a request in the largest heap. */
  readonly failure?: string;
}

export interface Score {
  /** The most bytes that are live at once. */
  readonly lowerBoundBytes: number;
  /** In the order given, and then `packing`: the best layout found by `pack`, which knows the future. */
  readonly allocators: readonly AllocatorScore[];
}

function roomyCapacities(lifetimes: readonly Lifetime[], lowerBoundBytes: number, heapAlign: number): number[] {
  const allBytes = lifetimes.reduce((total, { bytes, align = 1 }) => total + roundUp(bytes + align, heapAlign), 0);
  const mostBytes = Math.min(LARGEST_BYTES, Math.max(AMPLE_BYTES, ROOM_FACTOR * allBytes));
  const capacities = [2 ** Math.ceil(Math.log2(ROOM_FACTOR * Math.max(lowerBoundBytes, heapAlign, 256)))];
  while (capacities.at(-1)! < mostBytes) capacities.push(capacities.at(-1)! * ROOM_FACTOR);
  return capacities.map((bytes) => Math.min(bytes, LARGEST_BYTES));
}

function checkAllocators(allocators: Readonly<Record<string, MakeAllocator>>): void {
  if (typeof allocators !== "object" || allocators === null || Array.isArray(allocators)) {
    throw new InputError(`The allocators must be an object such as { mine: make }, not ${describeValue(allocators)}.`);
  }
  for (const [name, make] of Object.entries(allocators)) requireFunction(`The allocator ${quote(name)}`, make);
}

export function* score(
  lifetimes: readonly Lifetime[],
  allocators: Iterable<[string, MakeAllocator]>,
  options: ScoreOptions,
  spell: Spelling = LIBRARY_SPELLING,
): Task<Score> {
  checkOptions("scoreAllocators", options, ["align", "capacity", "timeMs", "onProgress"]);
  const { align, capacity, timeMs = DEFAULT_PACKING_MS, onProgress = () => {} } = options;
  requireFunction("onProgress", onProgress);
  requireBuffers(lifetimes);
  let lastStream = 0;
  for (const { stream = 0 } of lifetimes) {
    lastStream = Math.max(lastStream, wholeOption("A buffer's stream", stream, 0, MOST_STREAMS - 1));
  }
  const contract = contractOf({ align, streams: lastStream + 1 }, LARGEST_BYTES, spell);
  const given = capacity === undefined ? undefined : capacitiesOf({ align, capacity }, spell).max;
  const moments = momentsOf(lifetimes);
  if (moments.length === 0) throw new InputError("The workload has no buffer that takes any bytes.");

  const packing = pack(
    lifetimes.map((each) => alignedTo(contract.align, each)),
    { timeMs },
  );
  const { lowerBoundBytes } = packing;
  const rowOf = (name: string, rating: Rating): AllocatorScore =>
    "failure" in rating
      ? { name, peakBytes: null, smallestHeapBytes: null, fragmentation: null, ...rating }
      : { name, ...rating, fragmentation: 1 - lowerBoundBytes / rating.peakBytes };
  const heaps = given ? [given] : roomyCapacities(lifetimes, lowerBoundBytes, contract.align);
  const rows: AllocatorScore[] = [];
  for (const [name, make] of allocators) {
    const onTry = (tried: number): void => onProgress({ name, capacity: tried });
    rows.push(rowOf(name, yield* rate(make, { moments, contract, lowerBoundBytes, roomyCapacities: heaps, onTry })));
  }
  rows.push(rowOf(PACKING, { peakBytes: packing.peakBytes, smallestHeapBytes: packing.peakBytes }));
  return { lowerBoundBytes, allocators: rows };
}

/** Runs a workload on each allocator, and puts them beside the best packing found and the lower bound. */
export function scoreAllocators(
  lifetimes: readonly Lifetime[],
  allocators: Readonly<Record<string, MakeAllocator>>,
  options: ScoreOptions = {},
): Score {
  checkAllocators(allocators);
  return runNow(score(lifetimes, Object.entries(allocators), options), "scoreAllocatorsAsync");
}

/** `scoreAllocators` for a `make`, or methods, that return promises. */
export async function scoreAllocatorsAsync(
  lifetimes: readonly Lifetime[],
  allocators: Readonly<Record<string, MakeAllocator>>,
  options: ScoreOptions = {},
): Promise<Score> {
  checkAllocators(allocators);
  return runAwaiting(score(lifetimes, Object.entries(allocators), options));
}
