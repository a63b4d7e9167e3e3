import type { Stamp } from "../../registry/registry.js";
import type { Context } from "../handles.js";
import type { AddressBook } from "../memory/address-book.js";
import type { Block } from "../memory/blocks.js";
import type { Step } from "../step.js";
import type { Capture, GraphNode } from "./capture.js";
import { Launches } from "./launches.js";

/** What a capture has recorded. */
export class Graph {
  readonly context: Context;
  readonly nodes: readonly GraphNode[];
  /** The blocks from outside that it touches, each with the first op that does. */
  readonly blocks = new Map<Block, Step>();
  /** The most that its own `async` memory takes at once. */
  readonly peakLocalBytes: number;
  readonly launches: Launches;
  /** Undefined if a block was freed before the capture ended. */
  private readonly stamp: Stamp | undefined;

  constructor(
    readonly id: number,
    readonly name: string,
    { origin, nodes, peakLocalBytes }: Capture,
    addresses: AddressBook,
  ) {
    this.context = origin.context;
    this.nodes = nodes;
    this.peakLocalBytes = peakLocalBytes;
    for (const { step, reads, writes } of nodes) {
      for (const { block } of [...reads, ...writes]) {
        if (!block.memory.graphLocal && !this.blocks.has(block)) this.blocks.set(block, step);
      }
    }
    this.launches = new Launches(nodes);
    this.stamp = this.firstFreed() ? undefined : addresses.stamp(this.blocks.keys());
  }

  isCurrent(): boolean {
    return this.stamp?.isCurrent() ?? false;
  }

  firstFreed(): Block | undefined {
    for (const block of this.blocks.keys()) if (block.freed) return block;
    return undefined;
  }
}
