import type { Op } from "../../core/plan/op-table.js";
import { type Block, type Graph, type Memory, type Range, RangeList, type Span } from "../../core/simulator/index.js";
import type { Session, Watcher } from "../session/session.js";
import { Mirrors } from "../simulated/mirrors.js";

interface Entry extends Range {
  readonly block: Block;
  readonly array: Uint8Array;
}

/** Indexes the caller's own arrays that one Device uses, so that an op's cost does not grow with their number. */
export class ArrayBook implements Watcher {
  /** Only on the simulator. A GPU works on the arrays themselves. */
  readonly mirrors: Mirrors | undefined;
  private readonly byMemory = new Map<Memory, Entry>();
  /** The ranges in use of each `ArrayBuffer`, counted from its start. */
  private readonly byBuffer = new WeakMap<ArrayBufferLike, RangeList<Entry>>();
  private readonly blocksOfGraphs = new WeakMap<Graph["body"], readonly Block[]>();
  private freeing: Block | undefined = undefined;

  constructor(private readonly session: Session) {
    this.mirrors = session.backend.realMemory ? undefined : new Mirrors(session);
  }

  add(block: Block, array: Uint8Array): void {
    const entry = { start: array.byteOffset, end: array.byteOffset + array.length, block, array };
    const ranges = this.byBuffer.get(array.buffer) ?? new RangeList<Entry>();
    this.byBuffer.set(array.buffer, ranges);
    ranges.seek(entry.start);
    ranges.insert(entry);
    this.byMemory.set(block.memory, entry);
  }

  /** The first block that already uses any bytes of this array. */
  holderOf({ buffer, byteOffset, length }: Uint8Array): Block | undefined {
    const entry = length > 0 ? this.byBuffer.get(buffer)?.seek(byteOffset) : undefined;
    return entry && entry.start < byteOffset + length ? entry.block : undefined;
  }

  /** The caller's own bytes under a buffer, a view or a placed block. */
  bytesOf({ memory, offset, bytes }: Span): Uint8Array {
    return this.byMemory.get(memory)!.array.subarray(offset, offset + bytes);
  }

  has({ memory }: Span): boolean {
    return this.byMemory.has(memory);
  }

  before(op: Op, targets: readonly Span[]): void {
    if (this.byMemory.size === 0) return;
    if (op.op === "launch") for (const block of this.blocksOf(op.graph)) this.noteIfDetached(block);
    else if (op.op !== "free") for (const { block } of targets) this.noteIfDetached(block);
    this.mirrors?.before(op, targets);
    this.freeing = op.op === "free" ? targets[0]?.block : undefined;
  }

  after(): void {
    const entry = this.freeing && this.byMemory.get(this.freeing.memory);
    this.freeing = undefined;
    if (entry?.block.freed) this.remove(entry);
    this.mirrors?.after();
  }

  private remove({ start, block, array }: Entry): void {
    const ranges = this.byBuffer.get(array.buffer)!;
    ranges.seek(start);
    ranges.remove();
    this.byMemory.delete(block.memory);
    this.mirrors?.delete(block);
  }

  private blocksOf(graph: string): readonly Block[] {
    const body = this.session.state.graphs.previous(graph)?.body;
    if (!body) return [];
    if (!this.blocksOfGraphs.has(body)) {
      const spans = body.nodes.flatMap(({ reads, writes }) => [...reads, ...writes]).filter((span) => this.has(span));
      this.blocksOfGraphs.set(body, [...new Set(spans.map(({ block }) => block))]);
    }
    return this.blocksOfGraphs.get(body)!;
  }

  /** Marks a block as gone if its `ArrayBuffer` was transferred, which empties the array. The new owner may free it. */
  private noteIfDetached(block: Block): void {
    if (this.byMemory.get(block.memory)?.array.length !== 0 || block.missing || block.freed) return;
    this.session.attempt({ op: "free", id: block.name, detached: true }, [block]);
  }
}

/** Undefined until the Device is given an array. */
export const arrayBookOf = ({ arrayWatcher }: Session): ArrayBook | undefined => arrayWatcher as ArrayBook | undefined;
