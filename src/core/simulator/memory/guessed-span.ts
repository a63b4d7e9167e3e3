import type { Rope } from "../contents/rope.js";
import type { Step } from "../step.js";
import { type Block, Span } from "./blocks.js";
import { outermost, PlacedBlock } from "./placed-blocks.js";

/** Bytes that an op may or may not touch. A problem that rests on such a guess is a warning, never a finding. */
export class GuessedSpan extends Span {
  constructor({ name, memory, offset, bytes, block }: Span) {
    super(name, memory, offset, bytes, block);
  }

  override get isGuess(): boolean {
    return true;
  }

  /** Writes straight to the allocation's bytes, so that no placed block gets a claim (see tenancy.ts) from a guess. */
  override store(contents: Rope, step: Step): void {
    const { offset: start, bytes } = this;
    if (bytes === 0) return;
    const root = outermost(this.block);
    root.contents.store(start - root.offset, contents, step);
    this.block.tenancy?.release(start, start + bytes);
    for (let block: Block = this.block; block instanceof PlacedBlock; block = block.parent)
      block.parent.tenancy!.excuse(start, start + bytes, block);
  }
}
