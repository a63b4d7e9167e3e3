import { type Op, specOf } from "../../core/plan/op-table.js";
import type { Block, Rope, Span } from "../../core/simulator/index.js";
import { tellOfBytes } from "../memory/host-transfers.js";
import type { ArrayWatcher, Session } from "../session/session.js";
import { copyWithJunk } from "./junk.js";

/**
 * Keeps a caller's own array and the twin in step, as zero-copy memory is on a GPU. What the device wrote shows in the
 * array once the host has waited. What the caller changed behind the Device's back becomes a `write`, races included.
 */
export class Mirror implements ArrayWatcher {
  /** The array as the twin last knew it. */
  private readonly shadow: Uint8Array;
  private shown: Rope;
  private isWriting = false;

  constructor(
    private readonly session: Session,
    private readonly block: Block,
    private readonly array: Uint8Array,
  ) {
    this.shadow = new Uint8Array(array);
    this.shown = this.block.load();
  }

  before(op: Op, targets: readonly Span[]): void {
    if (this.isWriting) return;
    const isUsed = op.op === "launch" || targets.some(({ block }) => block === this.block);
    if (isUsed || (specOf(op.op).mayBlock && this.isPending(true))) this.absorb();
  }

  after(op: Op): void {
    if (this.isWriting) return;
    if (this.block.freed) this.session.mirrors.delete(this.block);
    else if (this.block.load() !== this.shown && (op.op === "sync" || !this.isPending(false))) this.show();
  }

  show(): void {
    this.shown = this.block.load();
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
        tellOfBytes(this.session, this.block, start, array.subarray(start, end));
        // One race says it all, and after it no value is promised.
        if (this.session.log.findings.length > findings) return shadow.set(array);
      }
      if (!isExact) this.shown = this.block.load();
    } finally {
      this.isWriting = false;
    }
  }

  private isPending(forWrite: boolean): boolean {
    return this.session.simulator.pendingStreams(this.block, forWrite).length > 0;
  }
}
