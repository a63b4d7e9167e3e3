import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { InputError, Registry } from "../../src/index.js";
import { seeded } from "../property/boundaries.js";
import { registryProperties } from "../property/registry-properties.js";

const [ACCEPTS, CURRENT, STALE] = Object.values(registryProperties);

/** The real registry with some methods replaced. Each gets the real one, and a Map to keep notes in. */
function planted(methods) {
  return class {
    constructor() {
      const [real, notes] = [new Registry(), new Map()];
      for (const name of ["register", "release", "stamp", "dispose"]) {
        this[name] = (...args) => (methods[name] ? methods[name]({ real, notes }, ...args) : real[name](...args));
      }
    }
  };
}

const BUGS = [
  [
    "a stamp that remembers addresses, not generations (the ABA problem)",
    STALE,
    { stamp: ({ real }, ...args) => real.stamp(...args) && { isCurrent: () => real.stamp(...args) !== null } },
  ],
  [
    "a stamp that watches only its first range",
    CURRENT,
    { stamp: ({ real }, context, ranges) => real.stamp(context, ranges) && real.stamp(context, ranges.slice(0, 1)) },
  ],
  [
    "one generation for the whole registry, so that any release spoils every stamp",
    CURRENT,
    {
      release: ({ real, notes }, entry) => void notes.set(entry, real.release(entry)),
      stamp({ real, notes }, ...args) {
        const releases = notes.size;
        return real.stamp(...args) && { isCurrent: () => notes.size === releases };
      },
    },
  ],
  [
    "a stamp that checks only where each range starts",
    ACCEPTS,
    {
      stamp: ({ real }, context, ranges) =>
        real.stamp(
          context,
          ranges.map(([pointer, bytes]) => [pointer, bytes && 1n]),
        ),
    },
  ],
  [
    "a stamp of no ranges",
    ACCEPTS,
    {
      stamp: ({ real }, context, ranges) =>
        ranges.length > 0 ? real.stamp(context, ranges) : { isCurrent: () => true },
    },
  ],
  [
    "contexts cut to 32 bits",
    ACCEPTS,
    {
      register: ({ real }, context, ...rest) => real.register(BigInt.asUintN(32, context), ...rest),
      stamp: ({ real }, context, ranges) => real.stamp(BigInt.asUintN(32, context), ranges),
    },
  ],
  [
    "neighbours that touch taken for an overlap",
    ACCEPTS,
    {
      register({ real }, context, base, bytes) {
        if (real.stamp(context, [[base + bytes, 1n]])) throw new InputError("overlap");
        return real.register(context, base, bytes);
      },
    },
  ],
  [
    "addresses that wrap round at 2^64",
    ACCEPTS,
    { register: ({ real }, context, base, bytes) => real.register(context, BigInt.asUintN(64, base), bytes) },
  ],
  [
    "a stale entry that releases the next owner of its address",
    ACCEPTS,
    {
      register({ real, notes }, context, base, bytes) {
        notes.set(`${context}@${base}`, real.register(context, base, bytes));
        return `${context}@${base}`;
      },
      release: ({ real, notes }, place) => real.release(notes.get(place)),
    },
  ],
];

describe("the registry's properties", () => {
  it("pass with nothing planted", () => {
    for (const property of [ACCEPTS, CURRENT, STALE]) fc.assert(property(planted({})), seeded(30));
  });

  it.each(BUGS)("catch %s", (_name, property, methods) => {
    const { errorInstance } = fc.check(property(planted(methods)), { ...seeded(400), endOnFailure: true });
    expect(errorInstance?.name).toBe("AssertionError");
  });
});
