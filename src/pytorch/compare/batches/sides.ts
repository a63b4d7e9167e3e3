import { entryOf } from "../../../core/support/index.js";
import { siteNamer } from "../../call-sites.js";
import type { MemoryHistory } from "../../history.js";
import type { TracedRun } from "../run.js";
import { type SeenSums, seenSums } from "./column-sums.js";
import { whyNoSites } from "../sites/no-sites.js";
import { placeOf } from "../sites/place.js";
import { RUN_NAMES } from "../warnings.js";

/** One of the two runs that a prediction is made from. */
export interface Side extends TracedRun {
  readonly name: string;
  readonly batch: number;
  /** For each block, a number for the function that asked for it, the same in both runs; 0 if that is not known. */
  readonly callers: Int32Array;
  readonly sums: SeenSums;
}

/** A caller goes by its name alone, since lines shift, and `torch.compile` names its files by their contents. */
function callersOf(runs: readonly TracedRun[]): Int32Array[] {
  const numbers = new Map<string, number>();
  const hasSites = !whyNoSites(runs);
  return runs.map(({ snapshot, history }) => {
    const siteOf = siteNamer(snapshot);
    const byStack = new Map<number, number>();
    const callerOf = (stack: number): number => {
      const site = hasSites ? siteOf(stack) : undefined;
      return site === undefined ? 0 : entryOf(numbers, placeOf(site).name, () => numbers.size + 1);
    };
    return history.blocks.stack.map((stack) => byStack.get(stack) ?? entryOf(byStack, stack, () => callerOf(stack)));
  });
}

export function sidesOf(runs: readonly TracedRun[], batches: readonly number[]): Side[] {
  return callersOf(runs).map((callers, at) => {
    const run = runs[at];
    return {
      ...run,
      name: RUN_NAMES[at],
      batch: batches[at],
      callers,
      sums: seenSums(run.history, !!run.snapshot.fromProfiler),
    };
  });
}

export function outlasts({ blocks, eventCount }: MemoryHistory, id: number): boolean {
  return blocks.freedEvent[id] === eventCount && blocks.bytes[id] > 0;
}

/** A library's workspace is freed before anything else happens. */
export function isBrief({ blocks }: MemoryHistory, id: number): boolean {
  return blocks.freedEvent[id] <= blocks.startEvent[id] + 1;
}

export function startsMidRun({ history }: TracedRun): boolean {
  return history.segments.some(({ startEvent }) => startEvent < 0);
}

/** Whether it ended in an OOM. One that it caught and went on from, as cuDNN does, has much work after it. */
export function wasCutShort({ history: { ooms, blocks, peaks } }: TracedRun): boolean {
  const last = ooms.at(-1);
  if (!last) return false;
  const laterBytes = blocks.bytes.reduce(
    (total, bytes, id) => total + (blocks.startEvent[id] > last.event ? bytes : 0),
    0,
  );
  return laterBytes < peaks.requested.bytes / 2;
}
