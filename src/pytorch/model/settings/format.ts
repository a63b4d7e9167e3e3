import { MIB } from "../../../core/support/index.js";
import { type AllocatorSettings, DEFAULT_SEGMENT_BYTES, DIVISION_RANGES } from "./values.js";

/** Releases differ on which sizes a `>` entry covers. Putting an entry with the same value before it makes them agree. */
function formatDivisions(divisions: readonly number[]): string {
  const digits = divisions.map((parts) => BigInt(parts));
  const changesAt = digits.findIndex((parts) => parts !== digits[0]);
  if (changesAt < 0) return `${digits[0]}`;
  const tail = digits[DIVISION_RANGES - 1];
  const tailStart = digits.findLastIndex((parts) => parts !== tail) + 1;
  const items = digits.slice(0, tailStart + 1).map((parts, index) => `${2 ** index}:${parts}`);
  // Leave out ranges whose value is 0: that is their default, and the oldest releases refuse an explicit 0.
  const [first, ...rest] = [...items.slice(changesAt - 1), `>:${tail}`];
  return `[${[first, ...rest.filter((item) => !item.endsWith(":0"))].join(",")}]`;
}

/** A short string that gives these settings, in every release that has its keys. */
export function formatAllocatorSettings(settings: AllocatorSettings): string {
  const { largeSegmentBytes, maxSplitBytes, maxNonSplitRoundingBytes, divisions, collectionThreshold } = settings;
  const { memoryFraction, expandableReserve: reserve } = settings;
  return [
    settings.expandable && "expandable_segments:True",
    reserve &&
      `expandable_segments_reserve:${"bytes" in reserve ? `${reserve.bytes / 1024 / MIB}G` : reserve.fraction}`,
    largeSegmentBytes !== DEFAULT_SEGMENT_BYTES && `large_segment_size_mb:${largeSegmentBytes / MIB}`,
    maxSplitBytes !== Infinity && `max_split_size_mb:${maxSplitBytes / MIB}`,
    maxNonSplitRoundingBytes !== largeSegmentBytes && `max_non_split_rounding_mb:${maxNonSplitRoundingBytes / MIB}`,
    divisions.some(Boolean) && `roundup_power2_divisions:${formatDivisions(divisions)}`,
    collectionThreshold > 0 && `garbage_collection_threshold:${collectionThreshold}`,
    memoryFraction !== undefined && `per_process_memory_fraction:${memoryFraction}`,
    settings.throwsBeforeRetry && "throw_on_cudamalloc_oom:True",
  ]
    .filter(Boolean)
    .join(",");
}
