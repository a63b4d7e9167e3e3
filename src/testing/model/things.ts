import type { MemoryKind, Op } from "../../core/plan/op-table.js";
import type { Moment } from "./order.js";

export const PAGE_BYTES = 2 ** 21;

export type CaptureMode = Op<"capture-mode">["mode"];

export interface Gpu {
  readonly capacity: number;
}

export interface Context {
  readonly name: string;
  readonly gpu: Gpu;
  /** The contexts whose memory of each kind this one may touch. */
  readonly peers: Record<"device" | "async", Set<Context>>;
}

export interface Stream {
  readonly name: string;
  readonly role: "legacy" | "blocking" | "non-blocking";
  readonly context: Context;
  /** Its latest work outside any capture. */
  last?: Moment;
  capture?: Capture;
}

/** One physical allocation, with every access and write that it ever had; or a range of addresses, which has neither. */
export interface Memory {
  readonly kind: MemoryKind;
  readonly context: Context;
  /** What it takes of its GPU's capacity. */
  readonly chargeBytes: number;
  readonly accesses: Access[];
  readonly writes: Write[];
  /** Only `addresses` have these. */
  readonly mappings?: Set<Mapping>;
  /** The capture or draft that allocated it, if one did. */
  readonly recording?: Recording;
  /** The line of each launch that allocated it anew. Accesses from before the latest of these cannot race. */
  readonly births: number[];
  /** Whether its recording became a graph without freeing it, so that it must be freed elsewhere. */
  outlives?: boolean;
}

export interface Extent {
  readonly start: number;
  readonly bytes: number;
}

export interface Mapping extends Extent {
  readonly line: number;
  readonly pages: Memory;
  readonly grants: Map<Gpu, NonNullable<Op<"grant">["access"]>>;
}

/** What a `free` can free. It covers `bytes` of its memory from `start`. */
export interface Block extends Extent {
  readonly role: "allocation" | "arena" | "lease" | "block" | "addresses" | "pages";
  readonly name: string;
  readonly line: number;
  readonly memory: Memory;
  /** Every `block` that was ever made in it, oldest first. */
  readonly children: Block[];
  /** The alignment of an arena's leases. */
  readonly align?: number;
  readonly foreign?: boolean;
  readonly parent?: Block;
  readonly isPrivate?: boolean;
  /** A graph's own memory is freed whenever it is not live. */
  freed: boolean;
  /** The line from which it has been live without a break. */
  liveSince?: number;
  /** It was freed along with its parent, and has had no `free` of its own. */
  mayBeFreedAgain?: boolean;
}

/** Bytes of a block, counted from the block's start. */
export interface Span {
  readonly block: Block;
  readonly offset: number;
  readonly bytes: number;
}

/** What a buffer's name stands for. */
export interface Named extends Span {
  readonly isView: boolean;
}

/** Physical bytes. */
export interface Piece extends Extent {
  readonly memory: Memory;
  /** The mapping that leads to these bytes, if they were named by a virtual address. */
  readonly mapping?: Mapping;
}

/** One execution of an op, at one point in the order. A graph's node has one for each launch. */
export interface Deed {
  readonly request: Request;
  readonly moment: Moment;
  /** The op's line or, for a graph's node, the line of the launch. */
  readonly line: number;
  /** Missing if the host did it. */
  readonly stream?: Stream;
}

export interface Access extends Deed {
  readonly piece: Piece;
  readonly how: "read" | "write" | "atomic";
}

/** Consecutive bytes with the same state and origin. */
export interface Run {
  readonly bytes: number;
  readonly state: "undefined" | "unknown" | "known";
  /** Meaningful only for known bytes, and present only if the model computes values. */
  readonly values?: Uint8Array;
}

export interface Write extends Run, Extent {
  readonly line: number;
  readonly through: Block;
  readonly mapping?: Mapping;
  /** Missing for the bytes that new memory starts with. */
  readonly deed?: Deed;
}

export interface Stamp {
  readonly line: number;
  readonly blocks: readonly Block[];
}

export interface Event {
  readonly context: Context;
  /** An `event` op made it, not a `record`. */
  readonly isDeclared: boolean;
  latest?: { readonly moment: Moment; readonly capture?: Capture };
  /** It was destroyed, or its name went to a new event. */
  gone?: boolean;
}

/** An op with its names looked up and its defaults filled in. */
export interface Request {
  readonly op: Op;
  readonly line: number;
  /** The stream that the op uses. A draft's node has none, nor has an op that the host does itself. */
  readonly stream?: Stream;
  /** Its draft, or the capture that its stream takes part in. */
  readonly recording?: Recording;
  /** The context of the op's stream or draft, or else the one that the op names. */
  readonly context: Context;
  /** The buffers that it names, whole. */
  readonly buffers: readonly Named[];
  /** The part of each buffer that the op names, from the first row to the last, whether or not it touches the bytes. */
  readonly spans: readonly Span[];
  /** Each row is a span of its own here. */
  readonly reads: readonly Span[];
  readonly writes: readonly Span[];
  readonly atomics: readonly Span[];
  readonly event?: Event;
  readonly graph?: Graph;
  /** The graph that an `update` takes its nodes from. */
  readonly donor?: Graph;
  readonly after?: readonly Node[];
}

/** A graph's node. Its moment is ordered only against those of the same recording; each launch makes new moments. */
export interface Node {
  readonly request: Request;
  readonly moment: Moment;
  /** The nodes of a child graph. */
  readonly inner?: readonly Node[];
}

/** A draft, or a capture. */
export interface Recording {
  readonly context: Context;
  readonly nodes: Node[];
  isOpen: boolean;
}

export interface Capture extends Recording {
  readonly line: number;
  readonly origin: Stream;
  readonly thread: string;
  readonly mode: CaptureMode;
  /** The latest moment of each stream that takes part. */
  readonly tips: Map<Stream, Moment>;
}

export interface Graph {
  readonly context: Context;
  readonly autoFree: boolean;
  nodes: readonly Node[];
  /** The end of its latest launch. */
  last?: Moment;
}

export const isOnDevice = (kind: MemoryKind): boolean => kind === "device" || kind === "async";
export const isOnHost = (kind: MemoryKind): boolean => kind === "host" || kind === "pinned" || kind === "registered";
/** Arenas and pages have names, but no op may touch bytes through those names. */
export const isBuffer = ({ role }: Block): boolean => role !== "arena" && role !== "pages";
export const isKernel = ({ op }: Op): boolean => op === "kernel" || op === "call";

export const wholeOf = (block: Block): Span => ({ block, offset: 0, bytes: block.bytes });
export const bytesIn = (parts: readonly { readonly bytes: number }[]): number =>
  parts.reduce((total, { bytes }) => total + bytes, 0);

/** Where a span starts in its allocation, or in its range of addresses. */
export const startOf = (span: Span): number => span.block.start + span.offset;
export const extentOf = (span: Span): Extent => ({ start: startOf(span), bytes: span.bytes });
export const endOf = ({ start, bytes }: Extent): number => start + bytes;
export const overlap = (one: Extent, other: Extent): boolean =>
  Math.max(one.start, other.start) < Math.min(endOf(one), endOf(other));

export function commonPart(one: Extent, other: Extent): Extent {
  const start = Math.max(one.start, other.start);
  return { start, bytes: Math.min(endOf(one), endOf(other)) - start };
}

export function newContext(name: string, gpu: Gpu): Context {
  return { name, gpu, peers: { device: new Set(), async: new Set() } };
}
