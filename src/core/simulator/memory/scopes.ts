import type { Step } from "../step.js";
import { type Block, sharedBytes, type Span } from "./blocks.js";

/** A `read` or `write` of the host's that lasts until it is destroyed. */
export interface Scope {
  readonly span: Span;
  readonly isWrite: boolean;
  readonly opened: Step;
}

export class OpenScopes {
  private readonly byBlock = new Map<Block, Set<Scope>>();

  get isEmpty(): boolean {
    return this.byBlock.size === 0;
  }

  open(scope: Scope): void {
    const { block } = scope.span;
    this.byBlock.set(block, (this.byBlock.get(block) ?? new Set<Scope>()).add(scope));
  }

  close(scope: Scope): void {
    const scopes = this.byBlock.get(scope.span.block);
    if (scopes?.delete(scope) && scopes.size === 0) this.byBlock.delete(scope.span.block);
  }

  /** The first scope that such a use of these bytes conflicts with. */
  rivalOf(span: Span, use: "read" | "written" | "freed"): Scope | undefined {
    for (const scope of this.byBlock.get(span.block) ?? []) {
      if (use === "freed" || ((use === "written" || scope.isWrite) && sharedBytes(span, scope.span) > 0)) return scope;
    }
    return undefined;
  }
}
