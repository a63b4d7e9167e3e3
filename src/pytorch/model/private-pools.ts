/** The options of the private pools, by pool number. The program chooses them, and a snapshot does not record them. */
export interface PrivatePools {
  /** Pools with an allocator of their own, which never get expandable segments. */
  readonly fixed: ReadonlySet<number>;
  /** `MemPool(no_split=True)`: a block is always a whole segment. */
  readonly unsplit: ReadonlySet<number>;
  /** `MemPool(use_on_oom=True)`: a request that the driver refuses may take a free block from these pools. */
  readonly lenders: ReadonlySet<number>;
  /** Whether a graph is being captured when this stream asks this pool for memory. */
  readonly isCapture: (owner: number, stream: number) => boolean;
}

export const NO_PRIVATE_POOLS: PrivatePools = {
  fixed: new Set(),
  unsplit: new Set(),
  lenders: new Set(),
  isCapture: () => false,
};
