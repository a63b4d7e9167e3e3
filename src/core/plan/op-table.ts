import { type Dtype, DTYPES } from "../dtypes/dtypes.js";
import {
  binding,
  choice,
  type Field,
  flag,
  hex,
  integer,
  label,
  name,
  names,
  optional,
  powerOfTwo,
  ranges,
  sizes,
  text,
} from "./fields.js";
import { FINDING_KINDS, WARNING_KINDS } from "./kinds.js";

export const PLAN_VERSION = 1;

const buffer = name("buffer");
const newBuffer = binding(buffer);
const stream = optional(name("stream"));
const context = optional(name("context"));
const offset = optional(integer());
const bytes = optional(integer());
const align = optional(powerOfTwo(256));
const rangeList = optional(ranges());
const captureMode = choice("global", "thread-local", "relaxed");
const autoFree = optional(flag());
const external = optional(flag());
const staged = optional(flag());
const refused = optional(text());
const mustFree = optional(flag());
const unknown = optional(flag());
const guesses = { mayRead: rangeList, mayWrite: rangeList };
const hostAccessFacts = {
  scope: optional(binding(name("scope"))),
  whole: optional(choice(...(Object.keys(DTYPES) as Dtype[]))),
};

/** Every op has these. */
export const COMMON_FIELDS = { site: optional(text()), thread: optional(label()) };

/** These fields make an op a node of a draft (a graph that is built node by node), in place of work on a stream. */
export const NODE_FIELDS = {
  into: optional(name("draft")),
  node: optional(binding(name("node"))),
  after: optional(names("node")),
};
const streamOrNode = { stream, ...NODE_FIELDS };

export interface OpSpec {
  readonly fields: Record<string, Field>;
  /** "Facts": further fields, for what a running program knows about an op. A hand-written plan seldom uses them. */
  readonly facts?: Record<string, Field>;
  /** Whether it goes on a stream. With "by-memory", the kind of memory that it names decides. */
  readonly queued: "always" | "by-memory" | "never";
  /** Whether the host may wait for a stream in it. */
  readonly mayBlock: boolean;
  readonly meaning: string;
}

