import type { HeapModel } from "./heap-model.js";

/** Bytes, or a rule that gives them from the heap of that moment: random numbers almost never fit a hole exactly. */
export type Size = number | RelativeSize;

/** `share` of the thing's bytes, rounded down to the alignment, plus `plusBytes`. */
export interface RelativeSize {
  readonly of: "capacity" | "free" | "largest-hole" | "hole" | "block";
  /** For a hole or a block: the n-th, modulo their count. */
  readonly pick?: number;
  readonly share: number;
  readonly plusBytes: number;
}

/** Any list of steps is valid: a step that names no live block is passed over. An `AllocatorOp` is a step. */
export type Step =
  | { readonly op: "allocate"; readonly id?: string; readonly bytes: Size }
  | { readonly op: "reserve"; readonly ids?: readonly string[]; readonly bytes: readonly Size[] }
  | { readonly op: "free"; readonly id: string }
  /** The n-th oldest live block, modulo their count; -1 is the newest. */
  | { readonly op: "free-nth"; readonly pick: number };

export interface Script {
  readonly capacity: number;
  readonly steps: readonly Step[];
}

function baseBytes({ of, pick = 0 }: RelativeSize, heap: HeapModel): number {
  if (of === "capacity") return heap.capacity;
  if (of === "free") return heap.capacity - heap.takenBytes;
  if (of === "largest-hole") return heap.largestHoleBytes();
  const extents = of === "hole" ? heap.holes() : heap.blocks;
  return extents.length === 0 ? 0 : extents[pick % extents.length].bytes;
}

export function bytesOf(size: Size, heap: HeapModel, align: number): number {
  if (typeof size === "number") return size;
  return Math.floor((baseBytes(size, heap) * size.share) / align) * align + size.plusBytes;
}

/** a … z, then a2 … z2, a3 and so on. */
export function blockName(index: number): string {
  return String.fromCharCode(97 + (index % 26)) + (index < 26 ? "" : Math.floor(index / 26) + 1);
}
