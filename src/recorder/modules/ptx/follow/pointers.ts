// Turns what a kernel does through each origin into what it does through each 8 bytes of its parameters.
import { type Pointer, USE } from "../../module.js";
import type { Budget } from "./budget.js";
import type { Slots } from "./origins.js";
import type { Shift, Uses } from "./uses.js";

/** `bytes` is the size of all the parameters. */
export function pointersOf(uses: Uses, bytes: number, budget: Budget): Pointer[] {
  const found = new Map<number, { use: number; shift?: Shift }>();
  const note = (offset: number, use: number, shift?: Shift): void => {
    const old = found.get(offset);
    if (offset >= 0 && offset + 8 <= bytes)
      found.set(offset, old ? { use: old.use | use } : { use, ...(shift && { shift }) });
  };
  const indexed: [Slots, number][] = [];
  const pieces = new Map<number, number>();
  for (const [origin, use] of uses.byOrigin) {
    if (origin.kind === "field" && origin.bytes === 8) note(origin.offset, use, uses.shifts.get(origin));
    else if (origin.kind === "field") pieces.set(origin.offset + origin.bytes, origin.offset);
    else if (origin.kind === "slots" && origin.bytes === 8 && origin.stride >= 4) indexed.push([origin, use]);
    else if (origin.kind === "slots") {
      budget.spend((origin.end - origin.start) / 8);
      for (let offset = origin.offset - (origin.offset % 8); offset < origin.end; offset += 8)
        note(offset, USE.unknown);
    }
  }
  for (const offset of pieces.values()) {
    note(offset - (offset % 8), USE.unknown);
    // In a packed struct, an address begins where its first piece does.
    if (!pieces.has(offset)) note(offset, USE.unknown);
  }

  // PTX does not say where an array in a struct ends. It is taken to last until a slot that the kernel uses by itself.
  // Slots after that are only possibly elements.
  const starts = new Set([...found.keys(), ...indexed.map(([{ offset }]) => offset)]);
  const [above, below]: [number, number][][] = [[], []];
  for (const [{ offset: first, stride, start, end }, use] of indexed) {
    budget.spend((end - start) / stride);
    let isSure = true;
    for (let offset = first; offset + 8 <= end; offset += stride) {
      isSure &&= offset === first || !starts.has(offset);
      if (isSure) note(offset, use);
      else above.push([offset, use]);
    }
    for (let offset = first - stride; offset >= start; offset -= stride) below.push([offset, use]);
  }
  for (const [offset, use] of above) if ((use & ~implied(found.get(offset)?.use ?? 0)) !== 0) note(offset, USE.unknown);
  // Only a negative index could reach these slots.
  for (const [offset] of below) if (!found.has(offset)) note(offset, USE.unknown);
  return [...found].map(([offset, rest]) => ({ offset, ...rest })).sort((a, b) => a.offset - b.offset);
}

/** The uses that `use` already covers. For instance, whatever conflicts with a read conflicts with a write too. */
function implied(use: number): number {
  const direct = use & USE.writes ? USE.reads | USE.atomics : 0;
  return use | direct | (use & USE.writesBeyond ? USE.readsBeyond : 0) | USE.signals | USE.below;
}