/** Every op. The types, the validator, the JSON Schema and the op reference in the docs all come from this table. */
export const OP_TABLE = {
  alloc: {
    fields: {
      id: newBuffer,
      bytes: integer(),
      kind: optional(choice("device", "async", "managed", "pinned", "registered", "host")),
      ...streamOrNode,
      context,
      foreign: optional(flag()),
    },
    facts: {
      refused,
      mustFree,
      skew: optional(integer(255)),
      dangling: optional(text()),
      address: optional(hex()),
      unknown,
    },
    queued: "by-memory",
    mayBlock: false,
    meaning:
      "Allocates memory, `device` by default; 0 bytes is allowed. `async` is stream-ordered and `host` is pageable. " +
      "`foreign` memory came from other code: its bytes are unknown, not undefined, and it takes no capacity.",
  },
  arena: {
    fields: {
      id: newBuffer,
      bytes: integer(),
      kind: optional(choice("pinned", "device", "managed")),
      align: optional(powerOfTwo(2 ** 32)),
      context,
    },
    facts: { refused, mustFree, writeFirst: optional(flag()) },
    queued: "never",
    mayBlock: false,
    meaning:
      "One allocation, `pinned` by default, that is divided into leases by best fit. `align` is 4 by default, and " +
      "`bytes` is a positive multiple of it.",
  },
  reserve: {
    fields: { arena: buffer, ids: binding(names("buffer")), bytes: sizes() },
    facts: { refused },
    queued: "never",
    mayBlock: false,
    meaning: "Takes leases from an arena, all or none. Result: `offsets`.",
  },
  block: {
    fields: { id: newBuffer, of: buffer, offset: integer(), bytes: integer(), stream },
    facts: { private: optional(flag()), unknown, lenient: optional(flag()) },
    queued: "never",
    mayBlock: false,
    meaning:
      "A block that the program's own allocator placed in a buffer. `stream` only says in which capture it is " +
      "made.",
  },
  view: {
    fields: { id: newBuffer, of: buffer, offset, bytes },
    queued: "never",
    mayBlock: false,
    meaning: "Names a window that does not own its memory.",
  },
  free: {
    fields: { id: buffer, ...streamOrNode, whenIdle: optional(flag()) },
    facts: { detached: optional(flag()), held: optional(flag()) },
    queued: "by-memory",
    mayBlock: false,
    meaning:
      "Frees what any op but `view` made. Its name may then be bound again. With `whenIdle`, a lease's bytes " +
      "go back to the arena only when the host has waited for all work on them.",
  },
  addresses: {
    fields: { id: newBuffer, bytes: integer() },
    queued: "never",
    mayBlock: false,
    meaning: "Reserves a range of virtual addresses. It is a buffer, whose bytes exist where pages are mapped.",
  },
  pages: {
    fields: { id: newBuffer, bytes: integer(), context },
    facts: { unknown },
    queued: "never",
    mayBlock: false,
    meaning: "Creates physical memory on the context's GPU, with no address.",
  },
  map: {
    fields: { pages: buffer, to: buffer, offset },
    queued: "never",
    mayBlock: false,
    meaning: "Maps all of the pages into `addresses`. No GPU has access to them yet.",
  },
  grant: {
    fields: { to: buffer, offset, bytes, access: optional(choice("read-write", "read", "none")), context },
    queued: "never",
    mayBlock: false,
    meaning: "Sets the access of the context's GPU to whole mappings, `read-write` by default.",
  },
  unmap: {
    fields: { from: buffer, offset, bytes },
    queued: "never",
    mayBlock: false,
    meaning: "Ends whole mappings, and waits for nothing.",
  },
  write: {
    fields: {
      to: buffer,
      offset,
      hex: optional(hex()),
      seed: optional(integer()),
      unknown,
      bytes,
      stream,
      staged,
    },
    facts: { ...hostAccessFacts, failed: optional(flag()) },
    queued: "by-memory",
    mayBlock: true,
    meaning:
      "The host stores the bytes in `hex`, the pattern of `seed`, or `unknown` bytes that the plan does not hold. " +
      "Give one of the three; `bytes` goes with the last two.",
  },
  read: {
    fields: { from: buffer, offset, bytes, stream },
    facts: hostAccessFacts,
    queued: "by-memory",
    mayBlock: true,
    meaning: "The host loads bytes. Result: `hex` up to 256 bytes, else `digest` (SHA-256).",
  },
  fill: {
    fields: {
      to: buffer,
      value: integer(2 ** 32 - 1),
      width: optional(choice(1, 2, 4)),
      offset,
      bytes,
      rows: optional(integer()),
      pitch: optional(integer()),
      ...streamOrNode,
    },
    queued: "always",
    mayBlock: false,
    meaning:
      "A memset with a little-endian `value` of `width` bytes, 1 by default. With `rows`, `bytes` is one row, " +
      "and each starts `pitch` bytes after the last.",
  },
  copy: {
    fields: {
      from: buffer,
      to: buffer,
      fromOffset: offset,
      toOffset: offset,
      bytes,
      rows: optional(integer()),
      fromPitch: optional(integer()),
      toPitch: optional(integer()),
      staged,
      ...streamOrNode,
    },
    facts: { unknown },
    queued: "always",
    mayBlock: true,
    meaning:
      "Copies bytes. Without `bytes`, both remainders must be equally long. With `rows`, `bytes` is one row; " +
      "the bytes between rows are not touched.",
  },
  kernel: {
    fields: { reads: optional(names("buffer")), writes: optional(names("buffer")), align, ...streamOrNode },
    queued: "always",
    mayBlock: false,
    meaning: "Runs memtwin's own kernel on whole buffers. Its output depends on every input byte.",
  },
  call: {
    fields: { name: optional(text()), reads: rangeList, writes: rangeList, atomics: rangeList, align, ...streamOrNode },
    facts: {
      aligns: optional(sizes()),
      gemm: optional(sizes()),
      elementBytes: optional(sizes()),
      unwritten: rangeList,
      uncapturable: optional(text()),
      instead: optional(text()),
      ...guesses,
      verdict: optional(choice(...FINDING_KINDS, ...WARNING_KINDS)),
      because: optional(text()),
      about: optional(names("buffer")),
      noun: optional(label()),
      assumed: optional(flag()),
    },
    queued: "always",
    mayBlock: false,
    meaning:
      "Stands for a kernel or library call of your own. It is checked as `kernel` is, and writes unknown bytes. " +
      "`atomics` are read and written, and do not race with other atomics.",
  },
  callback: {
    fields: { reads: rangeList, writes: rangeList, calls: optional(label()), ...streamOrNode },
    facts: guesses,
    queued: "always",
    mayBlock: false,
    meaning: "A host function in stream order, which writes unknown bytes. `calls` names a CUDA call that it makes.",
  },
  advise: {
    fields: {
      of: buffer,
      advice: choice("read-mostly", "preferred-location", "accessed-by"),
      location: optional(choice("device", "host")),
      unset: optional(flag()),
      offset,
      bytes,
    },
    queued: "never",
    mayBlock: false,
    meaning: "Sets, or with `unset` clears, advice on managed memory. `location` is `device` by default.",
  },
  prefetch: {
    fields: { of: buffer, location: optional(choice("device", "host")), offset, bytes, stream },
    queued: "always",
    mayBlock: false,
    meaning: "Moves managed memory to `location`, `device` by default. It changes no byte and cannot race.",
  },
  stream: {
    fields: { id: binding(name("stream")), blocking: optional(flag()), context },
    facts: { mustFree },
    queued: "never",
    mayBlock: false,
    meaning: "Creates a stream, non-blocking by default.",
  },
  context: {
    fields: { id: binding(name("context")), gpu: context },
    queued: "never",
    mayBlock: false,
    meaning: "Creates a context, on the GPU of the context `gpu`.",
  },
  gpu: {
    fields: { id: binding(name("context")), legacy: optional(binding(name("stream"))), capacity: optional(integer()) },
    queued: "never",
    mayBlock: false,
    meaning: "Adds a GPU, and names its primary context and its legacy stream. By default it is as large as the first.",
  },
  "peer-access": {
    fields: { of: name("context"), context, pool: optional(flag()), disable: optional(flag()) },
    queued: "never",
    mayBlock: false,
    meaning: "Lets `context` touch the `device` memory of the context `of`, or with `pool` its `async` memory.",
  },
  event: {
    fields: { id: binding(name("event")), context },
    queued: "never",
    mayBlock: false,
    meaning: "Creates an event that is not recorded yet. Waiting for it orders nothing.",
  },
  record: {
    fields: { event: binding(name("event")), external, ...streamOrNode },
    facts: { mustFree },
    queued: "always",
    mayBlock: false,
    meaning: "Records an event on a stream, and names it. In a capture, `external` records it at each launch.",
  },
  wait: {
    fields: { event: name("event"), external, ...streamOrNode },
    queued: "always",
    mayBlock: false,
    meaning: "Orders a stream after the event's latest `record`. In a capture, `external` waits at each launch.",
  },
  sync: {
    fields: { stream, event: optional(name("event")), context },
    queued: "never",
    mayBlock: true,
    meaning:
      "The host waits for a stream, an event or a context; with none, for everything. A query that says done is " +
      "a `sync` too.",
  },
  capture: {
    fields: { stream, mode: optional(captureMode) },
    facts: { reportLost: optional(flag()) },
    queued: "always",
    mayBlock: false,
    meaning: "Starts to record a graph. `mode` is `global` by default.",
  },
  "capture-mode": {
    fields: { mode: captureMode },
    queued: "never",
    mayBlock: false,
    meaning: "Sets the thread's own mode, as `cuThreadExchangeStreamCaptureMode` does.",
  },
  "end-capture": {
    fields: { graph: binding(name("graph")), stream, autoFree, discard: optional(flag()) },
    queued: "always",
    mayBlock: false,
    meaning: "Ends the capture and names its graph. With `discard`, it drops the capture in whatever state it is.",
  },
  draft: {
    fields: { id: binding(name("draft")), context },
    queued: "never",
    mayBlock: false,
    meaning: "Starts a graph that is built node by node.",
  },
  instantiate: {
    fields: { draft: name("draft"), graph: binding(name("graph")), autoFree },
    queued: "never",
    mayBlock: false,
    meaning: "Ends a draft and its name, and names its graph.",
  },
  update: {
    fields: { graph: name("graph"), from: name("graph") },
    queued: "never",
    mayBlock: false,
    meaning: "Gives a graph the nodes of `from`, and ends that one and its name.",
  },
  launch: {
    fields: { graph: name("graph"), ...streamOrNode },
    facts: { unwritten: rangeList, unwrittenBy: optional(sizes()) },
    queued: "always",
    mayBlock: false,
    meaning: "Runs a graph on the bytes of this moment. With `into`, adds a copy of it as a child graph.",
  },
  stamp: {
    fields: { id: binding(name("stamp")), of: names("buffer") },
    queued: "never",
    mayBlock: false,
    meaning: "Notes which allocations and leases these buffers lie in.",
  },
  check: {
    fields: { stamp: name("stamp") },
    queued: "never",
    mayBlock: false,
    meaning: "Result: `current`, which is false once any of the stamp's memory was freed.",
  },
  destroy: {
    fields: {
      stream,
      event: optional(name("event")),
      graph: optional(name("graph")),
      stamp: optional(name("stamp")),
    },
    facts: { scope: optional(name("scope")), inUse: optional(flag()), held: optional(flag()) },
    queued: "never",
    mayBlock: false,
    meaning: "Drops one stream, event, graph or stamp, and its name. Queued work still runs; nothing waits for it.",
  },
} as const satisfies Record<string, OpSpec>;

