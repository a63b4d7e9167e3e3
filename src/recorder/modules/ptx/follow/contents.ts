// What a stack frame, a call's arguments or a variable in shared memory may hold. The order of stores is ignored: a
// load may give any value that is ever stored there.
import type { Budget } from "./budget.js";
import { isWide, type Origins } from "./origins.js";
import { combine, slice } from "./pieces.js";
import { type Area, gcd, lowestOffset, type Place } from "./places.js";
import { scale, scramble } from "./sums.js";
import { isBase, join, ROLE, soleTerm, type Term, type Value, valueFrom, withoutPlaces, withRoles } from "./values.js";

export interface Cell {
  readonly offset: number;
  readonly bytes: number;
  /** Unless this is 0, the value is at some multiple of it past `offset`, and before `end`. */
  readonly stride: number;
  readonly end: number;
  value: Value;
}

export class Contents implements Area {
  /** The cells at exact offsets, by their offset divided by 8. */
  private readonly exact = new Map<number, Cell[]>();
  private readonly indexed: Cell[] = [];
  readonly cells: Cell[] = [];
  /** Caches indexed loads until a store changes something. Unrolled loops repeat the same load many times. */
  private known?: Map<string, Value | undefined>;

  constructor(
    readonly kind: "private" | "shared",
    private readonly origins: Origins,
    private readonly budget: Budget,
  ) {}

  /** Gives whether the store changed what the memory may hold. */
  store(place: Place, bytes: number, value: Value, isAgain: boolean): boolean {
    const { stride } = place;
    const [offset, end] = stride === 0 ? [place.offset, place.offset + bytes] : [lowestOffset(place), place.end];
    const group = Math.floor(offset / 8);
    const near = stride === 0 ? (this.exact.get(group) ?? []) : this.indexed;
    this.budget.spend(near.length);
    const cell = near.find(
      (one) => one.offset === offset && one.bytes === bytes && one.stride === stride && one.end === end,
    );
    if (cell && cell.value === (cell.value = join(cell.value, value, isAgain))) return false;
    this.known = undefined;
    if (cell) return true;
    this.budget.spend(8);
    near.push({ offset, bytes, stride, end, value });
    this.cells.push(near[near.length - 1]);
    if (stride === 0) this.exact.set(group, near);
    return true;
  }

  load(place: Place, bytes: number): Value | undefined {
    if (place.stride === 0 && this.indexed.length === 0) return this.loadExact(place.offset, bytes);
    if (this.cells.length === 0) return undefined;
    const key = `${place.stride === 0 ? place.offset : lowestOffset(place)} ${place.stride} ${place.end} ${bytes}`;
    const known = (this.known ??= new Map());
    if (!known.has(key)) known.set(key, this.search(place, bytes));
    return known.get(key);
  }

  private search(place: Place, bytes: number): Value | undefined {
    const { stride } = place;
    const [offset, end] = stride === 0 ? [place.offset, place.offset + bytes] : [lowestOffset(place), place.end];
    let value = stride === 0 ? this.loadExact(offset, bytes) : this.loadIndexed(place, bytes);
    const field = stride === 0 && bytes === 8 ? this.cellAt(offset, bytes)?.value : undefined;
    const isPointerField = field !== undefined && !isData(field);
    for (const cell of this.indexed) {
      this.budget.spend(1 + cell.value.terms.length);
      if (cell.offset >= end || cell.end <= offset) continue;
      if (isPointerField && this.isDataArray(cell)) continue;
      const period = gcd(stride, cell.stride);
      const into = (((offset - cell.offset) % period) + period) % period;
      if (into >= cell.bytes && into + bytes <= period) continue;
      const isWithin = into + bytes <= cell.bytes;
      value = join(value, isWithin ? slice(this.origins, cell.value, into, bytes) : garbled(cell.value, bytes));
    }
    return value;
  }

  /**
   * Whether an indexed cell is an array of plain data. PTX does not say where an array ends, so an index seems to reach
   * the fields and variables after it. But if only data is stored by index, and the first element is not a pointer,
   * then a pointer further on is not one of the elements.
   */
  private isDataArray({ offset, bytes, value }: Cell): boolean {
    const first = this.cellAt(offset, 8);
    const isBytewiseCopy = bytes === 1 && value.terms.some(isPieceOfParameter);
    return !isBytewiseCopy && isData(value) && (!first || isData(first.value));
  }

