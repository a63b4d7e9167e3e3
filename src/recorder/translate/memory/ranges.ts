// An op's accesses, as ranges of the plan's buffers.
import type { BufferRange } from "../../../core/plan/fields.js";
import type { AccessKind } from "../work/accesses.js";
import type { Owner } from "./address-map.js";

export type RangeLists = Partial<Record<AccessKind, BufferRange[]>>;

/** An access that the simulator will refuse. It gets an op of its own, so that the rest of the work still counts. */
export interface Misstep {
  readonly kind: AccessKind;
  readonly start: number;
  readonly end: number;
  /** The buffer is a graph's own memory, and was not allocated at the time. */
  readonly isDormant: boolean;
}

export function rangeOf(owner: Owner, start: number, end: number): BufferRange {
  return start === owner.start && end === owner.end
    ? owner.name
    : { of: owner.name, offset: start - owner.start, bytes: end - start };
}
