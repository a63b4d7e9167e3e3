import { describeValue, InputError } from "../support/index.js";
import { wasmBase64 } from "../wasm/generated/registry.js";
import { instantiate, wasmMemoryLimit } from "../wasm/instantiate.js";

/** Identifies one registration. It is opaque, never 0, and never valid again once it is released. */
export type RegistryEntry = bigint;

export type PointerRange = readonly [pointer: bigint, bytes: bigint];

/** A live entry, and the range that it was registered with. */
export interface FoundEntry {
  readonly entry: RegistryEntry;
  readonly base: bigint;
  readonly bytes: bigint;
}

export interface Stamp {
  /** True until one of the stamped entries is released. Then it stays false, even if the address is reused. */
  isCurrent(): boolean;
}

/** See assembly/modules/registry.ts. */
interface RegistryModule {
  create(): number;
  dispose(registry: number): void;
  register(registry: number, context: bigint, base: bigint, bytes: bigint): number;
  release(registry: number, handle: number): number;
  find(registry: number, context: bigint, pointer: bigint, bytes: bigint): number;
  findAny(registry: number, context: bigint, pointer: bigint, bytes: bigint): number;
  baseOf(registry: number, handle: number): bigint;
  bytesOf(registry: number, handle: number): bigint;
  isLive(registry: number, handle: number): number;
}

/** A registry's address in the module, or 0 once it is disposed. Its stamps share this, and so keep it alive. */
interface Place {
  address: number;
  /** How many entries it has released. A stamp need not look again until this changes. */
  releases: number;
}

const REFUSED = 0;
const RECORDS = "registries and their entries";

let wasm: RegistryModule;
let forgottenRegistries: FinalizationRegistry<number>;

function startModule(): void {
  wasm = instantiate<RegistryModule>(wasmBase64);
  forgottenRegistries = new FinalizationRegistry(wasm.dispose);
}

/** Whether a bigint is from 1 to 2^64 - 1. WebAssembly would wrap any other round in silence. */
function isPositiveU64(what: string, value: unknown): boolean {
  if (typeof value !== "bigint") throw new InputError(`A registry's ${what} is a bigint, not ${describeValue(value)}.`);
  return value !== 0n && BigInt.asUintN(64, value) === value;
}

function notRanges(): never {
  throw new InputError("A stamp's ranges are a list of pairs: [[pointer, bytes], …].");
}

class EntryStamp implements Stamp {
  readonly #place: Place;
  readonly #handles: number[];
  #checkedAt: number;
  #wasCurrent = true;

  constructor(place: Place, handles: number[]) {
    this.#place = place;
    this.#handles = handles;
    this.#checkedAt = place.releases;
  }

  isCurrent(): boolean {
    const { address, releases } = this.#place;
    if (address === 0 || !this.#wasCurrent) return false;
    if (releases === this.#checkedAt) return true;
    this.#checkedAt = releases;
    return (this.#wasCurrent = this.#handles.every((handle) => wasm.isLive(address, handle)));
  }
}

/** The live address ranges of each context, with stamps that notice when a range is released and its address reused. */
export class Registry {
  readonly #place: Place;

  constructor() {
    if (!wasm) startModule();
    this.#place = { address: wasm.create(), releases: 0 };
    if (this.#place.address === 0) throw wasmMemoryLimit(RECORDS);
    forgottenRegistries.register(this.#place, this.#place.address, this.#place);
  }

  /** Throws on a zero argument, on an end that does not fit in 64 bits, and on overlap with a live entry of `context`. */
  register(context: bigint, base: bigint, bytes: bigint): RegistryEntry {
    const registry = this.#live();
    const refuse = (why: string): InputError =>
      new InputError(`Cannot register ${bytes} bytes at address ${base} in context ${context}: ${why}.`);
    if (!isPositiveU64("context", context) || !isPositiveU64("base", base) || !isPositiveU64("bytes", bytes)) {
      throw refuse("none may be zero, negative or wider than 64 bits");
    }
    if (!isPositiveU64("end", base + bytes)) throw refuse("the end overflows 64 bits");
    const handle = wasm.register(registry, context, base, bytes);
    if (handle > 0) return BigInt(handle);
    throw handle === REFUSED ? refuse("they overlap a live entry") : wasmMemoryLimit(RECORDS);
  }

  release(entry: RegistryEntry): void {
    if (isPositiveU64("entry", entry) && wasm.release(this.#live(), Number(entry))) return void this.#place.releases++;
    throw new InputError(`The entry ${entry} is stale or foreign: it was released, or is not of this registry.`);
  }

  /** The live entry of `context` that holds `pointer`, or null. With `bytes`, the lowest that overlaps the range. */
  find(context: bigint, pointer: bigint, bytes = 1n): FoundEntry | null {
    const registry = this.#live();
    const isAddress = isPositiveU64("pointer", pointer) || pointer === 0n;
    if (!isPositiveU64("context", context) || !isPositiveU64("bytes", bytes) || !isAddress) return null;
    const handle = wasm.findAny(registry, context, pointer, bytes);
    if (handle === REFUSED) return null;
    // WebAssembly gives 64 bits back as signed.
    const base = BigInt.asUintN(64, wasm.baseOf(registry, handle));
    return { entry: BigInt(handle), base, bytes: BigInt.asUintN(64, wasm.bytesOf(registry, handle)) };
  }

  /**
   * Stamps the entries that hold these ranges. Returns null if the list is empty, or if a range is empty or does not
   * lie inside one live entry of `context`.
   */
  stamp(context: bigint, ranges: readonly PointerRange[]): Stamp | null {
    const registry = this.#live();
    if (!Array.isArray(ranges)) notRanges();
    if (!isPositiveU64("context", context) || ranges.length === 0) return null;
    const handles = new Array<number>(ranges.length);
    for (let index = 0; index < ranges.length; index++) {
      const range = ranges[index];
      if (!Array.isArray(range)) notRanges();
      const pointer = range[0];
      const bytes = range[1];
      if (!isPositiveU64("pointer", pointer) || !isPositiveU64("bytes", bytes)) return null;
      handles[index] = wasm.find(registry, context, pointer, bytes);
      if (handles[index] === REFUSED) return null;
    }
    return new EntryStamp(this.#place, handles);
  }

  /** Releases every entry, so no stamp is current any more. Any later call but `dispose` is an error. */
  dispose(): void {
    if (this.#place.address === 0) return;
    forgottenRegistries.unregister(this.#place);
    wasm.dispose(this.#place.address);
    this.#place.address = 0;
  }

  #live(): number {
    const { address } = this.#place;
    if (address === 0) throw new InputError("This registry was disposed.");
    return address;
  }
}
