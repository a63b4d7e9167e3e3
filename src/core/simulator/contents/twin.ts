import { formatSize, LimitError } from "../../support/index.js";
import { MAX_TWIN_BYTES } from "../limits.js";
import type { Patch } from "./patches.js";
import type { Rope } from "./rope.js";

/**
 * A JavaScript stand-in for a kernel. It computes `writes`, which start as zeros, from `reads`. `before` is what the
 * outputs held.
 */
export type Twin = (reads: Uint8Array[], writes: Uint8Array[], before: readonly Rope[]) => void;

/** A twin that loads only the bytes that it needs, and gives only those that it wrote. */
export interface SparseTwin {
  /** Gives undefined if an input is not wholly known. */
  run(): readonly Patch[] | undefined;
  /** Whether the op is being saved in a plan, and so needs the field `unwritten`. */
  readonly isRecorded: boolean;
}

/** Runs a caller's JavaScript twin of a kernel on real arrays. */
export function twinOutputs(twin: Twin, inputs: readonly Rope[], outputs: readonly Rope[]): Uint8Array[] {
  const total = [...inputs, ...outputs].reduce((sum, { bytes }) => sum + bytes, 0);
  if (total > MAX_TWIN_BYTES) {
    throw new LimitError(
      `A twin's buffers come to ${formatSize(total)}, over the simulator's limit of ${formatSize(MAX_TWIN_BYTES)}.`,
    );
  }
  const reads = inputs.map((input) => {
    const data = new Uint8Array(input.bytes);
    input.copyTo(data, 0);
    return data;
  });
  const writes = outputs.map(({ bytes }) => new Uint8Array(bytes));
  twin(reads, writes, outputs);
  return writes;
}