/** The fields of a plan's first line, beside `memtwin`. They describe the device that the plan was written for. */
export const HEADER_FIELDS = {
  capacity: optional(integer()),
  pageableAccess: optional(flag()),
  concurrentManaged: optional(flag()),
};

type Values<Fields> = {
  readonly [Key in keyof Fields as Fields[Key] extends Field<unknown, false> ? Key : never]: ValueOf<Fields[Key]>;
} & {
  readonly [Key in keyof Fields as Fields[Key] extends Field<unknown, true> ? Key : never]?: ValueOf<Fields[Key]>;
};
type ValueOf<Spec> = Spec extends Field<infer Value> ? Value : never;
type FieldsIn<Spec extends OpSpec> = Spec["fields"] & (Spec extends { facts: infer Facts } ? Facts : unknown);

export type OpName = keyof typeof OP_TABLE;

/** One line of a plan. `Op<"copy">` is one kind of op; plain `Op` is any. */
export type Op<Name extends OpName = OpName> = {
  [Each in Name]: { readonly op: Each; readonly site?: string; readonly thread?: string } & Values<
    FieldsIn<(typeof OP_TABLE)[Each]>
  >;
}[Name];

export type PlanHeader = Values<typeof HEADER_FIELDS>;
export type MemoryKind = NonNullable<Op<"alloc">["kind"]>;

export const OP_NAMES = Object.keys(OP_TABLE) as readonly OpName[];

export const specOf = (op: OpName): OpSpec => OP_TABLE[op];
export const allFieldsOf = (op: OpName): Record<string, Field> => ({ ...specOf(op).fields, ...specOf(op).facts });

/** The stream that an op names, or else the default one. */
export const streamOf = (op: Op): string => ("stream" in op ? op.stream : undefined) ?? "main";
export const draftOf = (op: Op): string | undefined => ("into" in op ? op.into : undefined);
export const threadOf = (op: Op): string => op.thread ?? "main";
