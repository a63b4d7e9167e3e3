import { LimitError } from "../../core/support/index.js";
import { damaged } from "../pickle/value-stack.js";

/** Narrowed addresses start here, far above any of CUDA's. */
export const XPU_BASE = 2 ** 52;
const WINDOW_BYTES = 2n ** 50n;
/** Intel's data-centre GPUs have their addresses in the first window, and the others at the very top. */
const XPU_WINDOWS = [0xffn << 56n, 2n ** 64n - WINDOW_BYTES];

/** A double cannot hold an XPU address, so it is moved down. Order, distances and alignment stay as they were. */
export function narrowedAddress(value: bigint): number {
  const window = XPU_WINDOWS.findIndex((start) => value >= start && value < start + WINDOW_BYTES);
  return window < 0 ? Number(value) : XPU_BASE + Number(BigInt(window) * WINDOW_BYTES + value - XPU_WINDOWS[window]);
}

export function checkedAddress(address: number): number {
  if (Number.isSafeInteger(address) && address >= 0) return address;
  if (!(Math.abs(address) >= 2 ** 53)) throw damaged("an address is missing or is no whole number");
  throw new LimitError(
    "An address is over the limit of 2^53, where no CUDA device has one. XPU addresses are read if they are written " +
      "as whole numbers, and lie in the 2^50 bytes from 0xff00000000000000 or in those below 2^64.",
  );
}
