// What a graph's nodes come to, worked out once so that a launch need not visit them.
import type { Stream } from "../handles.js";
import type { Block, Span } from "../memory/blocks.js";
import type { Physical } from "../memory/physical.js";
import { History } from "../ordering/history.js";
import { type Moment, Timeline } from "../ordering/timeline.js";
import { NO_SPANS, noteAccesses, type Race, type Work } from "../work.js";
import type { GraphNode } from "./capture.js";

/** What a graph does to one piece of physical memory from outside it. */
export interface Footprint {
  readonly physical: Physical;
  /** Each range that is read or written, with the last node that does so, in the order of those nodes. */
  readonly accesses: Map<string, Omit<Work, "output">>;
  /** The reads of blocks that the graph has not written before. */
  readonly inputs: Span[];
}

const rangeOf = ({ offset, bytes }: Span): string => `${offset}+${bytes}`;

function entryOf<Key, Value>(map: Map<Key, Value>, key: Key, create: () => Value): Value {
  if (!map.has(key)) map.set(key, create());
  return map.get(key)!;
}

/** The nodes that race with an earlier one that no edges lead from, and so at every launch. */
export function racesAmong(nodes: readonly GraphNode[]): Map<GraphNode, Race> {
  const races = new Map<GraphNode, Race>();
  const nothingFinished: number[] = [];
  const branches = new Map<Stream, Timeline>();
  const moments = new Map<GraphNode, Moment>();
  const histories = new Map<Physical, History>();
  const historyOf = (physical: Physical): History => entryOf(histories, physical, () => new History());
  for (const node of nodes) {
    const branch = entryOf(branches, node.stream, () => new Timeline(nothingFinished.push(0) - 1, nothingFinished));
    for (const earlier of node.after) if (earlier.stream !== node.stream) branch.waitFor(moments.get(earlier)!);
    branch.tick++;
    moments.set(node, branch.now());
    const race = noteAccesses(node, branch, node.step, historyOf);
    if (race) races.set(node, race);
  }
  return races;
}

export function footprintsOf(nodes: readonly Work[]): Footprint[] {
  const footprints = new Map<Physical, Footprint>();
  const written = new Set<Block>();
  for (const { step, reads, writes } of nodes) {
    [...reads, ...writes].forEach((span, index) => {
      const { physical, graphLocal } = span.memory;
      if (graphLocal) return;
      const isWrite = index >= reads.length;
      const { accesses, inputs } = entryOf(footprints, physical, () => ({ physical, accesses: new Map(), inputs: [] }));
      const key = `${isWrite} ${rangeOf(span)}`;
      if (isWrite) written.add(span.block);
      else if (!written.has(span.block) && !accesses.has(key)) inputs.push(span);
      accesses.delete(key);
      accesses.set(key, { step, reads: isWrite ? NO_SPANS : [span], writes: isWrite ? [span] : NO_SPANS });
    });
  }
  return [...footprints.values()];
}

export const callsTwin = ({ output }: Work): boolean => typeof output === "function";

/** The spans whose values decide what the work writes. A twin also sees what its outputs held. */
function sourcesOf(work: Work): readonly Span[] {
  if (callsTwin(work)) return [...work.reads, ...work.writes];
  return work.output === "unknown" ? NO_SPANS : work.reads;
}

/** The nodes whose output is ever seen: all but those that are overwritten before anything takes their values. */
export function lastingWork(nodes: readonly Work[]): Work[] {
  const overwritten = new Map<Block, Set<string>>();
  const isUnseen = (span: Span): boolean => overwritten.get(span.block)?.has(rangeOf(span)) ?? false;
  const lasting: Work[] = [];
  for (const node of nodes.toReversed()) {
    if (!callsTwin(node) && node.writes.every(isUnseen)) continue;
    lasting.push(node);
    for (const span of node.writes) entryOf(overwritten, span.block, () => new Set<string>()).add(rangeOf(span));
    for (const { block } of sourcesOf(node)) overwritten.delete(block);
  }
  return lasting.reverse();
}

/** Whether a launch may take values that the one before it wrote. If not, many launches in a row leave what one does. */
export function feedsBack(nodes: readonly Work[]): boolean {
  const written = new Map<Block, Set<string>>();
  const takenFromBefore = new Set<Block>();
  return nodes.some((node) => {
    for (const span of sourcesOf(node))
      if (!written.get(span.block)?.has(rangeOf(span))) takenFromBefore.add(span.block);
    for (const span of node.writes) entryOf(written, span.block, () => new Set<string>()).add(rangeOf(span));
    return node.writes.some(({ block }) => takenFromBefore.has(block));
  });
}
