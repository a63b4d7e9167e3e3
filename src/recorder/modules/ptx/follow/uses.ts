// Collects what a kernel does through each origin.
import { type Pointer, USE } from "../../module.js";
import type { StateSpace } from "../text/code.js";
import type { Budget } from "./budget.js";
import type { Origin } from "./origins.js";
import { isBase, mayFall, ROLE, type Term, type Value } from "./values.js";

export type Shift = NonNullable<Pointer["shift"]>;

export interface Access {
  readonly space: StateSpace;
  /** Added to the address. */
  readonly offset: number;
  readonly bytes: number;
  readonly use: number;
}

export const BEYOND = USE.readsBeyond | USE.writesBeyond;
const NO_ORIGINS: readonly Origin[] = [];

export class Uses {
  /** The `USE` bits of each origin. Uses of a "loaded" origin are noted on its root, as `BEYOND` bits. */
  readonly byOrigin = new Map<Origin, number>();
  /** Each origin's shift, if all its accesses so far have the same one. */
  readonly shifts = new Map<Origin, Shift | undefined>();
  /** By root, the addresses that were stored in global memory through it. */
  private readonly stored = new Map<Origin, Set<Origin>>();

  constructor(
    /** The offsets of the parameters that are declared to be pointers. */
    private readonly declared: ReadonlySet<number>,
    private readonly budget: Budget,
  ) {}

  clear(): void {
    this.byOrigin.clear();
    this.shifts.clear();
    this.stored.clear();
  }

  roleOfField(offset: number, bytes: number): number {
    return bytes < 8 ? ROLE.number : this.declared.has(offset) ? ROLE.sure : ROLE.base;
  }

  /** Notes an access, and gives the origins through which it may reach global memory. */
  note(address: Value, { space, offset, bytes, use }: Access): readonly Origin[] {
    const { terms, places } = address;
    if (terms.length === 0 || space === "shared" || space === "private") return NO_ORIGINS;
    // No term looks like an address, but the access needs one, so any term may be it.
    const isLost = !terms.some(isBase) && (space === "global" || places.length === 0);
    const shift = shiftOf(address);
    const below = mayFall(address) || address.constant + offset < 0 ? USE.below : 0;
    const reached: Origin[] = [];
    for (const term of terms) {
      if (term.role < ROLE.doubtful && !isLost && !(term.role === ROLE.byteIndex && bytes > 1)) continue;
      const { origin } = term;
      const own = shift.find((one) => one.origin !== origin);
      const isAlone = own && shift.length === (shift.includes(term) ? 2 : 1);
      const known = isBase(term) || origin.kind === "loaded" ? use : USE.unknown;
      this.add(origin, known | below, isAlone ? own : undefined);
      reached.push(origin);
    }
    return reached;
  }

  /** Notes a use of whatever in the value may be an address. */
  noteAll({ terms }: Value, use: number): void {
    for (const { origin, role } of terms) if (role !== ROLE.number) this.add(origin, use);
  }

  noteStored(through: Origin, { terms }: Value): void {
    const root = through.kind === "loaded" ? through.root : through;
    this.budget.spend(terms.length);
    for (const { origin, role } of terms) {
      if (role === ROLE.number) continue;
      if (!this.stored.get(root)?.add(origin)) this.stored.set(root, new Set([origin]));
    }
  }

  add(origin: Origin, use: number, shiftedBy?: Term): void {
    if (origin.kind === "loaded") {
      const reads = use & (USE.reads | USE.atomics | USE.unknown | USE.readsBeyond) ? USE.readsBeyond : 0;
      const writes = use & (USE.writes | USE.atomics | USE.unknown | USE.writesBeyond) ? USE.writesBeyond : 0;
      this.byOrigin.set(origin.root, (this.byOrigin.get(origin.root) ?? 0) | reads | writes | (use & USE.below));
      return;
    }
    this.byOrigin.set(origin, (this.byOrigin.get(origin) ?? 0) | use);
    const field = shiftedBy?.origin;
    const shift =
      shiftedBy && field?.kind === "field"
        ? { offset: field.offset, bytes: field.bytes, scale: shiftedBy.factor }
        : undefined;
    const old = this.shifts.has(origin) ? this.shifts.get(origin) : shift;
    const agrees = old?.offset === shift?.offset && old?.bytes === shift?.bytes && old?.scale === shift?.scale;
    this.shifts.set(origin, agrees ? shift : undefined);
  }

  /**
   * Storing an address in global memory is not a use of it, unless the kernel also follows pointers that it loads from
   * there. This adds the uses for that case.
   */
  settle(): void {
    for (let hasGrown = true; hasGrown;) {
      hasGrown = false;
      for (const [root, origins] of this.stored) {
        this.budget.spend(1);
        const use = this.byOrigin.get(root) ?? 0;
        if (root.kind !== "foreign" && (use & (BEYOND | USE.unknown)) === 0) continue;
        const isOnlyRead = root.kind !== "foreign" && (use & (USE.writesBeyond | USE.unknown)) === 0;
        for (const origin of origins)
          this.add(origin, isOnlyRead && origin.kind === "loaded" ? USE.reads : USE.unknown);
        this.stored.delete(root);
        hasGrown = true;
      }
    }
  }
}

/**
 * The parameters that are added to an address, times a positive constant. If it is unclear which of two parameters is
 * the address, both are listed.
 */
function shiftOf(address: Value): readonly Term[] {
  if (address.terms.length < 2 || mayFall(address)) return [];
  return address.terms.filter(
    ({ origin, factor, role, isAlways }) =>
      origin.kind === "field" && isAlways && Number.isSafeInteger(factor) && factor > 0 && role < ROLE.sure,
  );
}
