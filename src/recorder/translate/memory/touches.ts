// From the addresses that one op touches to ranges of named buffers.
import { PAGE_BYTES } from "../../../core/simulator/index.js";
import type { AddressMap, Owner } from "./address-map.js";
import { type AccessKind, guessOf, isGuess } from "../work/accesses.js";
import type { Memory } from "./memory.js";
import { type Misstep, type RangeLists, rangeOf } from "./ranges.js";

/** The driver keeps the heap of device code below this, and announces nothing there. */
const LOWEST_VARIABLE = 2 ** 40;
/** Only a library call with a wrong size reaches so far through memory that nothing allocated. */
const MOST_VARIABLE_BYTES = 2 ** 34;
/** A library call may be given any size, and a plan's numbers must stay exact. */
const END_OF_ADDRESSES = 2 ** 52;
/** A kernel may load a whole vector, or swap a whole word, of which only a part is its tensor's. */
const WIDEST_BYTES: Partial<Record<AccessKind, number>> = { reads: 16, atomics: 4 };

export interface Pointers {
  /** The addresses that the op was given. */
  readonly addresses: readonly number[];
  /** For a graph's node, the owners that those addresses lay in when the node was made. */
  readonly held?: readonly Owner[];
}

const innerFirst = (first: Owner, second: Owner): number => first.start - second.start || first.end - second.end;
const pageOf = (address: number): number => address - (address % PAGE_BYTES);

export class Touches {
  readonly lists: RangeLists = {};
  /** Those that the lists name. */
  readonly owners = new Set<Owner>();
  missteps: Map<Owner, Misstep> | undefined;
  /** Maps a buffer that the op touched without being given it to the buffer whose end the access ran past. */
  overruns: Map<Owner, Owner> | undefined;
  /** The owners in `held` that the address map may no longer find, in order of address. */
  private readonly displaced: readonly Owner[];
  private pointed: Set<Owner> | undefined;

  constructor(
    private readonly memory: Memory,
    private readonly pointers: Pointers,
  ) {
    this.displaced = pointers.held?.filter(({ isFreed, kind }) => isFreed || kind === "graph").sort(innerFirst) ?? [];
  }

  get addresses(): readonly number[] {
    return this.pointers.addresses;
  }

  add(kind: AccessKind, start: number, wantedEnd: number): void {
    const end = Math.min(wantedEnd, END_OF_ADDRESSES);
    let at = start;
    for (const held of this.displaced) {
      if (held.start >= end) break;
      if (held.roundedEnd <= at) continue;
      this.walk(kind, at, held.start, this.memory.allocations, undefined);
      const [first, last] = [Math.max(at, held.start), Math.min(end, held.end)];
      if (held.isDormant) this.noteMisstep(held, kind, first, last);
      else this.name(kind, held, first, last);
      at = held.roundedEnd;
    }
    this.walk(kind, at, end, this.memory.allocations, undefined);
  }

  hasMet(owner: Owner): boolean {
    return this.owners.has(owner) || (this.missteps?.has(owner) ?? false);
  }

  /** The owner of an address that the op was given. It may be a freed one. */
  ownerOf(address: number): Owner | undefined {
    const { allocations } = this.memory;
    const held = this.pointers.held?.find(({ start, roundedEnd }) => start <= address && address < roundedEnd);
    if (held) return held;
    const live = allocations.innermostAt(address);
    if (!live) return allocations.freedIn(address);
    return (!live.isGraphPool && live.blocks?.freedIn(address)) || live;
  }

  isPointedTo(owner: Owner): boolean {
    return this.pointedOwners().has(owner);
  }

  name(kind: AccessKind, owner: Owner, start: number, end: number): void {
    if (start >= end) return;
    (this.lists[kind] ??= []).push(rangeOf(owner, start, end));
    this.owners.add(owner);
    owner.isWritten ||= guessOf(kind) === "mayWrite";
  }

  addVariables(kind: AccessKind, start: number, end: number): void {
    if (start < LOWEST_VARIABLE || this.memory.driversOwn.liveIn(start, end) || end - start > MOST_VARIABLE_BYTES)
      return;
    for (let at = start; at < end; at = pageOf(at) + PAGE_BYTES) {
      const page = this.memory.variablesAt(at);
      this.name(kind, page, at, Math.min(end, page.end));
    }
  }

  private pointedOwners(): Set<Owner> {
    return (this.pointed ??= new Set(
      this.addresses.map((address) => this.ownerOf(address)).filter((owner) => owner !== undefined),
    ));
  }

