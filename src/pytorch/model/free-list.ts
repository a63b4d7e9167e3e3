/** What a block's place in the order depends on. */
interface Ranked {
  readonly bytes: number;
  readonly address: number;
  readonly segment: { readonly rank: number };
}

/** The list is stored as short sorted arrays, called runs, because shifting a short array is faster than a tree. */
const MAX_RUN_LENGTH = 16;

function precedes(block: Ranked, bytes: number, rank: number, address: number): boolean {
  if (block.bytes !== bytes) return block.bytes < bytes;
  return block.segment.rank !== rank ? block.segment.rank < rank : block.address < address;
}

/** A pool's free blocks in best-fit order: by size, then their segment's rank, then address. */
export class FreeList<Block extends Ranked> {
  /** No run is empty, unless it is the only one. */
  private readonly runs: Block[][] = [[]];
  private runIndex = 0;
  /** The block that the latest search found. Its run is still at `runIndex`, which saves a search if it is taken. */
  private found: Block | undefined;

  /** The run that holds the first block that does not precede the key. It leaves `runIndex` on it. */
  private runFor(bytes: number, rank: number, address: number): Block[] {
    const { runs } = this;
    this.found = undefined;
    let low = 0;
    for (let high = runs.length - 1; low < high;) {
      const middle = (low + high) >> 1;
      if (precedes(runs[middle][runs[middle].length - 1], bytes, rank, address)) low = middle + 1;
      else high = middle;
    }
    return runs[(this.runIndex = low)];
  }

  private firstFrom(bytes: number, rank: number, address: number): Block | undefined {
    const run = this.runFor(bytes, rank, address);
    let index = 0;
    for (let high = run.length; index < high;) {
      const middle = (index + high) >> 1;
      if (precedes(run[middle], bytes, rank, address)) index = middle + 1;
      else high = middle;
    }
    return (this.found = index < run.length ? run[index] : undefined);
  }

  add(block: Block): void {
    const { bytes, address } = block;
    const { rank } = block.segment;
    const run = this.runFor(bytes, rank, address);
    let at = run.push(block) - 1;
    for (; at > 0 && !precedes(run[at - 1], bytes, rank, address); at--) run[at] = run[at - 1];
    run[at] = block;
    if (run.length > MAX_RUN_LENGTH) this.runs.splice(this.runIndex + 1, 0, run.splice(MAX_RUN_LENGTH / 2));
  }

  /** Call it before the block's size or address changes. */
  remove(block: Block): void {
    const run =
      block === this.found ? this.runs[this.runIndex] : this.runFor(block.bytes, block.segment.rank, block.address);
    this.found = undefined;
    let moved = run[run.length - 1];
    for (let at = run.length - 2; moved !== block; at--) {
      const below = run[at];
      run[at] = moved;
      moved = below;
    }
    run.pop();
    if (run.length === 0 && this.runs.length > 1) this.runs.splice(this.runIndex, 1);
  }

  smallestOfAtLeast(bytes: number): Block | undefined {
    return this.firstFrom(bytes, -1, 0);
  }

  after(block: Block): Block | undefined {
    return this.firstFrom(block.bytes, block.segment.rank, block.address + 1);
  }

  toArray(): Block[] {
    const blocks: Block[] = [];
    for (const run of this.runs) for (const block of run) blocks.push(block);
    return blocks;
  }
}
