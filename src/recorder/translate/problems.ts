// The findings and warnings of one process, in bounded memory however often a loop repeats them.
import { newGroupKeys } from "../../core/reports/groups.js";
import type { Finding, Outline, Warning, WarningKind } from "../../core/simulator/index.js";

/** The most findings or warnings that are kept of one group. */
const MOST_REPEATS = 1000;
/** After one of these, memory may have been written unseen. */
const UNSEEN_WRITERS: readonly WarningKind[] = ["unmodelled-call", "unmeasured-kernel", "shared-between-processes"];

export class Problems {
  readonly findings: Finding[] = [];
  readonly warnings: Warning[] = [];
  omittedRepeats = 0;
  private readonly groupKeyOf = newGroupKeys();
  private readonly repeats = new Map<string, number>();
  private knowsContents = true;

  /** Moves the simulator's new findings and warnings here, and empties its lists. */
  drain({ findings, warnings }: { readonly findings: Finding[]; readonly warnings: Warning[] }): void {
    if (findings.length + warnings.length === 0) return;
    for (const warning of warnings.splice(0)) {
      if (UNSEEN_WRITERS.includes(warning.kind)) this.knowsContents = false;
      this.keep(warning, this.warnings);
    }
    for (const finding of findings.splice(0)) {
      if (this.counts(finding)) this.keep(finding, this.findings);
    }
  }

  /** Whether this finding's group is full, so that the simulator need not write its message. */
  omits(outline: Outline): boolean {
    if ((this.repeats.get(this.groupKeyOf(outline)) ?? 0) < MOST_REPEATS) return false;
    if (this.counts(outline)) this.omittedRepeats++;
    return true;
  }

  private counts({ kind }: Outline): boolean {
    return this.knowsContents || kind !== "uninitialized-read";
  }

  private keep<Item extends Finding<string>>(item: Item, list: Item[]): void {
    const key = this.groupKeyOf(item);
    const repeats = this.repeats.get(key) ?? 0;
    this.repeats.set(key, repeats + 1);
    if (repeats < MOST_REPEATS) list.push(item);
    else this.omittedRepeats++;
  }
}
