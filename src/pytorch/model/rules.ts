import type { TorchVersion } from "./versions.js";

/** Between free blocks of one size, PyTorch takes the lowest address or the oldest segment. */
export type TieBreak = "address" | "age";

/** What differs between the allocators of PyTorch's releases. */
export interface Rules {
  readonly tieBreak: TieBreak;
  /** Older releases treat every private pool as a graph capture, in which they cannot wait for the device and retry. */
  readonly retriesInMemPool: boolean;
  /** Whether a `use_on_oom` pool is asked before the cache is emptied, or only as the last resort. */
  readonly borrowsFirst: boolean;
  readonly expandsPrivatePools: boolean;
}

/** The first release with each rule. */
export const SINCE = {
  expandsPrivatePools: 205,
  lending: 208,
  unsplitPools: 210,
  borrowsFirst: 211,
  retriesInMemPool: 213,
  tiesByAge: 213,
  expandsOnWindows: 214,
} as const;

export function rulesOf(version: TorchVersion): Rules {
  return {
    tieBreak: version >= SINCE.tiesByAge ? "age" : "address",
    retriesInMemPool: version >= SINCE.retriesInMemPool,
    borrowsFirst: version >= SINCE.borrowsFirst,
    expandsPrivatePools: version >= SINCE.expandsPrivatePools,
  };
}
