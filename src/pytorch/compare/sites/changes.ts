import type { Holding } from "./holdings.js";
import { pairSites, type SitePair } from "./pair-sites.js";

/** A site in one of the two runs. */
export interface SiteState {
  /** As that run names it. */
  readonly site: string | null;
  /** Live at the moment that is compared. */
  readonly blocks: number;
  readonly requestedBytes: number;
  /** The most that it holds at any moment. */
  readonly mostBytes: number;
}

/** A site that differs between runs A and B. */
export interface SiteChange {
  /** As B names it, if B has it. Null for blocks without a recorded stack. */
  readonly site: string | null;
  /** B's requested bytes less A's. */
  readonly changeBytes: number;
  /** Null if that run has no such site. */
  readonly a: SiteState | null;
  readonly b: SiteState | null;
  /** The few sizes whose number of live blocks changed the most bytes. They tell tensors apart where stacks do not. */
  readonly sizes: readonly { readonly bytes: number; readonly changeBlocks: number }[];
}

const SIZES_LISTED = 5;

function stateOf(holding: Holding | undefined): SiteState | null {
  if (!holding) return null;
  const { site, blocks, requestedBytes, mostBytes } = holding;
  return { site, blocks, requestedBytes, mostBytes };
}

function changeOf([before, after]: SitePair): SiteChange {
  const changes = new Map(after?.blocksBySize);
  for (const [bytes, blocks] of before?.blocksBySize ?? []) changes.set(bytes, (changes.get(bytes) ?? 0) - blocks);
  const sizes = Array.from(changes, ([bytes, changeBlocks]) => ({ bytes, changeBlocks }))
    .filter(({ changeBlocks }) => changeBlocks !== 0)
    .sort((one, other) => Math.abs(other.bytes * other.changeBlocks) - Math.abs(one.bytes * one.changeBlocks));
  return {
    site: (after ?? before)?.site ?? null,
    changeBytes: (after?.requestedBytes ?? 0) - (before?.requestedBytes ?? 0),
    a: stateOf(before),
    b: stateOf(after),
    sizes: sizes.slice(0, SIZES_LISTED),
  };
}

export function changeOfMost({ a, b }: SiteChange): number {
  return (b?.mostBytes ?? 0) - (a?.mostBytes ?? 0);
}

/** Largest change first. Sites that differ only at other moments come last. */
export function siteChanges(before: readonly Holding[], after: readonly Holding[]): SiteChange[] {
  return pairSites(before, after)
    .map(changeOf)
    .filter((change) => change.sizes.length > 0 || changeOfMost(change) !== 0)
    .sort(
      (one, other) =>
        Math.abs(other.changeBytes) - Math.abs(one.changeBytes) ||
        Math.abs(changeOfMost(other)) - Math.abs(changeOfMost(one)),
    );
}
