import type { Op } from "../../core/plan/op-table.js";
import type { Contents } from "../../core/simulator/executor.js";
import type { Allocation, Target } from "../memory/allocation.js";
import { tellOfBytes } from "../memory/host-transfers.js";
import type { Session } from "../session/session.js";
import { copyWithJunk } from "./junk.js";

const mayWait = ({ op }: Op): boolean => op === "sync" || op === "read" || op === "write" || op === "copy";

/**
 * Keeps a caller's own array and the twin in step, as zero-copy memory is on a GPU. What the device wrote shows in the
 * array once the host has waited. What the caller changed behind the Device's back becomes a `write`, races included.
 */
export class Mirror {
  /** The array as the twin last knew it. */
  private readonly shadow: Uint8Array;
  private shown: Contents;
  private isWriting = false;

  constructor(
    private readonly session: Session,
    readonly allocation: Allocation,
    private readonly array: Uint8Array,
  ) {
    this.shadow = new Uint8Array(array);
    this.shown = this.contents()!;
  }

  before(op: Op, targets: readonly Target[]): void {
    if (this.isWriting) return;
    const isUsed = op.op === "launch" || targets.some(({ allocation }) => allocation === this.allocation);
    if (isUsed || (mayWait(op) && this.isPending(true))) this.absorb();
  }

  after(op: Op): void {
    if (this.isWriting) return;
    const contents = this.contents();
    if (!contents) this.session.mirrors.delete(this);
    else if (contents !== this.shown && (op.op === "sync" || !this.isPending(false))) this.show();
  }

  /** Closing a device waits for all its work. */
  showIfBehind(): void {
    if (this.contents() !== this.shown) this.show();
  }

  show(): void {
    this.shown = this.contents()!;
    // Transferring the array's buffer leaves it empty.
    if (this.array.length > 0) this.array.set(copyWithJunk(this.shown, this.shadow));
  }

  private absorb(): void {
    const { array, shadow } = this;
    // Unless the array shows all that the twin knows, a byte that looks unchanged must not be written with the rest.
    const isExact = this.isPending(true) || this.shown.state !== "known";
    let last = array.length;
    while (last > 0 && array[last - 1] === shadow[last - 1]) last--;
    this.isWriting = true;
    try {
      for (let start = 0, end = 0; end < last; start = end) {
        while (array[start] === shadow[start]) start++;
        end = isExact ? start + 1 : last;
        while (end < last && array[end] !== shadow[end]) end++;
        shadow.set(array.subarray(start, end), start);
        const findings = this.session.log.findings.length;
        tellOfBytes(this.session, this.allocation.whole, start, array.subarray(start, end));
        // One race says it all, and after it no value is promised.
        if (this.session.log.findings.length > findings) return shadow.set(array);
      }
      if (!isExact) this.shown = this.contents()!;
    } finally {
      this.isWriting = false;
    }
  }

  private contents(): Contents | undefined {
    return this.session.simulator.contentsOf(this.allocation.whole.name);
  }

  private isPending(forWrite: boolean): boolean {
    return this.session.simulator.pendingStreams(this.allocation.whole.name, forWrite).length > 0;
  }
}
