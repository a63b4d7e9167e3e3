import type { Allocator } from "./allocator.js";

/** A free extent, as a node of a treap: ordered by offset, and kept shallow by ranks that look random. */
interface Hole {
  readonly offset: number;
  readonly bytes: number;
  readonly rank: number;
  /** The largest hole at or below this node. */
  largestBytes: number;
  lower?: Hole;
  higher?: Hole;
}

function measured(hole: Hole): Hole {
  hole.largestBytes = Math.max(hole.bytes, hole.lower?.largestBytes ?? 0, hole.higher?.largestBytes ?? 0);
  return hole;
}

function join(lower: Hole | undefined, higher: Hole | undefined): Hole | undefined {
  if (!lower || !higher) return lower ?? higher;
  if (lower.rank > higher.rank) lower.higher = join(lower.higher, higher);
  else higher.lower = join(lower, higher.lower);
  return measured(lower.rank > higher.rank ? lower : higher);
}

/** The holes that start before the offset, and the rest. */
function split(root: Hole | undefined, offset: number): [Hole | undefined, Hole | undefined] {
  if (!root) return [undefined, undefined];
  const isBefore = root.offset < offset;
  const [lower, higher] = split(isBefore ? root.higher : root.lower, offset);
  if (isBefore) root.higher = lower;
  else root.lower = higher;
  return isBefore ? [measured(root), higher] : [lower, measured(root)];
}

class FirstFit implements Allocator {
  private root: Hole | undefined;
  private lastRank = 1;
  private readonly byStart = new Map<number, Hole>();
  private readonly byEnd = new Map<number, Hole>();

  constructor(
    capacity: number,
    private readonly align: number,
  ) {
    this.add(0, capacity);
  }

  allocate(request: number): number | null {
    const bytes = this.rounded(request);
    let hole = this.root;
    if (!hole || hole.largestBytes < bytes) return null;
    for (;;) {
      if (hole.lower && hole.lower.largestBytes >= bytes) hole = hole.lower;
      else if (hole.bytes < bytes) hole = hole.higher!;
      else break;
    }
    this.add(hole.offset + bytes, this.remove(hole) - bytes);
    return hole.offset;
  }

  free(offset: number, request: number): void {
    const bytes = this.rounded(request);
    const [before, after] = [this.remove(this.byEnd.get(offset)), this.remove(this.byStart.get(offset + bytes))];
    this.add(offset - before, before + bytes + after);
  }

  private rounded(bytes: number): number {
    return Math.ceil(Math.max(bytes, 1) / this.align) * this.align;
  }

  private add(offset: number, bytes: number): void {
    if (bytes === 0) return;
    // Park and Miller's generator.
    const hole = { offset, bytes, largestBytes: bytes, rank: (this.lastRank = (this.lastRank * 48_271) % 0x7fff_ffff) };
    const [lower, higher] = split(this.root, offset);
    this.root = join(join(lower, hole), higher);
    this.byStart.set(offset, hole);
    this.byEnd.set(offset + bytes, hole);
  }

  /** Removes a hole, and returns its size in bytes. */
  private remove(hole: Hole | undefined): number {
    if (!hole) return 0;
    const [lower, rest] = split(this.root, hole.offset);
    this.root = join(lower, split(rest, hole.offset + 1)[1]);
    this.byStart.delete(hole.offset);
    this.byEnd.delete(hole.offset + hole.bytes);
    return hole.bytes;
  }
}

/** Puts each block at the start of the lowest free extent that holds it. */
export function firstFitAllocator(capacity: number, align: number): Allocator {
  return new FirstFit(capacity, align);
}
