// Memory as a program sees it: an allocation's addresses, the blocks in them, and spans of those.
import type { ExtentHandle, Extents } from "../../extents/extents.js";
import type { MemoryKind } from "../../plan/op-table.js";
import type { Rope, Source } from "../contents/rope.js";
import type { Context } from "../handles.js";
import type { Step } from "../step.js";
import { Contents, type Physical } from "./physical.js";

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
  readonly context: Context;
  /** Allocated on a capturing stream, so it exists only while its graph runs. */
  readonly graphLocal: boolean;
  readonly foreign: boolean;
  /** Whether to leave it, or a lease of it, is a leak. */
  readonly mustFree: boolean;
  readonly physical: Physical;
}

/** Bytes of an allocation, with `offset` counted from its base. It may be empty. */
export interface Region {
  readonly memory: Memory;
  readonly offset: number;
  readonly bytes: number;
}

/** Bytes of a block under some name: the block itself, a view, or what one op touches. */
export class Span implements Region {
  readonly block: Block;

  /** Only a block leaves out `block`. */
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

  /** `offset` counts from this span's start. Nothing is checked. */
  part(offset: number, bytes: number, name = this.name): Span {
    return new Span(name, this.memory, this.offset + offset, bytes, this.block);
  }

  load(): Rope {
    return this.block.contents.load(this.offset - this.block.offset, this.bytes);
  }

  store(contents: Rope, line: number): void {
    this.block.contents.store(this.offset - this.block.offset, contents, line);
  }
}

export function sharedBytes(one: Region, other: Region): number {
  if (one.memory.physical !== other.memory.physical) return 0;
  return Math.max(0, Math.min(one.offset + one.bytes, other.offset + other.bytes) - Math.max(one.offset, other.offset));
}

/**
 * What a `free` ends: an allocation, a lease or an arena. It is also the origin of the bytes that it began with, so that
 * an undefined byte can be traced through any copies.
 */
export class Block extends Span implements Source {
  readonly contents: Contents;
  freed: Step | undefined = undefined;
  /** Why it is gone without a `free`: its capture failed, or the host's bytes under it were taken away. */
  missing: "lost" | "detached" | undefined = undefined;
  /** A write to it failed, so it must be written whole before it is read. */
  spoiled = false;

  constructor(
    name: string,
    memory: Memory,
    offset: number,
    bytes: number,
    readonly created: Step,
    /** These two are a lease's. */
    readonly arena?: Arena,
    readonly lease?: ExtentHandle,
  ) {
    super(name, memory, offset, bytes, undefined);
    const fresh = new Contents(memory.physical, this);
    this.contents = arena ? fresh : (memory.physical.contents ??= fresh);
  }

  get line(): number {
    return this.created.line;
  }
}

export class Arena extends Block {
  liveLeases = 0;
  /** Leases that were freed with `whenIdle`, and whose bytes are not back yet. */
  readonly draining = new Set<Block>();
  /** V8 drops a class's shape, and all code compiled for it, at a full collection that leaves no instance. */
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
