import { siteNamer } from "../call-sites.js";
import type { Snapshot } from "../snapshot.js";

export interface SiteTotal {
  /** Null for blocks without a recorded stack. */
  readonly site: string | null;
  blocks: number;
  requestedBytes: number;
}

/** Blocks added up by call site, largest first. */
export function totalsBySite(
  snapshot: Snapshot,
  blocks: Iterable<{ stack: number; requestedBytes: number }>,
): SiteTotal[] {
  const siteOf = siteNamer(snapshot);
  const totals = new Map<string | null, SiteTotal>();
  for (const { stack, requestedBytes } of blocks) {
    const site = siteOf(stack) ?? null;
    const total = totals.get(site) ?? { site, blocks: 0, requestedBytes: 0 };
    total.blocks++;
    total.requestedBytes += requestedBytes;
    totals.set(site, total);
  }
  return [...totals.values()].sort((one, other) => other.requestedBytes - one.requestedBytes);
}
