// An op, resolved into data. The simulator, the timeline, the executors and the comparison all work from this.
import type { Op, OpName } from "../plan/op-table.js";
import type { Stamp } from "../registry/registry.js";
import type { Rope } from "./contents/rope.js";
import { unknownBytes } from "./contents/sources.js";
import type { SparseTwin, Twin } from "./contents/twin.js";
import type { EventHandle, RecordedEvent } from "./events.js";
import type { Doubts } from "./findings.js";
import type { Capture, GraphNode } from "./graphs/capture.js";
import type { Graph } from "./graphs/graph.js";
import type { Context, SimulatedGpu, Stream } from "./handles.js";
import type { Mapping, Pages } from "./memory/address-space.js";
import type { Arena, Block, Memory, Span } from "./memory/blocks.js";
import type { PlacedBlock } from "./memory/placed-blocks.js";
import type { Scope } from "./memory/scopes.js";
import { AS_WORK } from "./ordering/legacy-rule.js";
import type { OpResult, ReadValue } from "./report.js";
import type { Step } from "./step.js";
import { NO_SPANS, type Output, type Work } from "./work.js";

/** What a program hands over with an op, and a plan file cannot hold. */
export interface Payload {
  /** For a `write` with `unknown`: the actual bytes, which then count as known. The simulator does not copy them. */
  readonly data?: Uint8Array;
  /** For a `call`: computes its outputs, now or at each launch. */
  readonly twin?: Twin | SparseTwin;
  /** For a `call`: the known bytes under its `mayWrite` stay known. */
  readonly sparesKnownBytes?: boolean;
  /** For a `read`: receives the contents, even after a race. The result then has no `hex` or `digest`. */
  readonly receive?: (contents: Rope) => void;
  /** For the executor alone. */
  readonly attachment?: unknown;
}

/** What each op makes or is about, beside its effects. */
interface Subjects {
  alloc: Block;
  arena: Arena;
  reserve: readonly Block[];
  block: PlacedBlock;
  view: Span;
  free: Block;
  addresses: Block;
  pages: Pages;
  map: Mapping;
  /** For `grant` and `unmap`: whole mappings, in order, with no gap between them. */
  grant: { readonly mappings: readonly Mapping[]; readonly gpu: SimulatedGpu };
  unmap: readonly Mapping[];
  write: Span;
  read: Span;
  /** From the first row to the last. */
  fill: Span;
  /** A copy's source starts at `reads[0]`, and its target at `writes[0]`. */
  copy: undefined;
  kernel: undefined;
  call: Doubts | undefined;
  callback: Doubts | undefined;
  advise: Span;
  prefetch: Span;
  stream: Stream;
  context: Context;
  gpu: { readonly context: Context; readonly legacy: Stream };
  "peer-access": { readonly user: Context; readonly owner: Context };
  event: EventHandle;
  /** The event is new if its `created` is this op's step. */
  record: RecordedEvent;
  wait: RecordedEvent;
  sync: undefined;
  capture: Capture;
  /** With no graph, the capture is dropped. */
  "end-capture": { readonly capture: Capture; readonly graph?: Graph };
  "capture-mode": undefined;
  draft: Capture;
  instantiate: { readonly capture: Capture; readonly graph: Graph };
  /** The update consumes `from`. */
  update: { readonly graph: Graph; readonly from: Graph };
  /** If the command has a `capture`, it adds this graph to that draft as a child, and runs nothing. */
  launch: Graph;
  stamp: Stamp;
  check: Stamp;
  destroy: { stream?: Stream; event?: EventHandle; graph?: Graph; stamp?: Stamp; scope?: Scope };
}

/** One class serves every op, so that the code that handles all ops sees a single V8 shape. */
export class CommandOf<Name extends OpName> implements Work {
  /** The stream that it is queued on. Without one, the host does it at once. */
  stream: Stream | undefined = undefined;
  /** The capture that records it in place of running it. */
  capture: Capture | undefined = undefined;
  /** In a draft, the nodes that it follows. Each has the `step` of the command that made it. */
  after: readonly GraphNode[] | undefined = undefined;
  reads: readonly Span[] = NO_SPANS;
  writes: readonly Span[] = NO_SPANS;
  output: Output | undefined = undefined;
  /** The event record that the stream waits for before this command, and the one that it makes after it. */
  waits: RecordedEvent | undefined = undefined;
  signals: RecordedEvent | undefined = undefined;
  /** Replaces `waits` and `signals` in a graph node that records or waits for an outside event at each launch. */
  external: EventHandle | undefined = undefined;
  legacyWaits = AS_WORK;
  /** A staged upload: the host waits for the stream and reads the source, but does not wait for the copy itself. */
  isStaged = false;
  /** What the host waits for before it goes on. */
  hostWaits: Stream | RecordedEvent | Context | "everything" | undefined = undefined;
  /**
   * The memory that this command frees, on which work may be pending. Mapped pages last on, and a graph's own memory
   * may come back at its next launch.
   */
  releases: Memory | undefined = undefined;
  payload: Payload | undefined = undefined;
  /** This op or an earlier one had a race, so the plan's own ordering cannot be trusted. */
  raced = false;
  result: OpResult | undefined = undefined;

  constructor(
    readonly kind: Name,
    readonly step: Step,
    readonly subject: Subjects[Name],
  ) {}

  get op(): Op<Name> {
    return this.step.op as Op<Name>;
  }

  on(stream: Stream): this {
    this.stream = stream;
    return this;
  }

  touching(reads: readonly Span[], writes: readonly Span[], output?: Output): this {
    this.reads = reads;
    this.writes = writes;
    this.output = output;
    return this;
  }
}

/** `Command<"copy">` is one kind; plain `Command` is any, and narrows by `kind`. */
export type Command<Name extends OpName = OpName> = { [Each in Name]: CommandOf<Each> }[Name];

/** The bytes that the simulator predicts for a `read`. After a race they are all unknown. */
export function expectedBytes({ subject, raced }: Command<"read">): Rope {
  return raced ? unknownBytes(subject.bytes) : subject.load();
}

export interface Executor {
  /**
   * Carries out a command that the simulator has allowed. It is called before the simulator commits the op, so a throw
   * leaves the op undone. An op that discards a capture, or takes over the name of an event or graph, sends a command
   * for that too, even if the op is skipped. A value returned for a `read` replaces the simulator's in the report.
   */
  execute(command: Command): ReadValue | void;
}
