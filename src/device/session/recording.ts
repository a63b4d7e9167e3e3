import { formatPlan } from "../../core/plan/format.js";
import type { Op, PlanHeader } from "../../core/plan/op-table.js";
import { toHex } from "../../core/support/hex.js";

/** Past these, a write is saved as `unknown` bytes: the plan finds the same faults, but holds fewer values. */
const MAX_SAVED_BYTES_PER_WRITE = 2 ** 20;
const MAX_SAVED_BYTES = 64 * 2 ** 20;

/** The line of a plan's first op. */
export const FIRST_LINE = 2;

/** The ops of a program so far. */
export class Recording {
  private readonly ops: Op[] = [];
  private savedBytes = 0;

  constructor(private readonly header: PlanHeader) {}

  add(op: Op): void {
    this.ops.push(op);
  }

  /** Puts its bytes into the `write` on this line, if they are few enough. */
  saveBytes(line: number, load: () => Uint8Array): void {
    const { to, offset, bytes = 0, stream, site, scope } = this.ops[line - FIRST_LINE] as Op<"write">;
    if (bytes > MAX_SAVED_BYTES_PER_WRITE || this.savedBytes + bytes > MAX_SAVED_BYTES) return;
    this.savedBytes += bytes;
    this.ops[line - FIRST_LINE] = { op: "write", to, offset, hex: toHex(load()), stream, site, scope };
  }

  /** Takes the `scope` off the latest op. */
  retractScope(): void {
    this.ops.push({ ...this.ops.pop(), scope: undefined } as Op);
  }

  toPlan(): string {
    return formatPlan(this.ops, this.header);
  }
}