  /** `map` has the blocks of `parent`, or with no parent the allocations. */
  private walk(kind: AccessKind, start: number, end: number, map: AddressMap, parent: Owner | undefined): void {
    let before: Owner | undefined;
    for (let at = start; at < end;) {
      const owner = map.liveIn(at, end);
      const first = owner ? Math.max(at, owner.start) : end;
      if (at < first) this.addUnowned(kind, at, first, map, parent, before);
      if (!owner) return;
      if (before && at === first && !isGuess(kind)) this.noteCrossing(before, owner, end);
      this.addWithin(kind, owner, first, (at = Math.min(end, owner.roundedEnd)));
      before = owner;
    }
  }

  private addWithin(kind: AccessKind, owner: Owner, start: number, end: number): void {
    // In a graph's pool, these bytes may have been another tensor's when the node was made.
    if (owner.isPrivate && this.pointers.held && !this.isPointedTo(owner))
      return this.name(kind, owner.parent!, start, end);
    if (owner.isDormant) return this.noteMisstep(owner, kind, start, end);
    const width = (owner.kind === "tensor" && WIDEST_BYTES[kind]) || 1;
    if (end > Math.ceil(owner.end / width) * width) this.noteMisstep(owner, kind, start, end);
    const isWholePool = start === owner.start && end >= owner.end && !owner.hasTensors;
    if (owner.blocks && !isWholePool) this.walk(kind, start, Math.min(end, owner.end), owner.blocks, owner);
    else this.name(kind, owner, start, Math.min(end, owner.end));
  }

  /** `before` is the owner from whose end the access runs on into these bytes. */
  private addUnowned(
    kind: AccessKind,
    start: number,
    end: number,
    map: AddressMap,
    parent?: Owner,
    before?: Owner,
  ): void {
    if (parent?.isGraphPool) return this.name(kind, parent, start, end);
    if (isGuess(kind)) return parent && this.name(kind, parent, start, end);
    const freed = map.freedIn(start, end);
    const overrun = freed && this.isPointedTo(freed) ? undefined : (before ?? this.neighbourOf(start, parent, !freed));
    if (overrun) this.noteMisstep(overrun, kind, start, end);
    else if (freed) this.addFreed(kind, freed, Math.max(start, freed.start), Math.min(end, freed.end));
    // The work did touch these bytes, so it can race there with their next owner.
    if (parent) this.name(kind, parent, start, end);
    else if (!overrun && !freed) this.addVariables(kind, start, end);
  }

  /**
   * The buffer that an out-of-range access most likely belongs to: the nearest of those that the op was given. With
   * `mayFollow`, it may start above the address.
   */
  private neighbourOf(address: number, parent: Owner | undefined, mayFollow: boolean): Owner | undefined {
    // In a pool, only tensors count. The user's own allocator may keep its records between its blocks.
    const isNear = (owner: Owner): boolean =>
      parent ? owner.kind === "tensor" : [owner.start, owner.end - 1].some((at) => pageOf(at) === pageOf(address));
    const distance = ({ start, end }: Owner): number => (end <= address ? address - end : PAGE_BYTES + start - address);
    return [...this.pointedOwners()]
      .filter(
        (owner) => owner.parent === parent && !owner.isFreed && isNear(owner) && (mayFollow || owner.end <= address),
      )
      .sort((first, second) => distance(first) - distance(second))[0];
  }

  /** Once a whole page is free, the driver may reuse it without logging that. An access there is then only a guess. */
  private addFreed(kind: AccessKind, freed: Owner, start: number, end: number): void {
    const page = pageOf(start);
    const isCertain =
      freed.parent || this.isPointedTo(freed) || this.memory.allocations.liveIn(page, page + PAGE_BYTES);
    if (isCertain) this.noteMisstep(freed, kind, start, end);
    else this.name(guessOf(kind), freed, start, end);
  }

  private noteCrossing(from: Owner, into: Owner, end: number): void {
    const isSuspect = end < into.end && from.isOneBuffer && from.kind !== "addresses";
    if (isSuspect && !this.isPointedTo(into) && this.isPointedTo(from)) (this.overruns ??= new Map()).set(into, from);
  }

  private noteMisstep(owner: Owner, kind: AccessKind, start: number, end: number): void {
    if (isGuess(kind) || start >= end) return;
    const missteps = (this.missteps ??= new Map<Owner, Misstep>());
    const known = missteps.get(owner) ?? { kind, start, end, isDormant: owner.isDormant };
    missteps.set(owner, { ...known, start: Math.min(start, known.start), end: Math.max(end, known.end) });
  }
}
