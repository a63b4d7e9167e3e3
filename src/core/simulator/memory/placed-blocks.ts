// The blocks of a program's own allocator. They store no bytes: they show their parent's, masked by the parent's claims
// (see tenancy.ts).
import type { DigestMemory } from "../contents/digest.js";
import type { Rope } from "../contents/rope.js";
import { undefinedBytes, unknownBytes } from "../contents/sources.js";
import type { Step } from "../step.js";
import { Block, type Span } from "./blocks.js";
import type { Contents } from "./physical.js";
import type { Claim, Start } from "./tenancy.js";

export class PlacedBlock extends Block {
  /** It was freed with its parent, and has had no `free` of its own. */
  isOrphan = false;

  constructor(
    name: string,
    readonly parent: Block,
    offset: number,
    bytes: number,
    created: Step,
    /** It was made in a capture, so graphs may use its bytes after it is freed. */
    readonly isPrivate: boolean,
    readonly startsAs: Start,
  ) {
    super(name, parent.memory, offset, bytes, created);
    this.contents = new PlacedContents(this);
  }

  override get mustFree(): boolean {
    return this.memory.mustFree && this.startsAs !== "unknown";
  }
}

class PlacedContents implements Contents {
  digests: DigestMemory | undefined = undefined;

  constructor(private readonly block: PlacedBlock) {}

  get lastWriteLine(): number {
    return this.block.parent.contents.lastWriteLine;
  }

  load(offset: number, bytes: number): Rope {
    const { block } = this;
    const { parent } = block;
    const first = block.offset + offset;
    let seen = parent.contents.load(first - parent.offset, bytes);
    for (const { start, end, owner, written } of bytes > 0 ? parent.tenancy!.claimsIn(first, first + bytes) : []) {
      if (!written) seen = seen.replace(start - first, undefinedBytes(end - start, block));
      else if (owner !== block) seen = seen.replace(start - first, unknownBytes(end - start));
    }
    return seen;
  }

  store(offset: number, part: Rope, step: Step): void {
    const { block: owner } = this;
    const { parent } = owner;
    const start = owner.offset + offset;
    parent.contents.store(start - parent.offset, part, step);
    if (part.bytes === 0) return;
    const [tenancy, end] = [parent.tenancy!, start + part.bytes];
    if (!tenancy.hasPrivateBlocks) return tenancy.release(start, end, owner);
    tenancy.claim({ start, end, owner, written: step });
    // At each launch, the rest of a private block holds whatever other scratch blocks left, so treat it as unknown.
    if (owner.isPrivate && owner.startsAs !== "undefined" && part.bytes < owner.bytes)
      tenancy.excuse(owner.offset, owner.offset + owner.bytes, owner);
  }

  drop(): void {
    this.digests = undefined;
  }
}

/** The first of these bytes that were last written through another block. Only a launch can have done that. */
export function overwriteOf(span: Span): Claim<Block> | undefined {
  if (span.bytes === 0 || !(span.block instanceof PlacedBlock) || span.isGuess) return undefined;
  span.settle();
  for (let block: Block = span.block; block instanceof PlacedBlock; block = block.parent) {
    const claims = block.parent.tenancy!.claimsIn(span.offset, span.offset + span.bytes);
    const foreign = claims.find(({ owner, written, excused }) => written && owner !== block && excused !== block);
    if (foreign) return foreign;
  }
  return undefined;
}

/** The allocation or lease that a block lies in, or else the block itself. */
export const outermost = (block: Block): Block => (block instanceof PlacedBlock ? outermost(block.parent) : block);

const VIRTUAL = {};

/**
 * Spans of different families never share a byte. All virtual memory is one family, since mappings may alias, and
 * foreign memory is grouped by its `physical`.
 */
export const familyOf = ({ memory, block }: Span): object =>
  memory.space ? VIRTUAL : memory.foreign ? memory.physical : outermost(block);

/** The block whose `free` makes a graph stale if the graph uses `block`: the nearest one that is not private. */
export const keeperOf = (block: Block): Block =>
  block instanceof PlacedBlock && block.isPrivate ? keeperOf(block.parent) : block;
