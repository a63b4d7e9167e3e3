import type { HeapModel } from "./heap/heap-model.js";
import type { AllocatorOp, Placing } from "./types.js";

/** Bytes, or a rule that gives them from the heap of that moment: random numbers almost never fit a hole exactly. */
export type Size = number | RelativeSize;

/** `share` of the size of what `of` names, rounded down to the alignment, plus `plusBytes`. */
export interface RelativeSize {
  readonly of: "capacity" | "free" | "largest-hole" | "hole" | "block";
  /** For a hole or a block: the n-th, modulo their count. */
  readonly pick?: number;
  readonly share: number;
  readonly plusBytes: number;
}

/** A live block: by its name, or the n-th oldest, modulo their count, with -1 for the newest. */
export type Which = { readonly id: string } | { readonly pick: number };

/** Any list of steps is valid: a step that names no live block is passed over. An `AllocatorOp` is a step. */
export type Step =
  | (Placing & { readonly op: "allocate"; readonly id?: string; readonly bytes: Size })
  | (Placing & { readonly op: "reserve"; readonly ids?: readonly string[]; readonly bytes: readonly Size[] })
  | (Which & { readonly op: "free"; readonly stream?: number })
  | (Which & { readonly op: "use"; readonly stream: number })
  | (Which & { readonly op: "retain" })
  | Extract<AllocatorOp, { op: "sync" | "complete" | "refuse-segments" | "trim" }>;

/** The state that a script may read when it generates its steps during the run. */
export interface RunSoFar {
  readonly ops: readonly AllocatorOp[];
  readonly liveBlocks: number;
  readonly wasGranted: boolean;
}

export interface Script {
  readonly capacity: number;
  readonly steps: readonly Step[] | ((run: RunSoFar) => Iterable<Step>);
}

function baseBytes({ of, pick = 0 }: RelativeSize, heap: HeapModel): number {
  if (of === "capacity") return heap.capacity;
  if (of === "free") return heap.capacity - heap.takenBytes;
  if (of === "largest-hole") return heap.largestRoomBytes();
  return (of === "hole" ? heap.holes : heap.blocks).nth(pick)?.bytes ?? 0;
}

export function bytesOf(size: Size, heap: HeapModel, align: number): number {
  if (typeof size === "number") return size;
  return Math.floor((baseBytes(size, heap) * size.share) / align) * align + size.plusBytes;
}

/** a … z, then a2 … z2, a3 and so on. */
export function blockName(index: number): string {
  return String.fromCharCode(97 + (index % 26)) + (index < 26 ? "" : Math.floor(index / 26) + 1);
}

export function indexOfBlock(name: string): number {
  return name.charCodeAt(0) - 97 + 26 * (Number(name.slice(1) || 1) - 1);
}
