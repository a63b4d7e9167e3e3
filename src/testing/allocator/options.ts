import { describeValue, InputError, requireChoice, requireFlag, requirePowerOfTwo } from "../../core/support/index.js";
import { roundUp } from "./heap/extent.js";
import { type AllocatorContract, type AllocatorOptions, POLICIES } from "./types.js";

export const DEFAULT_RUNS = 500;

const DEFAULT_MAX_CAPACITY = 2 ** 34;
/** Sums of a few sizes must stay exact. */
export const LARGEST_BYTES = 2 ** 50;
export const MOST_STREAMS = 1024;
const MOST_LIVE_BLOCKS = 500_000;
const LONGEST_BATCH = 4096;

export const CONTRACT_KEYS = [
  ...["align", "policy", "recovery", "minBytes", "maxBytes", "maxLiveBlocks", "maxBatch"],
  ...["maxAlign", "streams", "freeOnAnyStream"],
];

/** How a message names an option: as in the library, or as the command's flag. `isOff` asks for the negated form. */
export type Spelling = (option: keyof AllocatorOptions, isOff?: boolean) => string;
export const LIBRARY_SPELLING: Spelling = (option, isOff) => (isOff ? `${option}: false` : option);

/** A limit that is not set is infinite. */
export interface Contract extends Required<Omit<AllocatorContract, "policy">>, Pick<AllocatorContract, "policy"> {
  readonly spell: Spelling;
}

/** The capacities that the allocator may be made with. */
export interface Capacities {
  readonly min: number;
  readonly max: number;
  /** The largest allowed capacity that is at most `bytes`, or else the smallest allowed. */
  atMost(bytes: number): number;
}

/** Picks out the options that belong to the contract and are set. */
export function contractIn(options: AllocatorContract): AllocatorContract {
  const entries = Object.entries(options);
  return Object.fromEntries(entries.filter(([key, value]) => CONTRACT_KEYS.includes(key) && value !== undefined));
}

export function wholeOption(name: string, value: unknown, min: number, max = LARGEST_BYTES): number {
  if (typeof value === "number" && Number.isInteger(value) && value >= min && value <= max) return value;
  throw new InputError(`${name} must be a whole number from ${min} to ${max}, not ${describeValue(value)}.`);
}

export function limitOption(name: string, value: unknown, max: number): number {
  return value === undefined ? Infinity : wholeOption(name, value, 1, max);
}

export function alignOption(name: string, value: unknown, min = 1): number {
  requirePowerOfTwo(name, value);
  return wholeOption(name, value, min, 2 ** 32);
}

export function contractOf(options: AllocatorContract, largestCapacity: number, spell: Spelling): Contract {
  const align = alignOption(spell("align"), options.align ?? 1);
  const minBytes = wholeOption(spell("minBytes"), options.minBytes ?? 1, 0, largestCapacity);
  const maxBytes = options.maxBytes ?? Math.min(2 * largestCapacity, LARGEST_BYTES);
  const { policy, recovery = true, freeOnAnyStream = true } = options;
  if (policy !== undefined) requireChoice(spell("policy"), policy, POLICIES);
  requireFlag("recovery", recovery ?? true);
  requireFlag("freeOnAnyStream", freeOnAnyStream);
  return {
    ...{ align, policy, minBytes, freeOnAnyStream, spell },
    recovery: recovery !== false,
    maxBytes: wholeOption(spell("maxBytes"), maxBytes, Math.max(minBytes, 1)),
    maxLiveBlocks: limitOption(spell("maxLiveBlocks"), options.maxLiveBlocks, MOST_LIVE_BLOCKS),
    maxBatch: limitOption(spell("maxBatch"), options.maxBatch, LONGEST_BATCH),
    maxAlign: alignOption(spell("maxAlign"), options.maxAlign ?? Math.max(align, 4096), align),
    streams: wholeOption(spell("streams"), options.streams ?? 3, 1, MOST_STREAMS),
  };
}

export function capacitiesOf(options: AllocatorOptions, spell: Spelling): Capacities {
  const align = alignOption(spell("align"), options.align ?? 1);
  const [one, lowest, highest] = [spell("capacity"), spell("minCapacity"), spell("maxCapacity")];
  if (options.capacity !== undefined) {
    if (options.minCapacity !== undefined || options.maxCapacity !== undefined) {
      throw new InputError(`Give ${one}, or ${lowest} and ${highest}, but not both.`);
    }
    const list = [options.capacity].flat().map((each) => wholeOption(one, each, 1));
    if (list.length === 0) throw new InputError("capacity is an empty list.");
    const odd = list.find((each) => each % align !== 0);
    if (odd) throw new InputError(`${one} must be a multiple of ${spell("align")} (${align}), not ${odd}.`);
    list.sort((a, b) => a - b);
    return { min: list[0], max: list.at(-1)!, atMost: (bytes) => list.findLast((each) => each <= bytes) ?? list[0] };
  }

  // An allocator whose alignment we were not told most likely still needs a round capacity.
  const unit = options.align ?? 256;
  const least = options.minCapacity === undefined ? undefined : wholeOption(lowest, options.minCapacity, 1);
  const usualLeast = Math.max(256, 16 * align, 16 * wholeOption(spell("minBytes"), options.minBytes ?? 1, 0));
  const most = options.maxCapacity ?? Math.max(DEFAULT_MAX_CAPACITY, roundUp(least ?? usualLeast, unit));
  const max = Math.floor(wholeOption(highest, most, 1) / unit) * unit;
  const min = roundUp(least ?? Math.min(usualLeast, max), unit);
  if (min > max) throw new InputError(`No multiple of ${unit} lies from ${lowest} to ${highest} (${most}).`);
  return { min, max, atMost: (bytes) => Math.min(max, Math.max(min, Math.floor(bytes / unit) * unit)) };
}
