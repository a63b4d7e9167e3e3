import type { Lifetime } from "../lifetimes/lifetime.js";
import { checkOptions, describeValue, InputError, requireWhole } from "../support/index.js";
import { NO_CAPACITY, Status, wasmBase64 } from "../wasm/generated/packing.js";
import { instantiate, wasmMemoryLimit } from "../wasm/instantiate.js";
import { requireBuffers } from "./buffers.js";
import { layoutFault } from "./check-layout.js";

export interface PackOptions {
  /** Stop at the first layout within this many bytes. With none, look for the lowest. */
  capacity?: number;
  /** The most time that the call may take, in milliseconds. The default is 10,000. */
  timeMs?: number;
}

export interface Packing {
  /** Whether the layout is within the capacity. With no capacity, it is true. */
  fits: boolean;
  /**
   * - `optimal`: it fits, and no layout is lower.
   * - `found`: it fits, and a lower one may exist.
   * - `not-found`: time ran out before a layout within the capacity was found. One may exist.
   * - `cannot-fit`: no layout is within the capacity.
   */
  outcome: "optimal" | "found" | "not-found" | "cannot-fit";
  /** The size of the arena that `offsets` needs. */
  peakBytes: number;
  /** The most bytes that are live at once. */
  lowerBoundBytes: number;
  /** The best layout found, in the order of the buffers. It is valid even if it does not fit. */
  offsets: number[];
}

/** See assembly/modules/packing.ts. */
interface PackingModule {
  create(count: number, capacityBytes: number): number;
  dispose(packer: number): void;
  add(packer: number, bytes: number, start: number, end: number, align: number): void;
  run(packer: number, steps: number): number;
  peakBytes(packer: number): number;
  lowerBoundBytes(packer: number): number;
  offsetOf(packer: number, index: number): number;
}

export const DEFAULT_TIME_MS = 10_000;
/** Few enough steps to take under a millisecond, so that the deadline is checked often. */
const STEPS_PER_SLICE = 200_000;

let instance: PackingModule | undefined;

function outcomeOf(status: number, fits: boolean): Packing["outcome"] {
  if (status === Status.OPTIMAL) return "optimal";
  if (status === Status.CANNOT_FIT) return "cannot-fit";
  return fits ? "found" : "not-found";
}

/** Finds an offset for each buffer, such that no two that are live together share a byte. */
export function pack(buffers: readonly Lifetime[], options?: PackOptions): Packing {
  const calledAt = performance.now();
  checkOptions("pack", options, ["capacity", "timeMs"]);
  const { capacity, timeMs = DEFAULT_TIME_MS } = options ?? {};
  if (capacity !== undefined) requireWhole("capacity", capacity);
  if (!(typeof timeMs === "number" && timeMs >= 0)) {
    throw new InputError(`timeMs must be a number that is at least 0, not ${describeValue(timeMs)}.`);
  }
  requireBuffers(buffers);

  const wasm = (instance ??= instantiate<PackingModule>(wasmBase64));
  const packer = wasm.create(buffers.length, capacity ?? NO_CAPACITY);
  if (!packer) throw wasmMemoryLimit("buffers");
  try {
    for (const { bytes, start, end = Infinity, align = 1 } of buffers) wasm.add(packer, bytes, start, end, align);
    let status = wasm.run(packer, 0);
    // Reading and checking the answer costs about as much as the set-up did. Reserve twice that time, and a margin.
    const deadline = calledAt + 0.98 * timeMs - 2 * (performance.now() - calledAt);
    while (status === Status.SEARCHING && performance.now() < deadline) status = wasm.run(packer, STEPS_PER_SLICE);

    const peakBytes = wasm.peakBytes(packer);
    const fits = capacity === undefined || peakBytes <= capacity;
    const packing = {
      fits,
      outcome: outcomeOf(status, fits),
      peakBytes,
      lowerBoundBytes: wasm.lowerBoundBytes(packer),
      offsets: buffers.map((_, index) => wasm.offsetOf(packer, index)),
    };
    const fault = layoutFault(buffers, packing);
    if (fault) throw new Error(`pack made a wrong layout: ${fault}. This is a bug in memtwin.`);
    return packing;
  } finally {
    wasm.dispose(packer);
  }
}
