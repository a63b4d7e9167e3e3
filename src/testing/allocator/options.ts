import { describeValue, InputError, requireChoice, requireFlag, requirePowerOfTwo } from "../../core/support/index.js";
import { roundUp } from "./heap-model.js";
import { type AllocatorContract, type AllocatorOptions, POLICIES } from "./types.js";

const DEFAULT_MAX_CAPACITY = 2 ** 34;
/** Sums of a few sizes must stay exact. */
const LARGEST_BYTES = 2 ** 50;

export const CONTRACT_KEYS = ["align", "policy", "recovery", "minBytes", "maxBytes"];

export type Contract = Required<Omit<AllocatorContract, "policy">> & Pick<AllocatorContract, "policy">;

/** The capacities that the allocator may be made with. */
export interface Capacities {
  readonly min: number;
  readonly max: number;
  /** The largest allowed one that is at most `bytes`, or else the smallest. */
  atMost(bytes: number): number;
}

export function wholeOption(name: string, value: unknown, min: number, max = LARGEST_BYTES): number {
  if (typeof value === "number" && Number.isInteger(value) && value >= min && value <= max) return value;
  throw new InputError(`${name} must be a whole number from ${min} to ${max}, not ${describeValue(value)}.`);
}

function alignOf(options: AllocatorContract): number {
  requirePowerOfTwo("align", options.align ?? 1);
  return wholeOption("align", options.align ?? 1, 1, 2 ** 32);
}

export function contractOf(options: AllocatorContract, largestCapacity: number): Contract {
  const minBytes = wholeOption("minBytes", options.minBytes ?? 1, 0, largestCapacity);
  const maxBytes = options.maxBytes ?? Math.min(2 * largestCapacity, LARGEST_BYTES);
  if (options.policy !== undefined) requireChoice("policy", options.policy, POLICIES);
  requireFlag("recovery", options.recovery ?? true);
  return {
    align: alignOf(options),
    policy: options.policy,
    recovery: options.recovery !== false,
    minBytes,
    maxBytes: wholeOption("maxBytes", maxBytes, Math.max(minBytes, 1)),
  };
}

export function capacitiesOf(options: AllocatorOptions): Capacities {
  const align = alignOf(options);
  if (options.capacity !== undefined) {
    if (options.minCapacity !== undefined || options.maxCapacity !== undefined) {
      throw new InputError("Give capacity, or minCapacity and maxCapacity, but not both.");
    }
    const list = [options.capacity].flat().map((each) => wholeOption("capacity", each, 1));
    if (list.length === 0) throw new InputError("capacity is an empty list.");
    const odd = list.find((each) => each % align !== 0);
    if (odd) throw new InputError(`capacity must be a multiple of align (${align}), not ${odd}.`);
    list.sort((a, b) => a - b);
    return { min: list[0], max: list.at(-1)!, atMost: (bytes) => list.findLast((each) => each <= bytes) ?? list[0] };
  }

  // An allocator whose alignment we were not told most likely still needs a round capacity.
  const unit = options.align ?? 256;
  const least = options.minCapacity === undefined ? undefined : wholeOption("minCapacity", options.minCapacity, 1);
  const usualLeast = Math.max(256, 16 * align, 16 * wholeOption("minBytes", options.minBytes ?? 1, 0));
  const most = options.maxCapacity ?? Math.max(DEFAULT_MAX_CAPACITY, roundUp(least ?? usualLeast, unit));
  const max = Math.floor(wholeOption("maxCapacity", most, 1) / unit) * unit;
  const min = roundUp(least ?? Math.min(usualLeast, max), unit);
  if (min > max) throw new InputError(`No multiple of ${unit} lies from minCapacity to maxCapacity (${most}).`);
  return { min, max, atMost: (bytes) => Math.min(max, Math.max(min, Math.floor(bytes / unit) * unit)) };
}
