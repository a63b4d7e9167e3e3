import { OP_NAMES, type OpName } from "../../core/plan/op-table.js";
import { FINDING_KINDS, type FindingKind } from "../../core/simulator/index.js";
import type { Verdict } from "./verdict.js";

function zeroFor<Key extends string>(keys: readonly Key[]): Record<Key, number> {
  return Object.fromEntries(keys.map((key) => [key, 0])) as Record<Key, number>;
}

/** What a campaign exercised. Every figure is a count, so the tallies of shards add up to that of the whole. */
export class Tally {
  runs = 0;
  /** The number of ops that were not skipped. */
  ops = 0;
  comparedBytes = 0;
  skippedBytes = 0;
  plansPassingData = 0;
  plansLaunchingGraphs = 0;
  plansUnsupported = 0;
  readonly opCounts: Record<OpName, number> = zeroFor(OP_NAMES);
  readonly findingCounts: Record<FindingKind, number> = zeroFor(FINDING_KINDS);

  /** A plan that was refused, or that crashed, has no coverage. */
  add({ coverage, unsupported }: Verdict): void {
    if (unsupported) return void this.plansUnsupported++;
    this.runs++;
    if (!coverage) return;
    this.ops += coverage.ops.length;
    this.comparedBytes += coverage.comparedBytes;
    this.skippedBytes += coverage.skippedBytes;
    if (coverage.passedDataBetweenStreams) this.plansPassingData++;
    if (coverage.ops.includes("launch")) this.plansLaunchingGraphs++;
    for (const op of coverage.ops) this.opCounts[op]++;
    for (const kind of coverage.findings) this.findingCounts[kind]++;
  }
}
