import type { Scene } from "./scene.js";

export interface SiteShare {
  readonly site: string;
  /** Its number, which gives it its colour. */
  readonly index: number;
  blocks: number;
  bytes: number;
}

/** The bytes that are allocated after an event, by call site, largest first. */
export function sitesAt({ history, blockSites, sites }: Scene, event: number): SiteShare[] {
  const { bytes, startEvent, freedEvent } = history.blocks;
  const shares = sites.map((site, index) => ({ site, index, blocks: 0, bytes: 0 }));
  for (let id = 0; id < bytes.length; id++) {
    if (event < startEvent[id] || event >= freedEvent[id] || bytes[id] === 0) continue;
    shares[blockSites[id]].blocks++;
    shares[blockSites[id]].bytes += bytes[id];
  }
  return shares.filter(({ blocks }) => blocks > 0).sort((one, other) => other.bytes - one.bytes);
}
