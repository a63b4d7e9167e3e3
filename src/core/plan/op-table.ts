import { type Dtype, DTYPES } from "../dtypes/dtypes.js";
import {
  binding,
  choice,
  type Field,
  flag,
  hex,
  integer,
  name,
  names,
  optional,
  powerOfTwo,
  sizes,
  text,
} from "./fields.js";

export const PLAN_VERSION = 1;

const buffer = name("buffer");
const newBuffer = binding(buffer);
const stream = optional(name("stream"));
const context = optional(name("context"));
const offset = optional(integer());
const bytes = optional(integer());
const kernelArguments = {
  reads: optional(names("buffer")),
  writes: optional(names("buffer")),
  align: optional(powerOfTwo(256)),
  stream,
};
const refused = optional(text());
const mustFree = optional(flag());
const hostAccessFacts = {
  scope: optional(binding(name("scope"))),
  whole: optional(choice(...(Object.keys(DTYPES) as Dtype[]))),
};

export interface OpSpec {
  readonly fields: Record<string, Field>;
  /** More fields, for what a running program knows of an op and a hand-written plan seldom says. */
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
      stream,
      context,
      foreign: optional(flag()),
    },
    facts: { refused, mustFree, skew: optional(integer(255)), dangling: optional(text()) },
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
  view: {
    fields: { id: newBuffer, of: buffer, offset, bytes },
    queued: "never",
    mayBlock: false,
    meaning: "Names a window that does not own its memory.",
  },
  free: {
    fields: { id: buffer, stream, whenIdle: optional(flag()) },
    facts: { detached: optional(flag()) },
    queued: "by-memory",
    mayBlock: false,
    meaning:
      "Frees an allocation, an arena or a lease. Its name may then be bound again. With `whenIdle`, a lease's bytes " +
      "go back to the arena only when the host has waited for all work on them.",
  },
  write: {
    fields: {
      to: buffer,
      offset,
      hex: optional(hex()),
      seed: optional(integer()),
      unknown: optional(flag()),
      bytes,
      stream,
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
    fields: { to: buffer, value: integer(2 ** 32 - 1), width: optional(choice(1, 2, 4)), offset, bytes, stream },
    queued: "always",
    mayBlock: false,
    meaning: "A memset with a little-endian `value` of `width` bytes, 1 by default.",
  },
  copy: {
    fields: { from: buffer, to: buffer, fromOffset: offset, toOffset: offset, bytes, stream },
    queued: "always",
    mayBlock: true,
    meaning: "Copies bytes. Without `bytes`, both remainders must be equally long.",
  },
  kernel: {
    fields: kernelArguments,
    queued: "always",
    mayBlock: false,
    meaning: "Runs memtwin's own kernel on whole buffers. Its output depends on every input byte.",
  },
  call: {
    fields: { name: optional(text()), ...kernelArguments },
    facts: {
      aligns: optional(sizes()),
      gemm: optional(sizes()),
      uncapturable: optional(text()),
      instead: optional(text()),
    },
    queued: "always",
    mayBlock: false,
    meaning: "Stands for a kernel or library call of your own. It is checked as `kernel` is, and writes unknown bytes.",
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
    queued: "never",
    mayBlock: false,
    meaning: "Creates a stream, non-blocking by default.",
  },
  context: {
    fields: { id: binding(name("context")) },
    queued: "never",
    mayBlock: false,
    meaning: "Creates a context on the same GPU.",
  },
  record: {
    fields: { event: binding(name("event")), stream },
    queued: "always",
    mayBlock: false,
    meaning: "Records an event on a stream, and names it.",
  },
  wait: {
    fields: { event: name("event"), stream },
    queued: "always",
    mayBlock: false,
    meaning: "Orders a stream after the event's latest `record`.",
  },
  sync: {
    fields: { stream, event: optional(name("event")) },
    queued: "never",
    mayBlock: true,
    meaning: "The host waits for a stream or an event; with neither, for everything.",
  },
  capture: {
    fields: { stream },
    facts: { reportLost: optional(flag()) },
    queued: "always",
    mayBlock: false,
    meaning: "Starts to record a graph.",
  },
  "end-capture": {
    fields: { graph: binding(name("graph")), stream, discard: optional(flag()) },
    queued: "always",
    mayBlock: false,
    meaning: "Ends the capture and names its graph. With `discard`, it drops the capture in whatever state it is.",
  },
  launch: {
    fields: { graph: name("graph"), stream },
    queued: "always",
    mayBlock: false,
    meaning: "Runs a graph on the bytes of this moment.",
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
    facts: { scope: optional(name("scope")), inUse: optional(flag()) },
    queued: "never",
    mayBlock: false,
    meaning: "Drops one stream, event, graph or stamp, and its name. Queued work still runs; nothing waits for it.",
  },
} as const satisfies Record<string, OpSpec>;

/** The fields of a plan's first line, beside `memtwin`. They describe the device that the plan was written for. */
export const HEADER_FIELDS = { capacity: optional(integer()), pageableAccess: optional(flag()) };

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
  [Each in Name]: { readonly op: Each; readonly site?: string } & Values<FieldsIn<(typeof OP_TABLE)[Each]>>;
}[Name];

export type PlanHeader = Values<typeof HEADER_FIELDS>;
export type MemoryKind = NonNullable<Op<"alloc">["kind"]>;

export const OP_NAMES = Object.keys(OP_TABLE) as readonly OpName[];

export const specOf = (op: OpName): OpSpec => OP_TABLE[op];
export const allFieldsOf = (op: OpName): Record<string, Field> => ({ ...specOf(op).fields, ...specOf(op).facts });

/** The stream that an op names, or else the default one. */
export const streamOf = (op: Op): string => ("stream" in op ? op.stream : undefined) ?? "main";
