export type ByteState = "known" | "unknown" | "undefined";

/** Where the bytes of a leaf come from. */
export interface Source {
  readonly line: number;
  /** Fills `target` with the source's bytes from `offset` on. It is called only for leaves with known bytes. */
  load(target: Uint8Array, offset: number): void;
  /** Set only for bytes whose state changes too often to give each run a leaf. */
  readonly speckles?: Speckles;
}

export interface Speckles {
  /** The state of each byte: UNDEFINED, UNKNOWN or KNOWN. */
  readonly states: Uint8Array;
  /** The source of the undefined bytes. */
  readonly origin: Source | undefined;
}

// The bits of `Rope.holds`. UNDEFINED bytes were never written. UNKNOWN bytes were written, with values that the
// simulator does not have. DEFERRED marks the output of a kernel that may not have been computed yet.
export const UNDEFINED = 1;
export const UNKNOWN = 2;
export const KNOWN = 4;
export const DEFERRED = 8;

const LEAST_REUSED_HEIGHT = 4;
const MOST_COMPARED = 10_000;

const isMixed = (holds: number): boolean => (holds & ~DEFERRED & ((holds & ~DEFERRED) - 1)) !== 0;

interface Run {
  offset: number;
  bytes: number;
  state: ByteState;
}

/**
 * Bytes as an immutable balanced (AVL) tree whose leaves name their source. A copy shares the subtrees of its origin,
 * so every op costs O(log leaves), whatever its size.
 */
export class Rope {
  private constructor(
    readonly bytes: number,
    /** The states that occur anywhere in this rope, as bits. The only change ever made is to clear DEFERRED. */
    public holds: number,
    readonly height: number,
    private readonly left: Rope | undefined,
    private readonly right: Rope | undefined,
    private readonly source: Source | undefined,
    private readonly sourceOffset: number,
  ) {}

  static leaf(bytes: number, holds: number, source?: Source, sourceOffset = 0): Rope {
    return new Rope(bytes, bytes === 0 ? KNOWN : holds, 0, undefined, undefined, source, sourceOffset);
  }

  /** A leaf of a source with `speckles`, which alone may hold bytes of several states. */
  static speckled(bytes: number, source: Source, sourceOffset = 0): Rope {
    const { states, origin } = source.speckles!;
    let holds = 0;
    for (let at = sourceOffset; at < sourceOffset + bytes; at++) holds |= states[at];
    return Rope.leaf(bytes, holds, holds === UNDEFINED ? origin : source, sourceOffset);
  }

  private static branch(left: Rope, right: Rope): Rope {
    const height = Math.max(left.height, right.height) + 1;
    return new Rope(left.bytes + right.bytes, left.holds | right.holds, height, left, right, undefined, 0);
  }

  /** A branch of two trees whose heights differ by two at most. */
  private static balanced(left: Rope, right: Rope): Rope {
    const { branch } = Rope;
    if (left.height > right.height + 1) {
      const inner = left.right!;
      if (left.left!.height >= inner.height) return branch(left.left!, branch(inner, right));
      return branch(branch(left.left!, inner.left!), branch(inner.right!, right));
    }
    if (right.height > left.height + 1) {
      const inner = right.left!;
      if (right.right!.height >= inner.height) return branch(branch(left, inner), right.right!);
      return branch(branch(left, inner.left!), branch(inner.right!, right.right!));
    }
    return branch(left, right);
  }

  private static join(left: Rope, right: Rope): Rope {
    if (left.bytes === 0) return right;
    if (right.bytes === 0) return left;
    const holds = left.holds | right.holds;
    const areAlike = holds === UNKNOWN || (holds === UNDEFINED && left.source && left.source === right.source);
    if (areAlike) return Rope.leaf(left.bytes + right.bytes, holds, left.source);
    if (left.height > right.height + 1) return Rope.rejoin(left.left!, Rope.join(left.right!, right));
    if (right.height > left.height + 1) return Rope.rejoin(Rope.join(left, right.left!), right.right!);
    return Rope.branch(left, right);
  }

  /** Merging unknown or undefined leaves can shorten a subtree by any amount, which one rotation would not mend. */
  private static rejoin(left: Rope, right: Rope): Rope {
    return Math.abs(left.height - right.height) > 2 ? Rope.join(left, right) : Rope.balanced(left, right);
  }

  get isAllUndefined(): boolean {
    return this.holds === UNDEFINED;
  }

  /** "undefined" if any byte is; else "unknown" if any byte is; else "known". */
  get state(): ByteState {
    if (this.holds & UNDEFINED) return "undefined";
    return this.holds & UNKNOWN ? "unknown" : "known";
  }

  slice(offset: number, bytes: number): Rope {
    if (bytes === this.bytes) return this;
    const { left, right } = this;
    if (!left && isMixed(this.holds)) return Rope.speckled(bytes, this.source!, this.sourceOffset + offset);
    if (!left || !right || bytes === 0) return Rope.leaf(bytes, this.holds, this.source, this.sourceOffset + offset);
    const inLeft = left.bytes - offset;
    if (bytes <= inLeft) return left.slice(offset, bytes);
    if (inLeft <= 0) return right.slice(offset - left.bytes, bytes);
    return Rope.join(left.slice(offset, inLeft), right.slice(0, bytes - inLeft));
  }

