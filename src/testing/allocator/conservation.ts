import { describeValue, InputError } from "../../core/support/index.js";
import type { HeapModel } from "./heap-model.js";
import { type AllocatorStatistics, Violation } from "./types.js";

const FIELDS = ["leasedBytes", "freeBytes", "largestFreeExtent"] as const;
export type Figures = { [Field in (typeof FIELDS)[number]]?: number };

/** A copy, since an allocator may hand out one object that it keeps changing. */
export function figuresOf(statistics: unknown): Figures {
  const figures: Figures = {};
  for (const field of FIELDS) {
    const value = (statistics as AllocatorStatistics | undefined)?.[field];
    if (value === undefined) continue;
    figures[field] = Number(value);
    if (!Number.isSafeInteger(figures[field]) || figures[field] < 0) {
      throw new Violation("conservation", `${field} is ${describeValue(value)}, which is no number of bytes.`);
    }
  }
  if (Object.keys(figures).length > 0) return figures;
  throw new InputError(`statistics() must return an object with one or more of ${FIELDS.join(", ")}.`);
}

/** The first of `fields` that changed, in words. */
export function changeBetween(
  before: Figures,
  after: Figures,
  fields: readonly (keyof Figures)[] = FIELDS,
): string | undefined {
  const field = fields.find((each) => before[each] !== after[each]);
  return field && `${field} went from ${before[field]} to ${after[field]}`;
}

/**
 * An allocator may spend bytes on headers and padding, so the model only bounds its figures; an `exact` one, which
 * follows a policy, must match them. `liveBytes` is the least that the live blocks can be counted as.
 */
export function checkConservation(
  start: Figures,
  now: Figures,
  heap: HeapModel,
  liveBytes: number,
  exact: boolean,
): void {
  const fail = (message: string): never => {
    throw new Violation("conservation", message);
  };
  const { leasedBytes, freeBytes, largestFreeExtent } = now;
  const lost = FIELDS.find((field) => start[field] !== undefined && now[field] === undefined);
  if (lost) fail(`statistics() no longer gives ${lost}.`);

  if (leasedBytes !== undefined) {
    const grown = leasedBytes - (start.leasedBytes ?? 0);
    if (grown < liveBytes || (exact && grown > heap.takenBytes) || leasedBytes > heap.capacity) {
      fail(`leasedBytes is ${leasedBytes}, but the live blocks take ${heap.takenBytes} of ${heap.capacity} bytes.`);
    }
  }
  if (freeBytes !== undefined) {
    const leftBytes = heap.capacity - heap.takenBytes;
    if (freeBytes > heap.capacity - liveBytes || (exact && freeBytes < leftBytes)) {
      fail(`freeBytes is ${freeBytes}, but the live blocks leave ${leftBytes} of ${heap.capacity} bytes.`);
    }
    const startTotal = (start.leasedBytes ?? NaN) + (start.freeBytes ?? NaN);
    if (leasedBytes !== undefined && leasedBytes + freeBytes !== startTotal) {
      fail(`leasedBytes + freeBytes is ${leasedBytes} + ${freeBytes}, but they began with a sum of ${startTotal}.`);
    }
  }
  if (largestFreeExtent !== undefined) {
    const largest = heap.largestHoleBytes();
    if (largestFreeExtent > largest || (exact && largestFreeExtent < largest)) {
      fail(`largestFreeExtent is ${largestFreeExtent}, but the largest gap between blocks is ${largest} bytes.`);
    }
  }
}
