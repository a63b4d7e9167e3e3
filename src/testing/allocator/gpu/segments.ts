import { Extents } from "../../../core/extents/extents.js";
import { type NamedExtent, roundUp } from "../heap/extent.js";
import type { HeapModel } from "../heap/heap-model.js";
import type { Judge } from "./judge.js";

/** The only alignment that `cudaMalloc` promises. */
const DRIVER_ALIGN = 256;
/** Where Linux puts a process's large mappings. */
const USUAL_ADDRESS = 0x7f00_0000_0000;
/** The room above and below that address. The room below is small enough to keep every address above 2^46. */
const SIDE_BYTES = [2 ** 52, 2 ** 45];

interface Held {
  readonly segment: NamedExtent;
  readonly side: Extents;
  readonly handle: number;
}

/**
 * The device's memory. Its addresses are as awkward as a real driver's may be: segments touch one another, go up and
 * down in turn, come back after they are freed, and have no more alignment than was promised.
 */
export class Segments {
  /** How many of the next requests to refuse, even if there is room. */
  refusals = 0;
  peakBytes = 0;
  /** Whether a request was ever refused for want of room. */
  wasFull = false;
  private made = 0;
  private readonly middle: number;
  private readonly sides: Extents[];
  private readonly held = new Map<number, Held>();

  constructor(
    private readonly heap: HeapModel,
    heapAlign: number,
    private readonly judge: Judge | undefined,
  ) {
    const align = Math.max(heapAlign, DRIVER_ALIGN);
    this.middle = USUAL_ADDRESS + align;
    this.sides = SIDE_BYTES.map((bytes) => new Extents(bytes, { align }));
  }

  at(address: number): NamedExtent | undefined {
    return this.held.get(address)?.segment;
  }

  allocate(bytes: number): number | null {
    if (this.refusals > 0) {
      this.refusals--;
      return null;
    }
    if (this.heap.segmentBytes + bytes > this.heap.capacity) {
      this.wasFull = true;
      return null;
    }
    const [above, below] = this.sides;
    const side = this.made % 2 === 1 && below.statistics().largestFreeExtent >= bytes ? below : above;
    const handle = side.allocate(bytes);
    if (handle === null) return null;
    const distance = side.offset(handle);
    const offset = side === above ? this.middle + distance : this.middle - distance - roundUp(bytes, side.align);
    const segment = { id: `segment ${++this.made}`, offset, bytes };
    this.held.set(offset, { segment, side, handle });
    this.heap.addSegment(segment);
    this.peakBytes = Math.max(this.peakBytes, this.heap.segmentBytes);
    this.judge?.apply({ op: "alloc", id: segment.id, bytes });
    return offset;
  }

  free(segment: NamedExtent): void {
    const { side, handle } = this.held.get(segment.offset)!;
    side.free(handle);
    this.held.delete(segment.offset);
    this.heap.removeSegment(segment);
    this.judge?.apply({ op: "free", id: segment.id });
  }

  dispose(): void {
    for (const side of this.sides) side.dispose();
  }
}
