/** One allocation of a workload. It is live from `start` up to but not including `end`; times are in any unit. */
export interface Lifetime {
  readonly bytes: number;
  readonly start: number;
  /** If left out, the allocation is never freed. */
  readonly end?: number;
  /** What a report calls it. */
  readonly id?: string;
  /** Its offset must be a multiple of this. 1 by default. */
  readonly align?: number;
  /** The stream that it is allocated on, numbered from 0. It matters only to a stream-aware allocator. */
  readonly stream?: number;
}

/** Raises a lifetime's alignment to the least common multiple of its own and `align`, which is a power of two. */
export function alignedTo(align: number, lifetime: Lifetime): Lifetime {
  let both = lifetime.align ?? 1;
  while (both % align !== 0) both *= 2;
  return { ...lifetime, align: both };
}
