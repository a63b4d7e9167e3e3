// The arrays of large buffers, which load on demand.
import { createHash } from "node:crypto";
import { inspect } from "node:util";
import fc from "fast-check";
import { expect, test } from "vitest";
import { DTYPES } from "../../src/core/dtypes/dtypes.js";
import { simulate } from "../../src/index.js";
import { seeded } from "../property/boundaries.js";
import { ramp, valuesOf } from "./suite/support.js";

const [MIB, GIB] = [2 ** 20, 2 ** 30];

/** A kernel whose `runs` say, for each time that its twin began, whether its first array was a real one. */
function watched(device, twin) {
  const runs = [];
  const kernel = device.loadModule({ source: "k" }).kernel("k", {
    twin: (array, ...rest) => {
      runs.push(ArrayBuffer.isView(array) ? "real" : "lazy");
      return twin(array, ...rest);
    },
  });
  return (args, options) => {
    kernel.launch({ grid: 1, block: 1, args, ...options });
    return runs.splice(0);
  };
}

const LENGTH = 1100;
const index = fc.oneof(
  fc.integer({ min: -LENGTH - 5, max: LENGTH + 5 }),
  fc.constantFrom(undefined, 0, 512, 1024, LENGTH, 1.5, NaN, Infinity),
);
const isOdd = (value) => Number(value) % 2 === 1;

/** Each takes an array, a value for it, and three indices. */
const USES = {
  store: (array, value, at) => at in array && (array[at] += value),
  shape: (array) => [array.length, array.byteLength, array.byteOffset, array.BYTES_PER_ELEMENT, array.constructor],
  kind: (array) => [array instanceof array.constructor, Object.prototype.toString.call(array), "fill" in array],
  // `start` defaults to 0 because V8, against the standard, ignores `end` if `start` is undefined.
  fill: (array, value, start = 0, end) => array.fill(value, start, end) === array,
  slice: (array, _, start, end) => array.slice(start, end),
  setList: (array, value, at) => array.set([value, value], at),
  setOwn: (array, _, start, end, at) => array.set(array.subarray(start, end), at),
  copyWithin: (array, _, ...places) => array.copyWithin(...places) === array,
  reorder: (array, value) => (isOdd(value) ? array.reverse() : array.sort()) === array,
  copies: (array, value, at) => [array.toReversed(), array.toSorted(), array.with(at, value), array.join(), `${array}`],
  search: (array, value, at) => [
    array.at(at),
    array.indexOf(value, at),
    array.lastIndexOf(value),
    array.includes(value),
  ],
  find: (array) =>
    ["find", "findIndex", "findLast", "findLastIndex", "some", "every"].map((name) => array[name](isOdd)),
  iterate: (array) => [
    [...array],
    [...array.entries()].at(-1),
    [...array.keys()].at(-1),
    array.constructor.from(array),
  ],
  transform: (array, value) => [array.map((each) => each * value), array.filter(isOdd)],
  reduce: (array) => [array.reduce((sum, each) => sum - each), array.reduceRight((sum, each) => sum - each)],
  carry: (array) => array.forEach((each, at, same) => at + 1 < same.length && (same[at + 1] += each)),
};

test("an array that loads on demand does all that a typed array does", () => {
  const use = fc.tuple(fc.constantFrom(...Object.keys(USES)), fc.tuple(index, index), fc.nat(300), index, index, index);
  const property = fc.property(fc.constantFrom("i8", "u16", "f32", "i64"), fc.array(use), (dtype, uses) => {
    const valueOf = dtype === "i64" ? BigInt : Number;
    const outcomesOn = (array) =>
      uses.map(([name, bounds, value, ...places]) => {
        try {
          const result = USES[name](value % 2 ? array : array.subarray(...bounds), valueOf(value), ...places);
          return inspect(result, { maxArrayLength: null, breakLength: Infinity, compact: true });
        } catch (error) {
          return error.name;
        }
      });
    const real = DTYPES[dtype].HostArray.from(ramp(LENGTH), valueOf);
    const device = simulate();
    const buffer = device.from(dtype, real);
    let outcomes;
    const launch = watched(device, (array) => (outcomes = outcomesOn(array)));
    expect(launch([{ update: buffer, ranges: [{ offset: 0, length: LENGTH }] }])).toEqual(["lazy"]);
    expect(outcomes).toEqual(outcomesOn(real));
    expect(buffer.download().join()).toBe(real.join());
  });
  fc.assert(property, seeded(50));
});