  private cellAt(offset: number, bytes: number): Cell | undefined {
    return this.exact.get(Math.floor(offset / 8))?.find((cell) => cell.offset === offset && cell.bytes === bytes);
  }

  private loadExact(offset: number, bytes: number): Value | undefined {
    let whole: Value | undefined;
    let pieced: Value | undefined;
    for (let at = offset - 7 - ((offset - 7) & 7); at < offset + bytes && at + 8 > at; at += 8) {
      for (const cell of this.exact.get(at / 8) ?? []) {
        const [start, end] = [Math.max(cell.offset, offset), Math.min(cell.end, offset + bytes)];
        if (start >= end) continue;
        this.budget.spend(1 + cell.value.terms.length);
        const part = slice(this.origins, cell.value, start - cell.offset, end - start);
        if (end - start === bytes) whole = join(whole, part);
        else {
          const placed = scale(part, 256 ** (start - offset));
          pieced = pieced ? combine(this.origins, pieced, placed) : placed;
        }
      }
    }
    return pieced ? join(whole, bytes === 8 ? pieced : withRoles(pieced, () => ROLE.number)) : whole;
  }

  private loadIndexed(place: Place, bytes: number): Value | undefined {
    const { stride } = place;
    const first = lowestOffset(place);
    const offsets = new Set<number>();
    this.budget.spend(this.cells.length);
    for (const cell of this.cells) {
      if (cell.stride !== 0 || cell.offset >= place.end) continue;
      const lowest = Math.max(0, Math.ceil((cell.offset - bytes + 1 - first) / stride));
      for (let index = lowest, count = 0; first + index * stride < cell.end && count < 16; index++, count++) {
        if (first + index * stride + bytes <= place.end) offsets.add(first + index * stride);
      }
    }

    // A debug build indexes a copy of a parameter. That must give what indexing the parameter itself gives.
    let value: Value | undefined;
    const holdsData = this.indexed.some(
      (cell) => cell.offset === first && cell.stride === stride && this.isDataArray(cell),
    );
    const copied = new Map<number, number[]>();
    for (const offset of [...offsets].sort((a, b) => a - b)) {
      const one = this.loadExact(offset, bytes);
      const term = one && soleTerm(one);
      if (one && holdsData && !isData(one)) {
        value = join(
          value,
          withRoles(withoutPlaces(one), ({ role }) => Math.min(role, ROLE.doubtful)),
        );
      } else if (term?.origin.kind === "field" && term.factor === 1 && term.origin.bytes === bytes) {
        const distance = term.origin.offset - offset;
        if (!copied.get(distance)?.push(term.origin.offset)) copied.set(distance, [term.origin.offset]);
      } else if (one) value = join(value, bytes < 8 && !this.cellAt(offset, bytes) ? withoutPlaces(one) : one);
      this.budget.spend(value?.terms.length ?? 0);
    }
    for (const fields of copied.values()) {
      const [offset, end] = [fields[0], fields[fields.length - 1] + bytes];
      const isRun = fields.length > 1 && end - bytes - offset === (fields.length - 1) * stride;
      const origins = isRun
        ? [this.origins.slots({ offset, bytes, stride, start: offset, end })]
        : fields.map((field) => this.origins.field(field, bytes));
      for (const origin of origins) this.budget.spend((value = join(value, valueFrom(origin))).terms.length);
    }
    return value;
  }
}

const isPieceOfParameter = ({ origin }: Term): boolean =>
  origin.kind === "slots" || (origin.kind === "field" && isWide(origin));
const isData = ({ terms, places }: Value): boolean =>
  places.length === 0 && terms.every((term) => term.origin.kind === "loaded" || !isBase(term));

/** The value of a load that overlaps `value` at an unknown alignment. */
function garbled(value: Value, bytes: number): Value {
  return scramble(value, value, false, undefined, () => (bytes === 8 ? ROLE.doubtful : ROLE.number));
}
