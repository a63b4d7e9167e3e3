import { formatSize } from "../../core/support/index.js";
import type { OomReport } from "./out-of-memory.js";

/** Even expandable segments waste about this share of the limit, so with less to spare no setting is likely to help. */
const NEARLY_FULL_SHARE = 0.02;

const PRIVATE_POOL =
  "It was for a private pool. PyTorch does not empty its cache in a capture, nor before 2.13 in a MemPool: call empty_cache() first.";

function causeOf(oom: OomReport): string[] {
  const [inUse, reserved] = [formatSize(oom.breakdown.inUseBytes), formatSize(oom.reservedBytes)];
  const held = `tensors held ${inUse} of the limit of ${formatSize(oom.limitBytes)}`;
  if (oom.cause === "full") {
    return [`Memory was full: ${held}. No other placement helps: hold less at once, or raise the limit.`];
  }
  if (oom.cause === "unknown") {
    return [
      `Whether memory was full or fragmented depends on the limit: tensors held ${inUse}, and ${reserved} was reserved.`,
      "Give the capacity to settle that.",
    ];
  }
  const spareBytes = Math.max(0, oom.limitBytes - oom.breakdown.inUseBytes - oom.bytes);
  if (spareBytes < NEARLY_FULL_SHARE * oom.limitBytes) {
    return [
      `Memory was nearly full: ${held}. With the request, ${formatSize(spareBytes)} would have been left.`,
      "A setting may get past this one request, but the run needs to hold less at once.",
    ];
  }
  return [
    `Memory was fragmented: ${held}, but ${reserved} was reserved.`,
    `The largest free block for it was ${formatSize(oom.largestFreeBlockBytes)}, and ${formatSize(oom.segmentBytes)} more did not fit.`,
  ];
}

/** Why a request failed, in the lines that `memtwin replay` prints. The first starts with the verdict and a colon. */
export function describeOom(oom: OomReport): string[] {
  return [...causeOf(oom), ...(oom.inPrivatePool && oom.cause !== "full" ? [PRIVATE_POOL] : [])];
}
