import fc from "fast-check";
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { InputError, Registry } from "../../src/index.js";

const TOP = 2n ** 64n;

describe("Registry", () => {
  it("answers recorded calls as a production library's registry did", () => {
    const lines = gunzipSync(readFileSync("test/fixtures/registry/calls.jsonl.gz")).toString().trim().split("\n");
    const registry = new Registry();
    const made = new Map();
    const answer = ({ call, id, context, base, bytes, ranges }) => {
      if (call === "isCurrent") return made.get(id).isCurrent();
      if (call === "release") return registry.release(made.get(id));
      if (call === "stamp") {
        const pairs = ranges.map((range) => range.map(BigInt));
        return made.set(id, registry.stamp(BigInt(context), pairs)).get(id) !== null;
      }
      try {
        return made.set(id, registry.register(BigInt(context), BigInt(base), BigInt(bytes))).has(id);
      } catch (error) {
        if (error instanceof InputError) return false;
        throw error;
      }
    };
    expect(lines).toHaveLength(2433);
    for (const line of lines) expect(answer(JSON.parse(line)), line).toBe(JSON.parse(line).ok);
  });

  it("finds the lowest live entry that holds any byte of a range, as a search of them all does", () => {
    const origins = fc.constantFrom(0n, 2n ** 63n - 32n, TOP - 70n);
    const ranges = fc.array(fc.tuple(fc.bigInt(1n, 2n), fc.bigInt(1n, 60n), fc.bigInt(1n, 8n)), { size: "medium" });
    const property = fc.property(origins, ranges, (origin, requests) => {
      const registry = new Registry();
      let live = [];
      for (const [context, offset, bytes] of requests) {
        const base = origin + offset;
        const meets = (each) => each.context === context && each.base < base + bytes && base < each.base + each.bytes;
        const [lowest] = live.filter(meets).sort((one, other) => Number(one.base - other.base));
        const found = registry.find(context, base, bytes);
        expect(found && { context, ...found }).toEqual(lowest ?? null);
        if (!found) live.push({ context, base, bytes, entry: registry.register(context, base, bytes) });
        else if (bytes > 5n) {
          registry.release(found.entry);
          live = live.filter((each) => each !== lowest);
        }
      }
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });

  it("finds the entry of one pointer, up to its last byte", () => {
    const registry = new Registry();
    const entry = registry.register(1n, 100n, 10n);
    const entriesAt = (...calls) => calls.map((call) => registry.find(...call)?.entry);
    expect(entriesAt([1n, 100n], [1n, 109n], [1n, 0n, TOP - 1n], [1n, 105n, TOP - 1n])).toEqual(Array(4).fill(entry));
    const misses = [
      [1n, 99n],
      [1n, 110n],
      [2n, 100n],
      [0n, 100n],
      [1n, 100n, 0n],
      [1n, TOP + 100n],
      [1n, -1n, 200n],
    ];
    expect(entriesAt(...misses)).toEqual(Array(7).fill(undefined));
    expect(() => registry.find(1n, 100)).toThrow("pointer is a bigint, not 100");
  });

  it("says why it refuses an entry", () => {
    const registry = new Registry();
    registry.register(1n, 100n, 10n);
    expect(() => registry.register(0n, 1n, 1n)).toThrow(/zero/);
    expect(() => registry.register(1n, TOP - 1n, 1n)).toThrow(/overflows/);
    expect(() => registry.register(1n, 109n, 1n)).toThrow(/overlap/);
    expect(() => registry.register(1n, 200, 1n)).toThrow("base is a bigint, not 200");
    expect(() => registry.stamp(1n, [100n, 1n])).toThrow(/list of pairs/);
  });

  it("does not wrap numbers round at 64 bits", () => {
    const registry = new Registry();
    const entry = registry.register(1n, 100n, 10n);
    expect(registry.stamp(1n, [[TOP + 100n, 1n]])).toBeNull();
    expect(registry.stamp(1n, [[100n - TOP, 1n]])).toBeNull();
    expect(registry.stamp(TOP + 1n, [[100n, 1n]])).toBeNull();
    expect(registry.stamp(1n, [[105n, TOP - 1n]])).toBeNull();
    expect(() => registry.release(entry + TOP)).toThrow(/stale or foreign/);
  });

  it("refuses a released entry, and another registry's", () => {
    const [registry, other] = [new Registry(), new Registry()];
    const released = registry.register(1n, 100n, 10n);
    registry.release(released);
    const entry = registry.register(1n, 100n, 10n);
    expect(() => registry.release(released)).toThrow(/stale or foreign/);
    expect(() => other.release(entry)).toThrow(/stale or foreign/);
    expect(registry.stamp(1n, [[100n, 10n]]).isCurrent()).toBe(true);
  });

  it("keeps the stamps of a disposed registry stale when a new one takes its place", () => {
    const registry = new Registry();
    registry.register(1n, 100n, 10n);
    const stamp = registry.stamp(1n, [[100n, 10n]]);
    registry.dispose();
    registry.dispose();
    new Registry().register(1n, 100n, 10n);
    expect(stamp.isCurrent()).toBe(false);
    expect(() => registry.register(1n, 1n, 1n)).toThrow(/disposed/);
  });

  it("holds 200,000 entries that come in address order", () => {
    const registry = new Registry();
    const bases = Array.from({ length: 200_000 }, (_, index) => BigInt(index + 1) * 16n);
    const entries = bases.map((base) => registry.register(1n, base, 16n));
    const stamps = bases.map((base) => registry.stamp(1n, [[base + 15n, 1n]]));
    entries.forEach((entry, index) => index % 3 && registry.release(entry));
    expect(stamps.every((stamp, index) => stamp.isCurrent() === (index % 3 === 0))).toBe(true);
    expect(bases.every((base, index) => (registry.stamp(1n, [[base, 16n]]) !== null) === (index % 3 === 0))).toBe(true);
    registry.dispose();
  });
});
