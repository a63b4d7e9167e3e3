import type { Op, PlanHeader } from "../plan/op-table.js";
import type { Stamp } from "../registry/registry.js";
import { BufferNames } from "./buffer-names.js";
import type { Command, Executor } from "./command.js";
import type { EventHandle } from "./events.js";
import { type AnyFault, type Fault, findingOf, isWarning, type Outline, outlineOf } from "./findings.js";
import type { Voice } from "./fixes.js";
import type { Capture, CaptureMode, GraphNode } from "./graphs/capture.js";
import type { Graph } from "./graphs/graph.js";
import type { Context, SimulatedGpu, Stream, Usage } from "./handles.js";
import { ManagedGate } from "./managed-gate.js";
import { AddressBook } from "./memory/address-book.js";
import { type Arena, Block, GraphBlock } from "./memory/blocks.js";
import { ForeignSpace } from "./memory/foreign-space.js";
import { OpenScopes, type Scope } from "./memory/scopes.js";
import { UnreturnedBytes } from "./memory/unreturned.js";
import { Names } from "./names.js";
import { type LegacyRole, type OrderListener, StreamOrder } from "./ordering/stream-order.js";
import type { CreateHash } from "./read-value.js";
import type { Finding, Warning, WarningKind } from "./report.js";
import type { Step } from "./step.js";

export const DEFAULT_CAPACITY = 80 * 2 ** 30;

/** Hears what a run does, and changes nothing. */
export interface Listener extends OrderListener {
  /** Called after each op. `command` is undefined if the op was skipped. */
  applied(step: Step, command: Command | undefined): void;
  /** Called when a freed lease's bytes return to its arena, or when that arena is itself freed. */
  leaseEnded(lease: Block): void;
}

export interface SimulatorOptions extends PlanHeader {
  readonly executor?: Executor;
  readonly listener?: Listener;
  /** With "none", no kernel's output or digest is computed, and no fill's bytes are kept. */
  readonly values?: "none" | "promised";
  /** Called before each `alloc`, `arena` and `reserve` that would succeed. Returning a message refuses the op. */
  readonly refuseAllocation?: (op: Op) => string | undefined;
  /** Called before a finding or warning of an op that runs is put into words. Returning true drops it. */
  readonly omits?: (outline: Outline) => boolean;
  readonly createHash?: CreateHash;
  readonly voice?: Voice;
  readonly buffers?: BufferNames;
}

/** All that one run knows. The files in ops/ change it. */
export class State {
  readonly buffers: BufferNames;
  readonly streams = new Names<Stream>("stream");
  readonly events = new Names<EventHandle>("event");
  readonly graphs = new Names<Graph>("graph");
  readonly drafts = new Names<Capture>("draft");
  readonly nodes = new Names<{ node: GraphNode; capture: Capture }>("node");
  readonly stamps = new Names<Stamp>("stamp");
  readonly contexts = new Names<Context>("context");
  readonly scopes = new Names<Scope>("scope");

  /** By ordinal. */
  readonly gpus: SimulatedGpu[] = [];
  /** The streams that take part in a capture, each with the one that it is in. Each draft has one too. */
  readonly captures = new Map<Stream, Capture>();
  /** By thread. One that has set none is in "global". */
  readonly threadModes = new Map<string, CaptureMode>();
  /** Counts the changes of mappings, access rights and peer access, so that a graph knows when to check them again. */
  reachVersion = 0;
  /** Only a device with no concurrent managed access has one. */
  readonly managedGate: ManagedGate | undefined;
  /** Some managed memory has been advised to stay on the host. */
  hasPreferredHost = false;
  readonly order: StreamOrder;
  readonly streamsBySlot: Stream[] = [];
  readonly mainStream: Stream;
  readonly nextId = { memory: 0, stream: 0, event: 0, graph: 0, context: 0 };
  liveStreams = 0;

