const BITS = 4;
const MASK = 2 ** BITS - 1;
/** Seven levels hold more slots than a heap has room for streams. */
const TOP_SHIFT = 6 * BITS;

let treesMade = 0;

/**
 * Ticks by slot, as an immutable trie. Clocks that learn from each other share their subtrees, so that merging two costs
 * what they differ in, however many streams there were.
 */
export class ClockTree {
  readonly id = ++treesMade;
  /** The host has waited for every tick in this tree, so merges can ignore it. */
  isFinished = false;
  /** The ids of the trees that this one was last found to be ahead of and behind, to skip comparing them again. */
  aheadOf = 0;
  behind = 0;

  /** Ticks at the lowest level, and subtrees above it. */
  constructor(readonly parts: readonly (ClockTree | number | undefined)[]) {}
}

type Part = ClockTree | undefined;

export function tickIn(tree: Part, slot: number): number {
  let part: Part | number = tree;
  for (let shift = TOP_SHIFT; typeof part === "object"; shift -= BITS) part = part.parts[(slot >>> shift) & MASK];
  return part ?? 0;
}

export function treeOf(slot: number, tick: number): ClockTree {
  let part: ClockTree | number = tick;
  for (let shift = 0; shift <= TOP_SHIFT; shift += BITS) {
    const parts: (ClockTree | number)[] = [];
    parts[(slot >>> shift) & MASK] = part;
    part = new ClockTree(parts);
  }
  return part as ClockTree;
}

/** The maximum of two clocks, slot by slot. If they are equal it returns `other`, so that both share one tree. */
export function merged(own: Part, other: Part, shift = TOP_SHIFT): Part {
  if (!other || other.isFinished || own === other) return own;
  if (!own || own.isFinished) return other;
  if (own.aheadOf === other.id || other.behind === own.id) return own;
  const parts: (Part | number)[] = [];
  let [isOwn, isOther] = [true, true];
  for (let index = 0; index < own.parts.length || index < other.parts.length; index++) {
    const mine = own.parts[index];
    const theirs = other.parts[index];
    const later =
      shift > 0 ? merged(mine as Part, theirs as Part, shift - BITS) : (mine ?? 0) > (theirs ?? 0) ? mine : theirs;
    parts.push(later);
    isOwn &&= later === mine;
    isOther &&= later === theirs;
  }
  if (isOther) return other;
  const both = isOwn ? own : new ClockTree(parts);
  both.aheadOf = other.id;
  other.behind = both.id;
  return both;
}

/** Hands each tick to `finish`, apart from those that an earlier call has met. */
export function finishTree(tree: Part, finish: (slot: number, tick: number) => void, prefix = 0): void {
  if (!tree || tree.isFinished) return;
  tree.isFinished = true;
  tree.parts.forEach((part, index) => {
    if (typeof part === "number") finish((prefix << BITS) | index, part);
    else finishTree(part, finish, (prefix << BITS) | index);
  });
}
