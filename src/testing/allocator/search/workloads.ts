import * as fc from "fast-check";
import type { Lifetime } from "../../../core/lifetimes/lifetime.js";
import { roundUp } from "../heap/extent.js";
import type { Capacities, Contract } from "../options.js";
import type { RelativeSize, Script, Size, Step } from "../steps.js";
import { traceScript } from "./trace.js";
import type { AllocatorWorkload } from "../types.js";

export const FOUR_GIB = 2 ** 32;

type Arbitrary<Value> = fc.Arbitrary<Value>;

const pick = fc.nat(1023);

/** Every order of magnitude is as likely as the next. */
function magnitude(min: number, max: number): Arbitrary<number> {
  return fc.nat(2 ** 30).map((step) => Math.round(min * (max / min) ** (step / 2 ** 30)));
}

function capacityIn(capacities: Capacities, min: number, max: number): Arbitrary<number> {
  const any = magnitude(min, max);
  const powerOfTwo = any.map((bytes) => Math.max(min, 2 ** Math.round(Math.log2(bytes))));
  return fc.oneof(any, any, powerOfTwo, fc.constantFrom(min, max)).map((bytes) => capacities.atMost(bytes));
}

/** The kinds of request, each of which a swarm mix may leave out. */
function sizeKinds({ align, maxBytes }: Contract, capacity: number) {
  const nudge = fc.constantFrom(0, 0, 0, 1, -1, align, -align, 1 - align);
  const relative = (of: RelativeSize["of"], share: Arbitrary<number>, plusBytes = nudge): Arbitrary<Size> =>
    fc.record({ of: fc.constant(of), pick, share, plusBytes }, { noNullPrototype: true });
  const nudged = (bytes: Arbitrary<number>): Arbitrary<Size> => fc.tuple(bytes, nudge).map(([a, b]) => a + b);
  const whole = fc.constant(1);
  const largest = Math.min(capacity, maxBytes);
  return {
    tiny: fc.nat(4 * Math.max(align, 8)),
    units: fc.integer({ min: 1, max: 4 }).map((units) => units * align),
    any: magnitude(1, largest),
    slice: relative("capacity", fc.constantFrom(1 / 64, 1 / 32, 1 / 16, 1 / 8, 1 / 4), fc.constant(0)),
    powerOfTwo: nudged(fc.nat(Math.floor(Math.log2(largest))).map((power) => 2 ** power)),
    likeBlock: relative("block", whole),
    hole: relative("hole", whole),
    partOfHole: relative("hole", fc.constantFrom(1 / 4, 1 / 2, 3 / 4)),
    largestHole: relative("largest-hole", whole),
    allFree: relative("free", whole),
    extreme: fc.oneof(relative("capacity", whole), fc.constantFrom(0, maxBytes)),
    // Cut to 32 bits, these look small or negative.
    wrapping: fc
      .tuple(fc.constantFrom(FOUR_GIB / 2, FOUR_GIB, FOUR_GIB, 2 * FOUR_GIB), fc.oneof(nudge, fc.nat(4096)))
      .map(([base, rest]) => base + rest),
  } satisfies Record<string, Arbitrary<Size>>;
}

const allocation = (size: Arbitrary<Size>): Arbitrary<Step> => size.map((bytes) => ({ op: "allocate", bytes }));
const release = (which: Arbitrary<number>): Arbitrary<Step> => which.map((pick) => ({ op: "free", pick }));

function many(step: Arbitrary<Step>, minLength: number, maxLength: number): Arbitrary<Step[]> {
  return fc.array(step, { minLength, maxLength, size: "max" });
}

/** Requests, batches, and frees of the oldest, the newest or any block, at these weights. */
function traffic(size: Arbitrary<Size>, [batches, oldest, newest, any] = [1, 0, 0, 5]): Arbitrary<Step> {
  const batch = fc.array(size, { minLength: 1, maxLength: 5 }).map((bytes): Step => ({ op: "reserve", bytes }));
  return fc.oneof(
    { arbitrary: allocation(size), weight: 5 },
    { arbitrary: batch, weight: batches },
    { arbitrary: release(fc.constant(0)), weight: oldest },
    { arbitrary: release(fc.constant(-1)), weight: newest },
    { arbitrary: release(pick), weight: any },
  );
}

/** Swarm testing: a few kinds of size and op, at random weights. With all at once, no one pattern builds up. */
function swarmSteps(kinds: Arbitrary<Size>[]): Arbitrary<Step[]> {
  const weight = fc.constantFrom(0, 0, 1, 2, 4);
  const mix = fc.tuple(fc.subarray(kinds, { minLength: 1, maxLength: 4 }), weight, weight, weight, weight);
  return mix.chain(([chosen, ...weights]) => many(traffic(fc.oneof(...chosen), weights), 1, 150));
}

function stepsFor(
  workload: Exclude<AllocatorWorkload, "trace">,
  contract: Contract,
  capacity: number,
): Arbitrary<Step[]> {
  const kinds = sizeKinds(contract, capacity);
  const { tiny, units, any, slice, powerOfTwo, hole, partOfHole, largestHole, allFree, extreme, wrapping } = kinds;
  switch (workload) {
    case "swarm":
      return swarmSteps(Object.values(kinds));
    case "boundary":
      return many(traffic(fc.oneof(tiny, units, powerOfTwo, powerOfTwo, hole, largestHole, allFree, extreme)), 1, 60);
    case "past-4-gib":
      return many(traffic(fc.oneof(wrapping, wrapping, tiny, any, slice, hole, partOfHole)), 1, 40);
    case "near-full": {
      // Fill the heap to the last byte, punch holes in it, and then allocate and free in those holes.
      const piece = fc.integer({ min: 1, max: 4 }).map((parts) => roundUp((capacity * parts) / 64, contract.align));
      const phases = fc.tuple(
        many(allocation(fc.oneof(piece, piece, units)), 4, 40),
        many(allocation(largestHole), 2, 2),
        many(release(pick), 2, 16),
        many(traffic(fc.oneof(piece, units, hole, partOfHole, largestHole)), 4, 60),
      );
      return phases.map((lists) => lists.flat());
    }
  }
}

export function scriptArbitrary(
  workload: AllocatorWorkload,
  contract: Contract,
  capacities: Capacities,
  trace: readonly Lifetime[],
): Arbitrary<Script> {
  const { min, max } = capacities;
  // Small heaps fill up, and have the ties and exact fits.
  const small = capacityIn(capacities, min, Math.min(max, 64 * min));
  const usual = fc.oneof(small, capacityIn(capacities, min, max));
  if (workload === "trace") return traceScript(trace, usual, capacities);
  const large = (): Arbitrary<number> =>
    capacityIn(capacities, Math.min(max, FOUR_GIB + 2 ** 20), max).map((bytes) => (bytes > FOUR_GIB ? bytes : max));
  return (workload === "past-4-gib" ? large() : usual).chain((capacity) =>
    stepsFor(workload, contract, capacity).map((steps) => ({ capacity, steps })),
  );
}
