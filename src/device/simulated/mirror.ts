import { type Block, isContested, type Region, type Span } from "../../core/simulator/index.js";
import { tellOfBytes } from "../memory/host-transfers.js";
import type { Session } from "../session/session.js";
import { copyWithJunk } from "./junk.js";
import { Shadow } from "./shadow.js";

/** Moves bytes between one of the caller's arrays and the simulator, a range at a time. mirrors.ts decides when. */
export class Mirror {
  /** The array as the simulator last saw it. */
  private readonly shadow: Shadow;

  constructor(
    private readonly session: Session,
    private readonly block: Block,
    private readonly array: Uint8Array,
  ) {
    this.shadow = new Shadow(array);
  }

  /** Copies the simulator's bytes into the array. */
  show({ offset, bytes }: Region): void {
    if (this.isDetached) return;
    const shown = this.shadow.bytes.subarray(offset, offset + bytes);
    this.array.set(copyWithJunk(this.block.part(offset, bytes).load(), shown), offset);
  }

  /** Turns the caller's direct changes to the array into `write` ops. Calls `onRace` after each write that raced. */
  absorb({ offset, bytes }: Region, onRace: () => void): void {
    if (this.isDetached) return;
    const { shadow, session, block } = this;
    let start = shadow.firstChange(offset, offset + bytes);
    const last = shadow.endOfChanges(start, offset + bytes);
    while (start < last) {
      const end = this.widened(start, shadow.firstUnchanged(start, last), last);
      const span = block.part(start, end - start);
      const scope = session.state.openScopes.rivalOf(span, "written");
      const races = this.races(span);
      tellOfBytes(session, block, start, shadow.take(start, end));
      if (scope) this.ignore(scope.span);
      if (races) onRace();
      start = shadow.firstChange(end, last);
    }
  }

  /** Accepts the caller's changes in this range without making an op of them. */
  ignore({ offset, bytes }: Region): void {
    if (!this.isDetached) this.shadow.take(offset, offset + bytes);
  }

  /** Transferring an array's buffer leaves it empty. */
  private get isDetached(): boolean {
    return this.array.length === 0;
  }

  /**
   * Extends a changed range toward `last`, so that one `write` covers many changes. It takes in unchanged bytes only
   * where writing them has no effect.
   */
  private widened(start: number, end: number, last: number): number {
    const { block, session } = this;
    // A write that only may race gets a warning, and one is enough however many changes it covers.
    const warns = end < last && isContested(session.state, block.part(start, end - start));
    while (end < last) {
      const wider = block.part(start, Math.min(last - start, 2 * (end - start)));
      if ((warns ? this.races(wider) : isContested(session.state, wider)) || wider.load().state !== "known") break;
      end = start + wider.bytes;
    }
    return end;
  }

  private races(span: Span): boolean {
    const { simulator, state } = this.session;
    return simulator.pendingStreams(span, true).length > 0 || state.openScopes.rivalOf(span, "written") !== undefined;
  }
}
