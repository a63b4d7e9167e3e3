/** How the private pools behave, each by its number. The program chose this, and no field of a snapshot holds it. */
export interface PrivatePools {
  /** Those with an allocator of their own, which never get expandable segments. */
  readonly fixed: ReadonlySet<number>;
  /** `MemPool(no_split=True)`: a block is always a whole segment. */
  readonly unsplit: ReadonlySet<number>;
  /** `MemPool(use_on_oom=True)`: a request that the driver refuses may take a free block of theirs. */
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
