// Which part of a launch's footprint is which node's.
import { entryOf } from "../../../core/support/index.js";
import type { Entry } from "../../log/reader.js";
import type { KernelNames } from "../kernel-names.js";
import { type Access, accessesByNode, holds } from "../work/accesses.js";
import { addressesOf } from "../work/guesses.js";
import type { FlatNode } from "./listing.js";

/**
 * Limits on the search: the nodes tried for each access, and the accesses tried. An access that matches more nodes is
 * to a buffer that they share, which does little to tell them apart.
 */
const MOST_TRIED = 8;
const MOST_ACCESSES_TRIED = 64;

interface Candidate {
  readonly index: number;
  readonly addresses: readonly number[];
  isTaken: boolean;
}

/** The nodes of one kernel, in the graph's order. */
class Candidates {
  private readonly all: Candidate[] = [];
  private firstFree = 0;
  /** By address, and then in the graph's order. `skip` leads past those that are known to be taken. */
  private uses: { readonly address: number; readonly by: Candidate; skip: number }[] | undefined;

  add(index: number, addresses: readonly number[]): void {
    this.all.push({ index, addresses, isTaken: false });
  }

  /**
   * Takes the unmatched node with the most addresses inside `accesses`, the earliest if several tie. Gives its index.
   */
  take(accesses: readonly Access[]): number | undefined {
    while (this.all[this.firstFree]?.isTaken) this.firstFree++;
    let best = this.all.at(this.firstFree);
    if (!best) return undefined;
    const hitsOf = ({ addresses }: Candidate): number => addresses.filter((each) => holds(accesses, each)).length;
    let mostHits = hitsOf(best);
    for (const other of mostHits === best.addresses.length ? [] : this.givenAnyOf(accesses)) {
      const hits = hitsOf(other);
      if (hits > mostHits || (hits === mostHits && other.index < best.index)) [best, mostHits] = [other, hits];
    }
    best.isTaken = true;
    return best.index;
  }

  private givenAnyOf(accesses: readonly Access[]): Set<Candidate> {
    const uses = (this.uses ??= this.all
      .flatMap((by) => by.addresses.map((address) => ({ address, by, skip: 1 })))
      .sort((first, second) => first.address - second.address));
    const freeFrom = (first: number): number => {
      let at = first;
      while (uses[at]?.by.isTaken) at += uses[at].skip;
      if (at > first) uses[first].skip = at - first;
      return at;
    };
    const found = new Set<Candidate>();
    let tried = 0;
    for (const { start, end } of accesses) {
      let [at, high] = [0, uses.length];
      while (at < high) {
        const middle = (at + high) >>> 1;
        if (uses[middle].address < start) at = middle + 1;
        else high = middle;
      }
      let count = 0;
      for (at = freeFrom(at); count < MOST_TRIED && uses[at]?.address < end; at = freeFrom(at + 1), count++) {
        found.add(uses[at].by);
      }
      if (count > 0 && ++tried === MOST_ACCESSES_TRIED) break;
    }
    return found;
  }
}

/**
 * Each kernel node's accesses, by its index in `nodes`. For each measured kernel, the launch's tail has the node's
 * handle, the kernel's name and its number in the footprint. The driver gives a child graph's nodes new handles, so
 * those nodes are matched by their kernel and by the addresses that they were given.
 */
export function measuredByNode(
  nodes: readonly FlatNode[],
  { tail }: Entry,
  footprint: Entry,
  names: KernelNames,
): Map<number, readonly Access[]> {
  const measured = new Map<number, readonly Access[]>();
  const byNumber = accessesByNode(footprint);
  const byHandle = new Map<number, number>();
  nodes.forEach(({ handle, content }, index) => content?.entry.action === "kernel" && byHandle.set(handle, index));
  const strangers: number[] = [];
  for (let at = 0; at < tail.length; at += 3) {
    const index = byHandle.get(tail[at]);
    if (index === undefined) strangers.push(at);
    else measured.set(index, byNumber.get(tail[at + 2]) ?? []);
  }
  if (strangers.length === 0) return measured;

  const byKernel = new Map<string, Candidates>();
  nodes.forEach(({ content }, index) => {
    if (content?.entry.action !== "kernel" || measured.has(index)) return;
    const { mangled } = names.of(content.entry.fields.name);
    entryOf(byKernel, mangled, () => new Candidates()).add(index, addressesOf(content.entry));
  });
  for (const at of strangers) {
    const accesses = byNumber.get(tail[at + 2]) ?? [];
    const index = byKernel.get(names.of(tail[at + 1]).mangled)?.take(accesses);
    if (index !== undefined) measured.set(index, accesses);
  }
  return measured;
}
