// Builds the plan's graph for one launch, from what that launch showed each node to touch.
import type { Entry } from "../../log/reader.js";
import type { Owner } from "../memory/address-map.js";
import { Touches } from "../memory/touches.js";
import type { Stream } from "../order/contexts.js";
import type { StreamEvent } from "../order/events.js";
import type { Parts } from "../parts.js";
import type { Access } from "../work/accesses.js";
import { addWork, callOf, type Work } from "../work/work.js";
import type { Content, FlatNode } from "./listing.js";
import { measuredByNode } from "./matching.js";

/** All that one launch has shown. */
export interface Run {
  readonly entry: Entry;
  readonly footprint: Entry | undefined;
  /** By the index of the callback's node. */
  readonly callbacks: ReadonlyMap<number, Entry | undefined>;
  readonly stream: Stream;
}

function isSameList(first: readonly number[] | undefined, second: readonly number[] | undefined): boolean {
  if (!first || !second || first.length !== second.length) return first === second;
  for (let index = 0; index < first.length; index++) if (first[index] !== second[index]) return false;
  return true;
}

export function isSameRun(first: Run, second: Run): boolean {
  return (
    first.stream.context === second.stream.context &&
    first.footprint?.fields.isComplete === second.footprint?.fields.isComplete &&
    isSameList(first.entry.tail, second.entry.tail) &&
    isSameList(first.footprint?.tail, second.footprint?.tail) &&
    [...first.callbacks].every(([index, touched]) => isSameList(touched?.tail, second.callbacks.get(index)?.tail))
  );
}

export const laneOf = (graph: string, index: number): string => `${graph} node ${index}`;

/** The allocations of different graphs may share addresses, which belong to the graph that was launched last. */
export function applyMemoryNode({ memory }: Parts, { entry: { action }, held }: Content): void {
  for (const owner of held) {
    if (owner.kind !== "graph") continue;
    owner.isDormant = action === "free-async";
    if (!owner.isDormant) memory.place(owner);
  }
}

function memoryWork(parts: Parts, content: Content, name: string): Work {
  const touches = new Touches(parts.memory, { addresses: [], held: content.held });
  for (const owner of content.held) touches.name("writes", owner, owner.start, owner.end);
  applyMemoryNode(parts, content);
  return callOf(name, touches);
}

/** By the node's index. Each node sees the graph's own memory as the nodes before it have left that. */
export function worksOf(parts: Parts, graph: string, nodes: readonly FlatNode[], run: Run): (Work | undefined)[] {
  const { kernels, transfers, host, events, kernelNames } = parts;
  const { footprint } = run;
  const measuredNodes = footprint && measuredByNode(nodes, run.entry, footprint, kernelNames);
  return nodes.map(({ content }, index) => {
    if (!content) return undefined;
    const { entry, declared, held, event } = content;
    const measured: readonly Access[] | undefined = measuredNodes?.get(index);
    switch (entry.action) {
      case "kernel":
        return kernels.workOf({ entry, footprint, measured, declared, held });
      case "copy":
        return transfers.copy(entry, laneOf(graph, index), held);
      case "fill":
        return transfers.fill(entry, held);
      case "callback":
        return host.workOf(run.callbacks.get(index));
      case "record":
      case "wait":
        if (entry.action === "record") events.prepareRecord(event!, run.stream.context);
        return { name: entry.action, ops: [{ op: entry.action, event: event!.name }] };
      case "alloc-async":
        return memoryWork(parts, content, "cuMemAllocAsync");
      case "free-async":
        return memoryWork(parts, content, "cuMemFreeAsync");
    }
    return undefined;
  });
}

export interface Draft {
  readonly graph: string;
  readonly nodes: readonly FlatNode[];
  readonly works: readonly (Work | undefined)[];
  readonly stream: Stream;
  readonly isGuess: boolean;
  /** By a node's index, an event that the graph records once that node has run. */
  readonly marks: ReadonlyMap<number, StreamEvent>;
}

/** Gives the buffers that the graph names. */
export function addGraph({ plan }: Parts, { graph, nodes, works, stream, isGuess, marks }: Draft): Set<Owner> {
  const owners = new Set<Owner>();
  const lastNames: string[] = [];
  plan.add({ op: "draft", id: graph, context: stream.context.name });
  nodes.forEach(({ content, after: sources }, index) => {
    const work = works[index]?.ops.length ? works[index] : { name: "", ops: [{ op: "call" } as const] };
    const nameOf = (step: number): string => (step === 0 ? `node ${index}` : `node ${index}.${step}`);
    const steps = addWork(plan, work, isGuess, (step) => ({
      into: graph,
      node: nameOf(step),
      after: step === 0 ? sources.map((source) => lastNames[source]) : [nameOf(step - 1)],
      site: content?.site,
    }));
    lastNames[index] = nameOf(steps - 1);
    const mark = marks.get(index);
    if (mark) plan.add({ op: "record", event: mark.name, into: graph, after: [lastNames[index]] });
    works[index]?.touches?.owners.forEach((owner) => owners.add(owner));
  });
  plan.add({ op: "instantiate", draft: graph, graph });
  return owners;
}
