import type { Traits } from "../adapter.js";
import type { NamedExtent } from "../heap/extent.js";
import type { HeapModel } from "../heap/heap-model.js";
import type { Contract } from "../options.js";
import { CheckedDriver } from "./driver.js";
import { Judge } from "./judge.js";
import { Segments } from "./segments.js";
import { Streams } from "./streams.js";

/** A live block, as the program's work sees it. */
export interface BlockInUse {
  readonly block: NamedExtent;
  /** The stream that allocated it. */
  readonly stream: number;
  /** The other streams that have read it. */
  readers?: Set<number>;
}

/** The GPU of one run, and the work that a correct program queues on its blocks there. */
export class Gpu {
  readonly streams: Streams;
  readonly segments: Segments | undefined;
  readonly driver: CheckedDriver;
  private readonly judge: Judge | undefined;

  /** With `judges` false, no work is queued and nothing can race. */
  constructor(
    private readonly heap: HeapModel,
    { align, streams }: Contract,
    private readonly traits: Traits,
    judges: boolean,
  ) {
    this.judge = judges && traits.streams ? new Judge(heap.capacity, streams) : undefined;
    this.streams = new Streams(traits.streams ? streams : 1, this.judge);
    this.segments = traits.segments ? new Segments(heap, align, this.judge) : undefined;
    this.driver = new CheckedDriver(heap, this.streams, this.segments);
    for (const { id, bytes } of heap.segments.toArray()) this.judge?.apply({ op: "alloc", id, bytes });
  }

  /** A new block is written at once, on its stream. */
  write({ block, stream }: BlockInUse): void {
    if (!this.judge) return;
    const segment = this.heap.segmentAround(block)!;
    const offset = block.offset - segment.offset;
    this.judge.apply({ op: "block", id: block.id, of: segment.id, offset, bytes: block.bytes });
    this.judge.access("write", block, stream);
  }

  isNewReader({ stream: owner, readers }: BlockInUse, stream: number): boolean {
    return stream !== owner && !readers?.has(stream);
  }

  read(inUse: BlockInUse, stream: number): void {
    if (this.isNewReader(inUse, stream)) {
      this.streams.waitForStream(stream, inUse.stream);
      (inUse.readers ??= new Set()).add(stream);
    }
    this.judge?.access("read", inUse.block, stream);
  }

  /** Frees a block as a correct program would: `stream` first waits for every use not declared by `recordStream`. */
  release({ block, stream: owner, readers = new Set() }: BlockInUse, stream: number): void {
    for (const user of this.traits.recordStream ? [owner] : [owner, ...readers])
      this.streams.waitForStream(stream, user);
    this.judge?.apply({ op: "free", id: block.id });
  }

  dispose(): void {
    this.judge?.dispose();
    this.segments?.dispose();
  }
}
