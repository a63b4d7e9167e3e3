import type { Step } from "../step.js";
import { type Block, sharedBytes, type Span } from "./blocks.js";
import { outermost, PlacedBlock } from "./placed-blocks.js";

/** A `read` or `write` by the host that stays open until a `destroy` op ends it. */
export interface Scope {
  readonly span: Span;
  readonly isWrite: boolean;
  readonly opened: Step;
}

const liesIn = (block: Block, other: Block): boolean =>
  block === other || (block instanceof PlacedBlock && liesIn(block.parent, other));

export class OpenScopes {
  /** By allocation or lease, since the blocks that are placed in one share its bytes. */
  private readonly byBlock = new Map<Block, Set<Scope>>();

  get isEmpty(): boolean {
    return this.byBlock.size === 0;
  }

  open(scope: Scope): void {
    const block = outermost(scope.span.block);
    this.byBlock.set(block, (this.byBlock.get(block) ?? new Set<Scope>()).add(scope));
  }

  close(scope: Scope): void {
    const block = outermost(scope.span.block);
    const scopes = this.byBlock.get(block);
    if (scopes?.delete(scope) && scopes.size === 0) this.byBlock.delete(block);
  }

  /** The first scope that such a use of these bytes conflicts with. */
  rivalOf(span: Span, use: "read" | "written" | "freed"): Scope | undefined {
    for (const scope of this.byBlock.get(outermost(span.block)) ?? []) {
      const conflicts =
        use === "freed"
          ? liesIn(scope.span.block, span.block)
          : (use === "written" || scope.isWrite) && sharedBytes(span, scope.span) > 0;
      if (conflicts) return scope;
    }
    return undefined;
  }
}
