// Loads, stores and copies. Global memory is only noted as used; of any other, the contents are followed.
import { type Field, USE } from "../../module.js";
import type { Budget } from "./budget.js";
import { Contents } from "./contents.js";
import type { Origins } from "./origins.js";
import { type Area, lowestOffset, moved, type Place, placeAt } from "./places.js";
import { slice } from "./pieces.js";
import { isPlain, join, pointingAt, ROLE, SOME_NUMBER, type Value, valueFrom } from "./values.js";
import type { Access, Uses } from "./uses.js";

const PARAMETERS: Area = { kind: "parameters" };
/** The size limit of a kernel's parameters. A longer copy is treated as one of unknown size. */
const LONGEST_EXACT_COPY = 32768;

export class Memory {
  /** Whether a store has added something since this was last cleared. */
  hasChanged = false;
  /** True from the second round of the walk on. See `join`. */
  isAgain = false;
  private readonly shared = new Map<unknown, Place>();
  /** What was stored in shared or local memory at an address that was not followed. */
  private stray: Value | undefined;

  constructor(
    private readonly origins: Origins,
    private readonly uses: Uses,
    private readonly budget: Budget,
  ) {}

  addressOfParameter({ offset, bytes }: Field): Value {
    return pointingAt(placeAt(PARAMETERS, offset, offset + bytes));
  }

  allocate(bytes: number): Value {
    return pointingAt(placeAt(new Contents("private", this.origins, this.budget), 0, bytes));
  }

  /** All arrays without a size begin at the same address. */
  addressOfShared(variable: { readonly bytes: number }): Value {
    const key = variable.bytes === 0 ? "dynamic" : variable;
    const place = this.shared.get(key) ?? placeAt(new Contents("shared", this.origins, this.budget), 0, Infinity);
    this.shared.set(key, place);
    return pointingAt(place);
  }

  load(address: Value, access: Access): Value {
    const { bytes, space } = access;
    let value: Value | undefined;
    for (const origin of this.uses.note(address, access)) {
      value = join(value, valueFrom(this.origins.loadedThrough(origin), bytes === 8 ? ROLE.base : ROLE.number));
      this.budget.spend(value.terms.length);
    }
    if (space === "global") return value ?? SOME_NUMBER;
    const isLost = space === "shared" && address.places.length === 0;
    for (const place of isLost ? this.allShared() : address.places) {
      const one = this.loadAt(access.offset === 0 ? place : moved(place, access.offset, 0, false), bytes);
      if (one) value = join(value, one);
      if (place.area.kind === "shared") value = join(value, SOME_NUMBER);
      if (place.area !== PARAMETERS && this.stray) value = join(value, this.stray);
    }
    if (this.stray && address.places.length === 0 && space !== "generic") value = join(value, this.stray);
    return value ?? SOME_NUMBER;
  }

  store(address: Value, access: Access, whole: Value): void {
    if (access.space === "shared" && isPlain(whole)) return;
    const value = slice(this.origins, whole, 0, access.bytes);
    for (const origin of this.uses.note(address, access)) this.uses.noteStored(origin, value);
    if (access.space === "global") return;
    for (const place of address.places) this.storeAt(moved(place, access.offset, 0, false), access.bytes, value);
    if (address.places.length === 0 && access.space !== "generic" && !isPlain(value)) {
      if (this.stray !== (this.stray = join(this.stray, value, this.isAgain))) this.hasChanged = true;
    }
  }

  copy(target: Value, source: Value, bytes: number, use: number): void {
    const each = (offset: number, size: number, used: number): Access => ({
      space: "generic",
      offset,
      bytes: size,
      use: used,
    });
    const [{ area, offset, stride } = { area: PARAMETERS, offset: 0, stride: 0 }] = source.places;
    if (bytes > LONGEST_EXACT_COPY) {
      const anywhere = (address: Value, step: number): Value => ({
        ...address,
        places: address.places.map((place) => moved(place, 0, step, false)),
      });
      this.store(anywhere(target, 8), each(0, 8, use), this.load(anywhere(source, 8), each(0, 8, USE.reads)));
    } else if (area instanceof Contents && source.places.length === 1 && source.terms.length === 0 && stride === 0) {
      // Cell by cell, so that small fields stay apart.
      this.budget.spend(area.cells.length);
      this.uses.note(target, each(0, 8, use));
      for (const cell of area.cells.filter((one) => one.offset < offset + bytes && one.end > offset)) {
        const start = Math.max(cell.offset, offset);
        if (cell.stride !== 0) return this.copyWords(target, source, bytes, use);
        const size = Math.min(cell.end, offset + bytes) - start;
        this.store(target, each(start - offset, size, use), slice(this.origins, cell.value, start - cell.offset, size));
      }
    } else this.copyWords(target, source, bytes, use);
  }

  /** Notes a use of every address in a value, and in the followed memory that it points to, at any depth. */
  useAllIn(value: Value, use: number): void {
    const seen = new Set<string>();
    const areas = new Map<Area, number>();
    const waiting = [value];
    for (let next; (next = waiting.pop());) {
      this.uses.noteAll(next, use);
      this.budget.spend(1 + next.terms.length + next.places.length);
      for (const place of next.places) {
        if (!areas.has(place.area)) areas.set(place.area, areas.size);
        const key = [areas.get(place.area), place.start].join();
        if (seen.size === seen.add(key).size) continue;
        const held = this.loadAt({ ...place, offset: place.start, stride: 8, falls: false }, 8);
        if (held) waiting.push(held);
      }
    }
  }

  /**
   * Notes that the value is passed to unknown code, which may use any address in it, and store its own through them.
   */
  escape(value: Value): void {
    this.useAllIn(value, USE.unknown);
    for (const place of value.places) {
      this.storeAt({ ...place, offset: place.start, stride: 8 }, 8, valueFrom(this.origins.foreign));
    }
  }

  escapeShared(): void {
    for (const place of this.allShared()) this.useAllIn(pointingAt(place), USE.unknown);
  }

  private copyWords(target: Value, source: Value, bytes: number, use: number): void {
    for (let offset = 0; offset < bytes; offset += 8) {
      const word = { space: "generic", offset, bytes: Math.min(8, bytes - offset) } as const;
      this.budget.spend(4);
      this.store(target, { ...word, use }, this.load(source, { ...word, use: USE.reads }));
    }
  }

  private allShared(): Place[] {
    this.budget.spend(this.shared.size);
    return [...this.shared.values()].map((place) => moved(place, 0, 1, true));
  }

  private loadAt(place: Place, bytes: number): Value | undefined {
    const { area, offset, stride, start, end } = place;
    if (place.isDivided) return undefined;
    if (area instanceof Contents) return area.load(place, bytes);
    if (stride !== 0) return valueFrom(this.origins.slots({ offset: lowestOffset(place), bytes, stride, start, end }));
    return valueFrom(this.origins.field(offset, bytes), this.uses.roleOfField(offset, bytes));
  }

  private storeAt(place: Place, bytes: number, value: Value): void {
    // Plain numbers are not recorded for shared memory, since `load` always assumes that it may give one.
    if (!(place.area instanceof Contents) || place.isDivided || (place.area.kind === "shared" && isPlain(value)))
      return;
    if (place.area.store(place, bytes, value, this.isAgain)) this.hasChanged = true;
  }
}
