import type { AllocatorStatistics } from "../../../core/allocators/allocator.js";
import { describeValue, InputError } from "../../../core/support/index.js";
import { Violation } from "../types.js";
import type { HeapModel } from "./heap-model.js";

const FIELDS = ["leasedBytes", "freeBytes", "largestFreeExtent"] as const;
type Figures = { [Field in (typeof FIELDS)[number]]?: number };

/**
 * How closely the model knows an allocator's figures. One that follows a policy must match them; one with headers and
 * padding is only bounded; and one that caches also has bytes that are neither leased nor free.
 */
export type Bookkeeping = "exact" | "padded" | "cached";

function fail(message: string): never {
  throw new Violation("conservation", message);
}

/** A copy, since an allocator may hand out one object that it keeps changing. */
function figuresOf(statistics: unknown): Figures {
  const figures: Figures = {};
  for (const field of FIELDS) {
    const value = (statistics as AllocatorStatistics | undefined)?.[field];
    if (value === undefined) continue;
    figures[field] = Number(value);
    if (!Number.isSafeInteger(figures[field]) || figures[field] < 0) {
      fail(`${field} is ${describeValue(value)}, which is no number of bytes.`);
    }
  }
  if (Object.keys(figures).length > 0) return figures;
  throw new InputError(`statistics() must return an object with one or more of ${FIELDS.join(", ")}.`);
}

/** Describes the first total that changed. The largest extent is not compared, since an allocator may merge lazily. */
function changeBetween(before: Figures, after: Figures): string | undefined {
  const field = (["leasedBytes", "freeBytes"] as const).find((each) => before[each] !== after[each]);
  return field && `${field} went from ${before[field]} to ${after[field]}`;
}

/** Checks an allocator's statistics against the model of its heap. */
export class Auditor {
  private start: Figures | undefined;
  private now: Figures = {};

  constructor(
    private readonly heap: HeapModel,
    private readonly bookkeeping: Bookkeeping,
  ) {}

  /** `liveBytes` is the sum of the live blocks' requested sizes, which is the least that they can take. */
  audit(statistics: unknown, liveBytes: number, afterRefusedBatch: boolean): void {
    const before = this.now;
    this.now = figuresOf(statistics);
    this.start ??= this.now;
    // A cache may be emptied when room is short, and may keep what the batch took and gave back.
    const change = afterRefusedBatch && this.bookkeeping !== "cached" && changeBetween(before, this.now);
    if (change) throw new Violation("atomic-batch", `The batch was refused, but ${change}.`);
    this.checkFigures(this.start, liveBytes);
  }

  /** Checks that the totals are back where they started. Call it when every block is freed and nothing is cached. */
  checkAsNew(): void {
    const drift = this.start && changeBetween(this.start, this.now);
    if (drift) fail(`Every block is freed, but since the start ${drift}.`);
  }

  private checkFigures(start: Figures, liveBytes: number): void {
    const { heap, now } = this;
    const { leasedBytes, freeBytes, largestFreeExtent } = now;
    const exact = this.bookkeeping === "exact";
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
      if (leasedBytes !== undefined && this.bookkeeping !== "cached" && leasedBytes + freeBytes !== startTotal) {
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
}