test.each(Object.keys(DTYPES))("a twin touches both ends of an 8 GiB pool of %s", (dtype) => {
  const device = simulate();
  const pool = device.zeros(dtype, (8 * GIB) / DTYPES[dtype].bytes);
  const launch = watched(device, (array) => {
    array[array.length - 1]++;
    array.copyWithin(0, -2);
  });
  const graph = device.capture(() => launch([{ update: pool }]));
  graph.launch();
  expect(launch([{ update: pool }])).toEqual(["lazy", "lazy"]);
  for (const offset of [0, pool.length - 2]) expect(valuesOf(pool, { offset, length: 2 }).map(Number)).toEqual([0, 2]);
});

test("a twin that needs a real array starts again on one, and what it did before is undone", () => {
  const device = simulate();
  const pool = device.zeros("i32", MIB);
  const needs = [
    (array) => Atomics.load(array, 0),
    (array) => createHash("sha256").update(array.subarray(0, 4)),
    (array) => new DataView(array.buffer),
    (array) => array.reduce((sum, each) => sum + each),
    (array) => ramp(MIB / 8).forEach((at) => array[8 * at + 7]),
  ];
  for (const need of needs) {
    const launch = watched(device, (array) => (array[0]++, need(array)));
    expect(launch([{ update: pool }])).toEqual(["lazy", "real"]);
  }
  expect(valuesOf(pool, { length: 1 })).toEqual([needs.length]);
});

test("a twin that writes a whole array gets a real one at once, for as long as it does", () => {
  const device = simulate();
  const pool = device.zeros("f32", MIB);
  let steps = 0;
  const launch = watched(device, (array, length) => {
    for (let at = 0; at < length; at++, steps++) array[at]++;
  });
  const runsFor = (length, options) => launch([{ update: pool }, { u32: length }], options).join();
  expect([runsFor(100), runsFor(MIB)]).toEqual(["lazy", "lazy,real"]);
  expect(steps - 100 - MIB).toBeLessThan(6);
  expect([runsFor(MIB), runsFor(1), runsFor(1), runsFor(1, { grid: MIB })]).toEqual(["real", "real", "lazy", "real"]);
  expect(valuesOf(pool, { offset: 99, length: 2 })).toEqual([3, 2]);
});

test("what no real array can hold is refused at once, and a twin's own error is its own", () => {
  const device = simulate();
  const pool = device.zeros("u8", 8 * GIB);
  const attempt = (twin) => () => watched(device, twin)([{ update: pool }]);
  expect(attempt((array) => array.buffer)).toThrow(/as one real array, which is too large.*slice\(\)/);
  for (const twin of [(array) => array.fill(1), (array) => array.slice(), (array) => array.forEach(() => {})])
    expect(attempt(twin)).toThrow(/over the simulator's limit of 4 GiB/);
  expect(attempt((array) => Atomics.add(array, 0, 1))).toThrow(/typed array.*too large to be a real one/);
  const own = new RangeError("own");
  const failing = (array) => {
    array[0] = 1;
    throw own;
  };
  expect(attempt(failing)).toThrow(own);
  expect(valuesOf(pool, { length: 1 })).toEqual([0]);
  attempt((array) => expect(inspect(array.subarray(0, 4))).toMatch(/^Uint8Array\(4\) \[loaded on demand/))();
});

test("a pool that is written an element at a time does not keep a leaf for each", () => {
  const device = simulate();
  const pool = device.empty("f32", 2 * GIB);
  const launch = watched(device, (array, at) => (array[at] = at));
  for (let at = 0; at < 2048; at++) launch([{ write: pool }, { u32: at }]);
  // With one leaf for each element, the rope's height would be 11.
  expect(pool.target.load().height).toBeLessThan(9);
  expect(valuesOf(pool, { length: 2048 })).toEqual(ramp(2048));
});
