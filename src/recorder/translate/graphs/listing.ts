// A graph as the driver lists it, and the same with its child graphs unfolded.
import { entryOf } from "../../../core/support/index.js";
import type { Entry } from "../../log/reader.js";
import type { Owner } from "../memory/address-map.js";
import type { StreamEvent } from "../order/events.js";
import type { Access } from "../work/accesses.js";

/** What a node does. `held` has the buffers that its addresses pointed into when it was made. */
export interface Content {
  readonly entry: Entry;
  readonly site: string | undefined;
  readonly declared: readonly Access[];
  held: readonly Owner[];
  readonly event?: StreamEvent;
}

export interface Listing {
  /** In the order in which they were made. */
  readonly nodes: GraphNode[];
  /** Pairs of indices into `nodes`. */
  readonly edges: (readonly [number, number])[];
}

export interface GraphNode {
  readonly handle: number;
  content: Content | Listing;
  isEnabled: boolean;
}

/** A node of a graph with its child graphs unfolded. One with no content only joins others. */
export interface FlatNode {
  readonly handle: number;
  readonly content: Content | undefined;
  /** Indices of earlier nodes. */
  readonly after: readonly number[];
}

const EMPTY_NODE = 5;

export function nodesByHandle({ nodes }: Listing, found = new Map<number, GraphNode>()): Map<number, GraphNode> {
  for (const node of nodes) {
    found.set(node.handle, node);
    if ("nodes" in node.content) nodesByHandle(node.content, found);
  }
  return found;
}

/** The driver pairs the nodes of an update in the order in which they were made. */
export function takeContents(own: Listing, given: Listing): void {
  own.nodes.forEach((node, index) => {
    const content = given.nodes[index]?.content ?? node.content;
    if ("nodes" in node.content && "nodes" in content) takeContents(node.content, content);
    else node.content = content;
  });
}

/** Appends the nodes so that each comes after those that it follows. Gives the indices of the last ones. */
function flatten({ nodes, edges }: Listing, flat: FlatNode[], before: readonly number[] = []): readonly number[] {
  const [sources, targets] = [new Map<number, number[]>(), new Map<number, number[]>()];
  for (const [from, to] of edges) {
    entryOf(sources, to, () => []).push(from);
    entryOf(targets, from, () => []).push(to);
  }
  const unplaced = nodes.map((_, index) => sources.get(index)?.length ?? 0);
  const ready = unplaced.flatMap((count, index) => (count === 0 ? [index] : []));
  const placedAt: number[] = [];
  for (const index of ready) {
    const { handle, content, isEnabled } = nodes[index];
    const after = sources.get(index)?.map((each) => placedAt[each]) ?? before;
    const node =
      "nodes" in content
        ? { handle, content: undefined, after: flatten(content, flat, after) }
        : { handle, content: isEnabled && content.entry.fields.type !== EMPTY_NODE ? content : undefined, after };
    placedAt[index] = flat.push(node) - 1;
    for (const next of targets.get(index) ?? []) if (--unplaced[next] === 0) ready.push(next);
  }
  return ready.length === 0 ? before : ready.filter((index) => !targets.has(index)).map((index) => placedAt[index]);
}

type Placed = readonly [index: number, content: Content];

/** What a launch needs of a listing, so that it need not visit every node. */
export class Unfolded {
  readonly nodes: FlatNode[] = [];
  /** Those that allocate or free, in order. */
  readonly memoryNodes: Placed[] = [];
  readonly allocations: ReadonlySet<Owner>;
  private readonly byAction = new Map<string, Placed[]>();

  constructor(listing: Listing) {
    flatten(listing, this.nodes);
    this.nodes.forEach(({ content }, index) => {
      if (!content) return;
      const { action } = content.entry;
      entryOf(this.byAction, action, () => []).push([index, content]);
      if (action === "alloc-async" || action === "free-async") this.memoryNodes.push([index, content]);
    });
    this.allocations = new Set(this.withAction("alloc-async").flatMap(([, { held }]) => held));
  }

  withAction(action: string): readonly Placed[] {
    return this.byAction.get(action) ?? [];
  }

  /**
   * Drops freed buffers from the nodes, so that their addresses refer to whatever is there now. Gives whether any were
   * dropped.
   */
  dropGoneOwners(): boolean {
    const stale = this.nodes.filter(({ content }) => content?.held.some(({ isGone }) => isGone));
    for (const { content } of stale) content!.held = content!.held.filter(({ isGone }) => !isGone);
    return stale.length > 0;
  }
}
