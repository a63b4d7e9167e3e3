import { MIB } from "../../core/support/index.js";
import { type AllocatorSettings, DIVISION_RANGES, OWN_SEGMENT_BYTES } from "./settings.js";

export const MIN_BLOCK_BYTES = 512;
/** The largest block of the small pool, and the largest remainder that the large pool leaves unsplit. */
export const SMALL_BLOCK_BYTES = MIB;
export const SMALL_SEGMENT_BYTES = 2 * MIB;
export const SEGMENT_STEP_BYTES = 2 * MIB;

export function roundUp(bytes: number, step: number): number {
  return Math.ceil(bytes / step) * step;
}

function floorLog2(bytes: number): number {
  return bytes < 2 ** 32 ? 31 - Math.clz32(bytes) : 63 - Math.clz32(bytes / 2 ** 32);
}

export function roundedBytes(requestedBytes: number, { divisions }: AllocatorSettings): number {
  if (requestedBytes < MIN_BLOCK_BYTES) return MIN_BLOCK_BYTES;
  const power = floorLog2(requestedBytes);
  const parts = divisions[Math.min(Math.max(power - 20, 0), DIVISION_RANGES - 1)];
  if (parts > 1 && requestedBytes > MIN_BLOCK_BYTES * parts) return roundUp(requestedBytes, 2 ** power / parts);
  return roundUp(requestedBytes, MIN_BLOCK_BYTES);
}

/** The segment that a rounded request asks the driver for. */
export function segmentBytes(bytes: number, settings: AllocatorSettings): number {
  if (bytes <= SMALL_BLOCK_BYTES) return SMALL_SEGMENT_BYTES;
  return bytes < OWN_SEGMENT_BYTES ? settings.largeSegmentBytes : roundUp(bytes, SEGMENT_STEP_BYTES);
}

export function pageBytes(small: boolean, settings: AllocatorSettings): number {
  return small ? SMALL_SEGMENT_BYTES : settings.largeSegmentBytes;
}

/**
 * Whether a large enough free block may serve a request. Blocks of at least `max_split_size_mb` are kept for requests
 * of about their own size.
 */
export function mayServe(blockBytes: number, bytes: number, settings: AllocatorSettings): boolean {
  if (bytes < settings.maxSplitBytes) return blockBytes < settings.maxSplitBytes;
  return blockBytes < bytes + settings.maxNonSplitRoundingBytes;
}

/** Whether the rest of a block, after a rounded request is taken from it, is split off as a free block. */
export function isWorthSplitting(
  blockBytes: number,
  bytes: number,
  expandable: boolean,
  settings: AllocatorSettings,
): boolean {
  const restBytes = blockBytes - bytes;
  if (bytes <= SMALL_BLOCK_BYTES || expandable) return restBytes >= MIN_BLOCK_BYTES;
  return restBytes > SMALL_BLOCK_BYTES && bytes < settings.maxSplitBytes;
}
