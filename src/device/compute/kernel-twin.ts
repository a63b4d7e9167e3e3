import { bytesOf, decode, encode } from "../../core/dtypes/convert.js";
import type { HostArray } from "../../core/dtypes/dtypes.js";
import { type Rope, sharedBytes, type Twin } from "../../core/simulator/index.js";
import { InputError, isPromise } from "../../core/support/index.js";
import type { Dimensions } from "../backend.js";
import type { TypedTarget } from "../memory/access.js";
import { requireUnchanged } from "../memory/scope-arrays.js";
import { copyWithJunk } from "../simulated/junk.js";
import type { KernelArguments } from "./kernel-arguments.js";

/** What a twin gets after the kernel's own arguments. */
export interface TwinLaunch {
  readonly grid: Dimensions;
  readonly block: Dimensions;
  /** The launch's `reads` and `writes`. */
  readonly reads: HostArray[];
  readonly writes: HostArray[];
}

/** Does a whole launch's work in JavaScript. It gets each buffer as `download` would give it, then a `TwinLaunch`. */
export type KernelTwin = (...parameters: never[]) => void;

/** Outputs are stored in order, so one that the twin left alone would undo an earlier one in the same bytes. */
function mergeOverlaps(buffers: readonly TypedTarget[], outputs: readonly Uint8Array[], before: readonly Rope[]): void {
  buffers.forEach(({ target, dtype }, later) => {
    let untouched: Uint8Array | undefined;
    for (let earlier = later - 1; earlier >= 0; earlier--) {
      const other = buffers[earlier].target;
      if (sharedBytes(target, other) === 0) continue;
      untouched ??= encode(decode(copyWithJunk(before[later], new Uint8Array(target.bytes)), dtype), dtype);
      const shift = other.offset - target.offset;
      for (let at = Math.max(0, shift); at < Math.min(target.bytes, shift + other.bytes); at++) {
        if (outputs[later][at] === untouched[at]) outputs[later][at] = outputs[earlier][at - shift];
      }
    }
  });
}

/** `extra` counts the buffers at the end of each list that are no argument. */
export function twinPayload(
  twin: KernelTwin,
  declared: KernelArguments,
  shape: Pick<TwinLaunch, "grid" | "block">,
  extra: { reads: number; writes: number },
): Twin {
  return (reads, writes, before) => {
    const arrays = {
      reads: reads.map((bytes, index) => decode(bytes, declared.reads[index].dtype)),
      // An element that the twin leaves alone keeps its value, as it would on a GPU.
      writes: writes.map((bytes, index) => decode(copyWithJunk(before[index], bytes), declared.writes[index].dtype)),
    };
    const parameters = declared.parameters.map((parameter, index) =>
      "list" in parameter ? arrays[parameter.list][parameter.index] : declared.values[index],
    );
    const launch: TwinLaunch = {
      ...shape,
      reads: arrays.reads.slice(reads.length - extra.reads),
      writes: arrays.writes.slice(writes.length - extra.writes),
    };
    const result: unknown = twin(...([...parameters, launch] as never[]));
    if (isPromise(result)) throw new InputError("A kernel's twin must not be async.");
    declared.reads.forEach(({ dtype, name }, index) => {
      requireUnchanged(bytesOf(decode(reads[index], dtype)), bytesOf(arrays.reads[index]), name);
    });
    arrays.writes.forEach((array, index) => encode(array, declared.writes[index].dtype, writes[index]));
    mergeOverlaps(declared.writes, writes, before);
  };
}
