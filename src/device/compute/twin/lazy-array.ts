// The `Proxy` that makes elements which are loaded on demand behave like a typed array.
import { DTYPES, type HostArray } from "../../../core/dtypes/dtypes.js";
import { newHostArray } from "../../memory/scope-arrays.js";
import type { Elements } from "./elements.js";

type Verb = "reads" | "writes";

/** See chunked-array.ts. */
interface Store {
  readonly elements: Elements;
  readonly watch: { knowsLength: boolean } | undefined;
  get(index: number): number | bigint;
  set(index: number, value: number | bigint): void;
  eachPart(start: number, end: number, verb: Verb, visit: (part: HostArray, done: number) => void): void;
  expect(length: number, accesses: number): void;
  needWhole(): never;
  missed(verb: Verb, index: number): void;
}

/** The methods below are typed for one kind of array, but work on all kinds, including arrays of bigints. */
type Numbers = Float64Array;
type Callback = (value: number, index: number, array: Numbers) => number;
type Method = (this: Numbers, ...parameters: never[]) => unknown;

const INSPECT = Symbol.for("nodejs.util.inspect.custom");

/** The `Proxy`'s target: `length` elements from `first` on. */
class Window {
  constructor(
    readonly store: Store,
    readonly first: number,
    readonly length: number,
  ) {}

  /** An index as a method takes it, where a negative one counts from the end. */
  clamp(index: number | undefined, orElse: number): number {
    const whole = index === undefined ? orElse : Math.trunc(index) || 0;
    return whole < 0 ? Math.max(this.length + whole, 0) : Math.min(whole, this.length);
  }

  bounds(start: number | undefined, end: number | undefined): [start: number, end: number] {
    const from = this.clamp(start, 0);
    return [this.first + from, this.first + Math.max(from, this.clamp(end, this.length))];
  }

  newArray(length: number): Numbers {
    this.store.expect(length, 0);
    return newHostArray(this.store.elements.dtype, length) as Numbers;
  }

  [INSPECT](this: Numbers): string {
    return `${this[Symbol.toStringTag]}(${this.length}) [loaded on demand: see a slice() of it]`;
  }
}

const windows = new WeakMap<object, Window>();

const OWN_METHODS: Record<string, Method> = {
  subarray(start?: number, end?: number) {
    const window = windows.get(this)!;
    const [from, to] = window.bounds(start, end);
    return lazyArrayOf(window.store, from, to - from);
  },
  slice(start?: number, end?: number) {
    const window = windows.get(this)!;
    const [from, to] = window.bounds(start, end);
    const copy = window.newArray(to - from);
    window.store.eachPart(from, to, "reads", (part, done) => copy.set(part as Numbers, done));
    return copy;
  },
  fill(value: number, start?: number, end?: number) {
    const window = windows.get(this)!;
    const [from, to] = window.bounds(start, end);
    window.store.expect(to - from, 0);
    window.store.eachPart(from, to, "writes", (part) => (part as Numbers).fill(value));
    return this;
  },
  set(source: Numbers, offset?: number) {
    const window = windows.get(this)!;
    const at = Math.trunc(offset ?? 0) || 0;
    if (at < 0 || at + source.length > this.length) throw new RangeError("offset is out of bounds");
    const values = window.newArray(source.length);
    values.set(windows.has(source) ? source.slice() : source);
    const [from, to] = window.bounds(at, at + values.length);
    window.store.eachPart(from, to, "writes", (part, done) =>
      (part as Numbers).set(values.subarray(done, done + part.length)),
    );
  },
  copyWithin(target: number, start?: number, end?: number) {
    const at = windows.get(this)!.clamp(target, 0);
    this.set(this.subarray(start, end).subarray(0, this.length - at), at);
    return this;
  },
  sort(compare?: (one: number, other: number) => number) {
    this.set(this.slice().sort(compare));
    return this;
  },
  reverse() {
    this.set(this.slice().reverse());
    return this;
  },
  map(callback: Callback, self: unknown) {
    const results = windows.get(this)!.newArray(this.length);
    this.forEach((value, index) => (results[index] = callback.call(self, value, index, this)));
    return results;
  },
  filter(callback: Callback, self: unknown) {
    const kept: number[] = [];
    this.forEach((value, index) => callback.call(self, value, index, this) && kept.push(value));
    const results = windows.get(this)!.newArray(kept.length);
    results.set(kept);
    return results;
  },
};

/** The methods of `Array` need only a length and indexed elements, so they work on the proxy too. */
const ofLists = Array.prototype as unknown as Record<PropertyKey, Method>;
const METHODS = new Map<PropertyKey, Method>(Object.entries(OWN_METHODS));
for (const name of [
  ...["at", "entries", "keys", "values", Symbol.iterator, "every", "some", "includes", "indexOf", "lastIndexOf"],
  ...["find", "findIndex", "findLast", "findLastIndex"],
])
  METHODS.set(name, ofLists[name]);
for (const name of ["forEach", "reduce", "reduceRight"]) {
  METHODS.set(name, function (...parameters) {
    windows.get(this)!.store.expect(this.length, this.length);
    return ofLists[name].apply(this, parameters);
  });
}
for (const name of ["join", "toString", "toLocaleString", "toReversed", "toSorted", "with"]) {
  METHODS.set(name, function (...parameters) {
    const copy = this.slice();
    return (Reflect.get(copy, name) as Method).apply(copy, parameters);
  });
}

/** To a typed array every key that spells a number is an index, even "-1" and "NaN". */
function indexOf(key: string | symbol): number | undefined {
  if (typeof key === "symbol") return undefined;
  const index = Number(key);
  return Number.isNaN(index) && key !== "NaN" ? undefined : index;
}

const has = ({ length }: Window, index: number): boolean => Number.isInteger(index) && index >= 0 && index < length;
const typeOf = ({ store }: Window): (typeof DTYPES)["f64"]["HostArray"] =>
  DTYPES[store.elements.dtype as "f64"].HostArray;
const prototypeOf = (window: Window): object => Reflect.get(typeOf(window), "prototype") as object;

const HANDLER: ProxyHandler<Window> = {
  get(window, key): unknown {
    const { store, first, length } = window;
    if (key === "length") {
      if (store.watch && length === store.elements.length) store.watch.knowsLength = true;
      return length;
    }
    const index = indexOf(key);
    if (index !== undefined)
      return has(window, index) ? store.get(first + index) : store.missed("reads", first + index);
    if (key === "byteLength") return length * store.elements.hostBytes;
    if (key === "byteOffset") return first * store.elements.hostBytes;
    if (key === "buffer") return store.needWhole();
    if (key === Symbol.toStringTag) return typeOf(window).name;
    return METHODS.get(key) ?? Reflect.get(prototypeOf(window), key);
  },
  set(window, key, value: number) {
    const { store, first } = window;
    const index = indexOf(key) ?? store.needWhole();
    if (has(window, index)) store.set(first + index, value);
    else store.missed("writes", first + index);
    return true;
  },
  has(window, key) {
    const index = indexOf(key);
    return index === undefined ? key in prototypeOf(window) : has(window, index);
  },
  getPrototypeOf: prototypeOf,
  ownKeys: ({ store }) => store.needWhole(),
  getOwnPropertyDescriptor: ({ store }, key) => (indexOf(key) === undefined ? undefined : store.needWhole()),
};

export function lazyArrayOf(store: Store, first: number, length: number): HostArray {
  const window = new Window(store, first, length);
  const array = new Proxy(window, HANDLER);
  windows.set(array, window);
  return array as unknown as HostArray;
}
