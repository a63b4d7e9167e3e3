import type { Rope } from "../../core/simulator/index.js";

/** What the simulator shows for a byte that it does not know: NaN in every float, where zeros would look right. */
const JUNK_BYTE = 0xff;

export function copyWithJunk(contents: Rope, target: Uint8Array, junk = JUNK_BYTE): Uint8Array {
  contents.copyTo(target, 0);
  if (contents.state === "known") return target;
  for (const { offset, bytes, state } of contents.spans()) {
    if (state !== "known") target.fill(junk, offset, offset + bytes);
  }
  return target;
}
