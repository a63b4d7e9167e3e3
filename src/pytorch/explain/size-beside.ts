import { count, formatSize } from "../../core/support/index.js";

/** A size for a sentence that compares it with another. It is exact where rounding would make the two look the same. */
export function sizeBeside(bytes: number, otherBytes: number): string {
  const size = formatSize(bytes);
  return bytes !== otherBytes && size === formatSize(otherBytes) ? count(bytes, "byte") : size;
}
