import type { Scene } from "./scene.js";

export interface SiteShare {
  readonly site: string;
  /** Its number, which gives it its colour. */
  readonly index: number;
  blocks: number;
  requestedBytes: number;
}

/** The requested bytes after an event, by call site, largest first. As in PyTorch, a block counts until its free completes. */
export function sitesAt({ history, blockSites, sites }: Scene, event: number): SiteShare[] {
  const { bytes, requestedBytes, startEvent, endEvent } = history.blocks;
  const shares = sites.map((site, index) => ({ site, index, blocks: 0, requestedBytes: 0 }));
  for (let id = 0; id < bytes.length; id++) {
    if (event < startEvent[id] || event >= endEvent[id] || bytes[id] === 0) continue;
    shares[blockSites[id]].blocks++;
    shares[blockSites[id]].requestedBytes += requestedBytes[id];
  }
  return shares.filter(({ blocks }) => blocks > 0).sort((one, other) => other.requestedBytes - one.requestedBytes);
}
