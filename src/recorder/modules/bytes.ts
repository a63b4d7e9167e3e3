import { ImageError } from "./errors.js";

/** The most that one load may send, and the most that one entry of a fatbin may unpack to. */
export const MOST_IMAGE_BYTES = 2 ** 30;

/** Unlike `subarray`, it refuses a range that is not all there. */
export function rangeOf(whole: Buffer, start: number, bytes: number, what: string): Buffer {
  if (start + bytes > whole.length) throw new ImageError(`${what} is cut short`);
  return whole.subarray(start, start + bytes);
}

/** A size past 2^53 is rounded, which is harmless: `rangeOf` refuses it anyway. */
export const sizeAt = (bytes: Buffer, offset: number): number => Number(bytes.readBigUInt64LE(offset));

/** Up to the first zero byte, if there is one. */
export function textAt(bytes: Buffer, start = 0): string {
  const end = bytes.indexOf(0, start);
  return bytes.toString("utf8", start, end < 0 ? bytes.length : end);
}