  readonly addresses = new AddressBook(() => this.liveBlocks());
  readonly openScopes = new OpenScopes();
  readonly liveArenas = new Set<Arena>();
  /** The memory that graph launches have allocated and left live. Its names may have been rebound to other buffers. */
  readonly liveOutputs = new Set<GraphBlock>();
  /** The streams and events that are leaks unless destroyed, each with the op that made it. */
  readonly ownedHandles = new Map<Stream | EventHandle, Step>();
  readonly foreignSpace = new ForeignSpace();
  readonly hostUsage: Usage = { bytes: 0, peakBytes: 0 };
  liveBuffers = 0;

  readonly executor: Executor | undefined;
  readonly findings: Finding[] = [];
  readonly warnings: Warning[] = [];
  raced = false;

  constructor(readonly options: SimulatorOptions) {
    this.buffers = options.buffers ?? new BufferNames(options.voice?.recorded !== undefined);
    this.executor = options.executor;
    this.order = new StreamOrder(options.listener);
    this.managedGate = options.concurrentManaged === false ? new ManagedGate() : undefined;
    const context = this.newContext("main", this.newGpu(options.capacity ?? DEFAULT_CAPACITY), true);
    this.gpus.push(context.gpu);
    this.contexts.set("main", context);
    this.mainStream = this.bindStream(this.newStream("main", false, context, "free"));
    this.bindStream(this.newStream("legacy", true, context, "legacy"));
  }

  newGpu(capacity: number): SimulatedGpu {
    const { pageableAccess = false } = this.options;
    const [usage, unreturned] = [{ bytes: 0, peakBytes: 0 }, new UnreturnedBytes(this.order.host)];
    return { ordinal: this.gpus.length, capacity, pageableAccess, usage, evictableBytes: 0, unreturned };
  }

  newContext(name: string, gpu: SimulatedGpu, isPrimary: boolean): Context {
    return { id: this.nextId.context++, name, gpu, isPrimary, peers: { device: new Set(), async: new Set() } };
  }

  newStream(name: string, blocking: boolean, context: Context, role: LegacyRole): Stream {
    return { id: this.nextId.stream++, name, blocking, context, timeline: this.order.open(role, context) };
  }

  closeStream({ timeline }: Stream): void {
    this.order.close(timeline);
    this.liveStreams--;
  }

  bindStream(stream: Stream): Stream {
    this.streams.set(stream.name, stream);
    this.streamsBySlot[stream.timeline.slot] = stream;
    this.liveStreams++;
    return stream;
  }

  stream(name: string | undefined): Stream {
    return name === undefined ? this.mainStream : this.streams.get(name);
  }

  context(name: string | undefined): Context {
    return name === undefined ? this.mainStream.context : this.contexts.get(name);
  }

  captureOn(stream: Stream | undefined): Capture | undefined {
    return stream && this.captures.size > 0 ? this.captures.get(stream) : undefined;
  }

  /** The earliest first, and no drafts. */
  openCaptures(): Capture[] {
    return [...this.captures].flatMap(([stream, capture]) =>
      stream === capture.origin && capture.mode !== "draft" ? [capture] : [],
    );
  }

  /** The allocations, arenas, leases and blocks that are not freed. */
  *liveBlocks(): Generator<Block> {
    for (const binding of this.buffers.values()) {
      const isOutput = binding instanceof GraphBlock && binding.phase !== "recorded";
      if (binding instanceof Block && !binding.freed && !isOutput) yield binding;
    }
    yield* this.liveOutputs;
  }

  warn(fault: Fault<WarningKind>, step: Step): void {
    if (!this.omits(fault, step)) this.warnings.push(findingOf(fault, step, this.options.voice));
  }

  /** Adds a fault to the findings or the warnings, by its kind. */
  list(fault: AnyFault, step: Step): void {
    if (isWarning(fault)) this.warn(fault as Fault<WarningKind>, step);
    else if (!this.omits(fault, step)) this.findings.push(findingOf(fault as Fault, step, this.options.voice));
  }

  private omits(fault: AnyFault, step: Step): boolean {
    return this.options.omits?.(outlineOf(fault, step, this.options.voice)) ?? false;
  }

  /** Like `list`, for an op that runs in spite of the fault. A race also sets `raced`. */
  readonly report = (fault: AnyFault, step: Step): void => {
    this.list(fault, step);
    this.raced ||= fault.kind === "race";
  };
}
