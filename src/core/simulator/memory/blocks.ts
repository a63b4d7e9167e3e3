// Memory as a program sees it: an allocation's addresses, the blocks in them, and spans of those.
import type { ExtentHandle, Extents } from "../../extents/extents.js";
import type { MemoryKind } from "../../plan/op-table.js";
import type { Rope, Source } from "../contents/rope.js";
import type { Context } from "../handles.js";
import type { History } from "../ordering/history.js";
import type { Step } from "../step.js";
import { type Contents, type Physical, StoredContents } from "./physical.js";
import type { Tenancy } from "./tenancy.js";

/** An allocation starts on a multiple of this, unless it has a `skew`. */
export const BASE_ALIGN = 256;

export const isDeviceOnly = (kind: MemoryKind): boolean => kind === "device" || kind === "async";
export const isOnHost = (kind: MemoryKind): boolean => kind === "host" || kind === "pinned" || kind === "registered";

/** The addresses of an `alloc` or an `arena`, and the physical memory that they map. */
export interface Memory {
  readonly id: number;
  readonly name: string;
  readonly kind: MemoryKind;
  readonly bytes: number;
  /** Its base lies `skew` bytes past a multiple of `align`. */
  readonly align: number;
  readonly skew: number;
  /** The offset of its first byte in `physical`. Nonzero only for foreign memory with an `address`. */
  readonly origin: number;
  readonly context: Context;
  /** Allocated on a capturing stream, so each launch of the graph allocates it anew. */
  readonly graphLocal: boolean;
  readonly foreign: boolean;
  /** Whether leaving this memory, or a lease of it, unfreed is a leak. */
  readonly mustFree: boolean;
  readonly physical: Physical;
  /** Set only for a range of virtual `addresses`, whose own `physical` stays unused. */
  readonly space: (Translation & Contents) | undefined;
}

export interface Translation {
  piecesOf(span: Span): Piece[];
}

/** A range of an allocation's bytes, which may be empty. The allocation's first byte has the offset `memory.origin`. */
export interface Region {
  readonly memory: Memory;
  readonly offset: number;
  readonly bytes: number;
}

/** Bytes of a block under some name: the block itself, a view, or what one op touches. */
export class Span implements Region {
  readonly block: Block;

  /** `block` is undefined only when the new span is itself a `Block`. */
  constructor(
    readonly name: string,
    readonly memory: Memory,
    readonly offset: number,
    readonly bytes: number,
    block: Block | undefined,
  ) {
    this.block = block ?? (this as Span as Block);
  }

  get isView(): boolean {
    return this.block !== (this as Span);
  }

  get isAtomic(): boolean {
    return false;
  }

  get isGuess(): boolean {
    return false;
  }

  /** `offset` counts from this span's start. Nothing is checked. */
  part(offset: number, bytes: number, name = this.name): Span {
    return new Span(name, this.memory, this.offset + offset, bytes, this.block);
  }

  load(): Rope {
    return this.block.contents.load(this.offset - this.block.offset, this.bytes);
  }

  store(contents: Rope, step: Step): void {
    const { block, offset, bytes } = this;
    block.contents.store(offset - block.offset, contents, step);
    if (block.tenancy && bytes > 0) block.tenancy.release(offset, offset + bytes);
  }

  /** The same bytes as spans of physical memory. A span of virtual addresses has one piece for each mapping. */
  pieces(): readonly Span[] {
    return this.memory.space?.piecesOf(this) ?? [this];
  }

  /** Applies the deferred effects of graph launches on these bytes. See `Physical.arrears`. */
  settle(): void {
    if (!this.memory.space) return this.memory.physical.settle();
    for (const piece of this.pieces()) piece.settle();
  }
}

/** An atomic access. It is listed in both the reads and the writes of its op. */
export class AtomicSpan extends Span {
  constructor({ name, memory, offset, bytes, block }: Span) {
    super(name, memory, offset, bytes, block);
  }

  override get isAtomic(): boolean {
    return true;
  }
}

/** The part of a span that one mapping covers. `memory` and `offset` refer to the pages. It is used for race checks. */
export class Piece extends Span {
  constructor(
    private readonly whole: Span,
    pages: Memory,
    offset: number,
    bytes: number,
    readonly mapping: { readonly start: number; readonly uses: History; readonly made: Step },
  ) {
    super(whole.name, pages, offset, bytes, whole.block);
  }

  override get isAtomic(): boolean {
    return this.whole.isAtomic;
  }

  override get isGuess(): boolean {
    return this.whole.isGuess;
  }
}

export function sharedBytes(one: Region, other: Region): number {
  if (one.memory.physical !== other.memory.physical) return 0;
  return Math.max(0, Math.min(one.offset + one.bytes, other.offset + other.bytes) - Math.max(one.offset, other.offset));
}

/**
 * What a `free` ends: an allocation, a lease, an arena or a placed block. A block is also the `Source` of its initial
 * undefined bytes, so that such a byte can be traced back through any copies.
 */
export class Block extends Span implements Source {
  contents: Contents;
  /** The blocks that the program has placed in it. */
  tenancy: Tenancy<Block> | undefined = undefined;
  freed: Step | undefined = undefined;
  /** Why it is gone without a `free`: its capture failed, or the host's bytes under it were taken away. */
  missing: "lost" | "detached" | undefined = undefined;
  /** A write to it failed, so it must be written whole before it is read. */
  spoiled = false;
  /** It is freed, but the nodes of a draft may still name it. */
  isHeld = false;

  constructor(
    name: string,
    memory: Memory,
    offset: number,
    bytes: number,
    readonly created: Step,
    /** `arena` and `lease` are set only for a lease. */
    readonly arena?: Arena,
    readonly lease?: ExtentHandle,
  ) {
    super(name, memory, offset, bytes, undefined);
    this.contents = memory.space ?? new StoredContents(memory.physical, this);
  }

  get line(): number {
    return this.created.line;
  }

  /** Whether leaving the block unfreed is a leak. */
  get mustFree(): boolean {
    return this.memory.mustFree;
  }
}

export class Arena extends Block {
  liveLeases = 0;
  /** Leases that were freed with `whenIdle`, and whose bytes are not back yet. */
  readonly draining = new Set<Block>();
  /** Keeps one lease alive. When a full collection leaves none, V8 drops the class's shape and its optimized code. */
  latestLease: Block | undefined = undefined;

  constructor(
    memory: Memory,
    created: Step,
    readonly extents: Extents,
    /** No part of a lease may be read until all of it is written. */
    readonly writeFirst: boolean,
  ) {
    super(memory.name, memory, 0, memory.bytes, created);
  }
}

/** `async` memory that a graph allocates. Unless the graph also frees it, each launch makes it live again. */
export class GraphBlock extends Block {
  /** The phase stays "recorded" unless the block outlives its capture. */
  phase: "recorded" | "unlaunched" | "live" | "ended" = "recorded";
  /** The op that brought it into that phase. */
  since = this.created;

  get isDormant(): boolean {
    return this.phase === "unlaunched" || this.phase === "ended";
  }
}
