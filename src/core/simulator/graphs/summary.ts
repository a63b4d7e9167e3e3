// A summary of what a graph's nodes do, computed once so that a launch need not visit them.
import { entryOf } from "../../support/index.js";
import { type Block, GraphBlock, Piece, type Span } from "../memory/blocks.js";
import type { Physical } from "../memory/physical.js";
import { familyOf } from "../memory/placed-blocks.js";
import { History } from "../ordering/history.js";
import { type Moment, Timeline } from "../ordering/timeline.js";
import type { Step } from "../step.js";
import { type Accesses, isSparseTwin, NO_SPANS, noteAccesses, type Race, type Work } from "../work.js";
import type { GraphNode } from "./capture.js";
import { chainsOf } from "./topology.js";

/** What a graph does to one piece of physical memory from outside it. */
export interface Footprint {
  readonly physical: Physical;
  /** Each range that is read or written, with the last node that does so, in the order of those nodes. */
  readonly accesses: Map<string, Omit<Work, "output">>;
  /** The reads of blocks that the graph has not written before. */
  readonly inputs: Span[];
  /** The reads that may see bytes from before the launch. */
  readonly exposed: Map<string, Span>;
}

const rangeOf = ({ memory, offset, bytes }: Span): string => `${memory.id}:${offset}+${bytes}`;

/** The nodes that race with an earlier node of their graph, at every launch, since no path of edges orders them. */
export function racesAmong(nodes: readonly GraphNode[]): Map<GraphNode, Race> {
  const races = new Map<GraphNode, Race>();
  const nothingFinished: number[] = [];
  const chains = chainsOf(nodes);
  const branches: Timeline[] = [];
  const moments = new Map<GraphNode, Moment>();
  const histories = new Map<Physical, History>();
  const historyOf = (physical: Physical): History => entryOf(histories, physical, () => new History());
  for (const node of nodes) {
    const branch = (branches[chains.get(node)!] ??= new Timeline(nothingFinished.push(0) - 1, nothingFinished));
    for (const earlier of node.after) if (chains.get(earlier) !== branch.slot) branch.waitFor(moments.get(earlier)!);
    branch.tick++;
    moments.set(node, branch.now());
    const race = noteAccesses(node, branch, node.step, historyOf);
    if (race) races.set(node, race);
  }
  return races;
}

export function footprintsOf(nodes: readonly Work[]): Footprint[] {
  const footprints = new Map<Physical, Footprint>();
  const written = new Map<Block, Set<string>>();
  const mappings = new Map<object, number>();
  const note = (step: Step, span: Span, isWrite: boolean): void => {
    const { block } = span;
    if (block instanceof GraphBlock && block.freed) return;
    const ranges = written.get(block);
    const isInput = !isWrite && !span.isGuess;
    const isExposed = isInput && !ranges?.has(rangeOf(span)) && !ranges?.has(rangeOf(block));
    if (isWrite && !span.isGuess) entryOf(written, block, () => new Set<string>()).add(rangeOf(span));
    for (const piece of span.pieces()) {
      const { physical } = piece.memory;
      const { accesses, inputs, exposed } = entryOf(footprints, physical, () => ({
        physical,
        accesses: new Map(),
        inputs: [],
        exposed: new Map(),
      }));
      const mapping = piece instanceof Piece ? entryOf(mappings, piece.mapping, () => mappings.size) : "";
      const key = `${isWrite} ${span.isAtomic} ${span.isGuess} ${mapping} ${rangeOf(piece)}`;
      if (isInput && !ranges && !accesses.has(key)) inputs.push(span);
      if (isExposed) exposed.set(`${block.line} ${rangeOf(span)}`, span);
      accesses.delete(key);
      accesses.set(key, { step, reads: isWrite ? NO_SPANS : [piece], writes: isWrite ? [piece] : NO_SPANS });
    }
  };
  for (const { step, reads, writes } of nodes) {
    for (const span of reads) note(step, span, false);
    for (const span of writes) note(step, span, true);
  }
  return [...footprints.values()];
}

export function accessesOf(footprints: readonly Footprint[]): Accesses {
  const [reads, writes]: Span[][] = [[], []];
  for (const { accesses } of footprints) {
    for (const access of accesses.values()) {
      if (access.reads.length > 0) reads.push(access.reads[0]);
      else writes.push(access.writes[0]);
    }
  }
  return { reads, writes };
}

/** Whether the work runs a twin, or stands for one in a saved plan. Either may leave part of its outputs unwritten. */
export const callsTwin = ({ output }: Work): boolean =>
  typeof output === "function" || output === "partly-unknown" || isSparseTwin(output);

/** The spans whose values decide what the work writes. A twin also sees what its outputs held. */
function sourcesOf(work: Work): readonly Span[] {
  if (callsTwin(work)) return [...work.reads, ...work.writes];
  return work.output === "unknown" ? NO_SPANS : work.reads;
}

/** The nodes whose output is ever seen: all but those that are overwritten before anything takes their values. */
export function lastingWork(nodes: readonly Work[]): Work[] {
  const overwritten = new Map<object, Set<string>>();
  const isUnseen = (span: Span): boolean => overwritten.get(familyOf(span))?.has(rangeOf(span)) ?? false;
  const lasting: Work[] = [];
  for (const node of nodes.toReversed()) {
    if (!callsTwin(node) && node.writes.every(isUnseen)) continue;
    lasting.push(node);
    for (const span of node.writes)
      if (!span.isGuess) entryOf(overwritten, familyOf(span), () => new Set<string>()).add(rangeOf(span));
    for (const span of sourcesOf(node)) overwritten.delete(familyOf(span));
  }
  return lasting.reverse();
}

/** Whether a launch may read what the previous one wrote. If not, repeated launches leave the same bytes as one. */
export function feedsBack(nodes: readonly Work[]): boolean {
  const written = new Map<object, Set<string>>();
  const takenFromBefore = new Set<object>();
  return nodes.some((node) => {
    for (const span of sourcesOf(node))
      if (!written.get(familyOf(span))?.has(rangeOf(span))) takenFromBefore.add(familyOf(span));
    for (const span of node.writes) entryOf(written, familyOf(span), () => new Set<string>()).add(rangeOf(span));
    return node.writes.some((span) => takenFromBefore.has(familyOf(span)));
  });
}