  /** These bytes with `part` in place of those at `offset`. */
  replace(offset: number, part: Rope): Rope {
    if (part.bytes === this.bytes) return part;
    if (part.bytes === 0 || (this.holds | part.holds) === UNKNOWN) return this;
    const { left, right } = this;
    const end = offset + part.bytes;
    if (left && right) {
      if (end <= left.bytes) return Rope.join(left.replace(offset, part), right);
      if (offset >= left.bytes) return Rope.join(left, right.replace(offset - left.bytes, part));
    }
    return Rope.join(Rope.join(this.slice(0, offset), part), this.slice(end, this.bytes - end));
  }

  /**
   * Fills `target` from `offset` on. Bytes that are not known come out as zero. `loaded` caches the subtrees that this
   * call has loaded whole, since copies within a buffer can make one subtree occur very many times.
   */
  copyTo(target: Uint8Array, offset: number, loaded?: Map<Rope, Uint8Array>): void {
    const { left, right, source } = this;
    if (!left || !right)
      return source && this.holds & KNOWN ? source.load(target, this.sourceOffset + offset) : void target.fill(0);
    if (this.height >= LEAST_REUSED_HEIGHT) {
      const earlier = (loaded ??= new Map<Rope, Uint8Array>()).get(this);
      if (earlier) return target.set(earlier.subarray(offset, offset + target.length));
      if (target.length === this.bytes) loaded.set(this, target);
    }
    const inLeft = left.bytes - offset;
    if (target.length <= inLeft) return left.copyTo(target, offset, loaded);
    if (inLeft <= 0) return right.copyTo(target, offset - left.bytes, loaded);
    left.copyTo(target.subarray(0, inLeft), offset, loaded);
    right.copyTo(target.subarray(inLeft), 0, loaded);
  }

  /** The line of the `write`, `fill` or `kernel` that made this byte, however often it was copied since. */
  originLine(offset: number): number {
    return this.sourceAt(offset)?.line ?? 0;
  }

  sourceAt(offset: number): Source | undefined {
    const { left, right } = this;
    if (!left || !right) return isMixed(this.holds) ? this.slice(offset, 1).source : this.source;
    return offset < left.bytes ? left.sourceAt(offset) : right.sourceAt(offset - left.bytes);
  }

  /** The offset of the first undefined byte, if `state` is "undefined". */
  firstUndefined(): number {
    const { left, right } = this;
    if (!left || !right) return isMixed(this.holds) ? this.ownStates().indexOf(UNDEFINED) : 0;
    return left.holds & UNDEFINED ? left.firstUndefined() : left.bytes + right.firstUndefined();
  }

  /** The maximal runs of one state, in order. */
  *spans(): Generator<Run> {
    let run: Run | undefined;
    const stack: Rope[] = this.bytes > 0 ? [this] : [];
    for (let rope = stack.pop(); rope; rope = stack.pop()) {
      if (isMixed(rope.holds)) stack.push(...(rope.left ? [rope.right!, rope.left] : rope.ownRuns().reverse()));
      else if (run?.state === rope.state) run.bytes += rope.bytes;
      else {
        const offset: number = run ? run.offset + run.bytes : 0;
        if (run) yield run;
        run = { offset, bytes: rope.bytes, state: rope.state };
      }
    }
    if (run) yield run;
  }

  /** The ranges, in order, in which an equally long rope may differ from this one. Shared subtrees cost nothing. */
  differences(other: Rope): [start: number, end: number][] {
    const ranges: [number, number][] = [];
    const [ours, theirs]: Rope[][] = [[this], [other]];
    // Ropes that copies have doubled can have far more leaves than it is worth comparing.
    for (let start = 0, steps = 0; start < this.bytes; steps++) {
      if (steps === MOST_COMPARED) return [...ranges, [start, this.bytes]];
      const [one, two] = [ours.at(-1)!, theirs.at(-1)!];
      if (one !== two && (one.left || two.left)) {
        const stack = one.left && (!two.left || one.bytes >= two.bytes) ? ours : theirs;
        const { left, right } = stack.pop()!;
        stack.push(right!, left!);
        continue;
      }
      const bytes = Math.min(one.bytes, two.bytes);
      if (one.source !== two.source || one.sourceOffset !== two.sourceOffset) ranges.push([start, start + bytes]);
      for (const stack of [ours, theirs]) {
        const rope = stack.pop()!;
        if (rope.bytes > bytes) stack.push(rope.slice(bytes, rope.bytes - bytes));
      }
      start += bytes;
    }
    return ranges;
  }

  /** Calls `visit` with the source of each DEFERRED leaf. */
  visitDeferred(visit: (source: Source) => void, seen: Set<Rope>): void {
    if (!(this.holds & DEFERRED) || seen.has(this)) return;
    seen.add(this);
    if (this.source) visit(this.source);
    this.left?.visitDeferred(visit, seen);
    this.right?.visitDeferred(visit, seen);
  }

  /** `ownStates` and `ownRuns` apply only to a speckled leaf. */
  private ownStates(): Uint8Array {
    return this.source!.speckles!.states.subarray(this.sourceOffset, this.sourceOffset + this.bytes);
  }

  private ownRuns(): Rope[] {
    const states = this.ownStates();
    const runs: Rope[] = [];
    for (let start = 0, end = 1; start < states.length; end++) {
      if (states[end] === states[start]) continue;
      runs.push(Rope.leaf(end - start, states[start]));
      start = end;
    }
    return runs;
  }
}
