import { MIB } from "../../../core/support/index.js";

/** The settings of PyTorch's caching allocator that decide where a block goes. */
export interface AllocatorSettings {
  /** `max_split_size_mb`; infinite when it is not set. */
  readonly maxSplitBytes: number;
  /** `max_non_split_rounding_mb`; the size of a large segment when it is not set. */
  readonly maxNonSplitRoundingBytes: number;
  /** `large_segment_size_mb`. */
  readonly largeSegmentBytes: number;
  /** `roundup_power2_divisions` for requests under 2 MiB, under 4 MiB, and so on: 16 values, 0 for none. */
  readonly divisions: readonly number[];
  /** `garbage_collection_threshold`; 0 when it is not set. */
  readonly collectionThreshold: number;
  /** `expandable_segments`. */
  readonly expandable: boolean;
  /** `per_process_memory_fraction`, from 0 to under 1. PyTorch takes 1 as no limit, so then it is absent. */
  readonly memoryFraction?: number;
  /** `throw_on_cudamalloc_oom`: with no memory fraction, a segment that would overfill the card fails with no retry. */
  readonly throwsBeforeRetry?: boolean;
  /** `expandable_segments_reserve`: how far an expandable segment can grow, in bytes or as a share of the card. */
  readonly expandableReserve?: { readonly bytes: number } | { readonly fraction: number };
}

/** From here up, a request gets a segment of its own size. */
export const OWN_SEGMENT_BYTES = 10 * MIB;
/** `roundup_power2_divisions` has a value for each power of two from 1 MiB to 32 GiB. */
export const DIVISION_RANGES = 16;
export const DEFAULT_SEGMENT_BYTES = 20 * MIB;

export function defaultSettings(): AllocatorSettings {
  return {
    maxSplitBytes: Infinity,
    maxNonSplitRoundingBytes: DEFAULT_SEGMENT_BYTES,
    largeSegmentBytes: DEFAULT_SEGMENT_BYTES,
    divisions: new Array<number>(DIVISION_RANGES).fill(0),
    collectionThreshold: 0,
    expandable: false,
  };
}
