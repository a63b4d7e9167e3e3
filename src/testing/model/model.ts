// An independent implementation of the plan rules, made to be obviously right rather than fast. It shares no logic with
// the simulator: it keeps every access and every write for ever, and the whole happens-before graph.
import { nameUsesOf } from "../../core/plan/name-uses.js";
import { type Op, type PlanHeader, threadOf } from "../../core/plan/op-table.js";
import type { FindingKind, OpResult, WarningKind } from "../../core/simulator/index.js";
import { allocationOf, blockOf, changeMappings, leasesOf } from "./buffers.js";
import { captureEndedBy } from "./capture-rules.js";
import { isKnown } from "./contents.js";
import { blocksIn } from "./graphs.js";
import { Heap } from "./heap.js";
import { Ledger, type Outcome } from "./ledger.js";
import { Names } from "./names.js";
import { place } from "./placement.js";
import { Recorder } from "./recorder.js";
import { refusalOf } from "./refusals.js";
import { requestOf } from "./requests.js";
import { rivalNodesOf } from "./rivals.js";
import { Schedule } from "./schedule.js";
import { type Block, type Context, type Deed, newContext, type Node } from "./things.js";
import { type Request, type Stamp, type Stream, wholeOf } from "./things.js";
import { readValueOf } from "./values.js";

const DEFAULT_CAPACITY = 80 * 2 ** 30;

export interface ModelFinding<Kind = FindingKind> {
  readonly kind: Kind;
  readonly line: number;
  /** For a race: the line of every access that it races with. For a graph's node, that is the captured line. */
  readonly rivalLines?: readonly number[];
}

export interface ModelOptions extends PlanHeader {
  /** With false, a `read` has no value, and a large buffer costs no more than a small one. */
  readonly values?: boolean;
}

/** The bytes of a `write` are the host's, whatever stream carries them. */
const isOtherStreams = (deed: Deed | undefined, stream: Stream | undefined): boolean =>
  deed?.stream !== undefined && deed.stream !== stream && deed.request.op.op !== "write";

const isInForeignMemory = ({ parent, foreign = false }: Block): boolean =>
  parent ? isInForeignMemory(parent) : foreign;

const isCurrent = ({ line, blocks }: Stamp): boolean =>
  blocks.every((block) => !block.freed && block.liveSince! < line);

export class Model {
  readonly names = new Names();
  readonly schedule = new Schedule();
  readonly heap: Heap;
  readonly recorder: Recorder;
  readonly findings: ModelFinding[] = [];
  readonly warnings: ModelFinding<WarningKind>[] = [];
  readonly results: OpResult[] = [];
  /** The ops that ran, or were captured, at least once. */
  readonly opsRun: Op["op"][] = [];
  readonly readBytes = { withValue: 0, withoutValue: 0 };
  /** Whether a stream has read bytes that another stream stored. */
  passedDataBetweenStreams = false;

  private readonly ledger: Ledger;
  private readonly options: Required<ModelOptions>;
  private raced = false;

  constructor(options: ModelOptions = {}) {
    const { capacity = DEFAULT_CAPACITY, pageableAccess = false, concurrentManaged = true, values = true } = options;
    this.options = { capacity, pageableAccess, concurrentManaged, values };
    this.heap = new Heap(this.schedule, concurrentManaged);
    this.recorder = new Recorder(this.schedule.order, this.names, this.heap);
    this.ledger = new Ledger(concurrentManaged, values);
    this.addGpu({ op: "gpu", id: "main", legacy: "legacy" });
    this.addStream("main", "non-blocking", this.names.context.get("main")!);
  }

  /** Takes an op whose fields are well formed. On bad input it throws and changes nothing. */
  apply(op: Op, line: number): void {
    const request = this.resolve(op, line);
    // The model ignores an op's `facts`, except this verdict, without which `invalid-call` would go untested.
    if (op.op === "call" && op.verdict === "invalid-call") return void this.findings.push({ kind: op.verdict, line });
    const refusal = request && this.refusalOf(request);
    if (refusal) this.findings.push({ kind: refusal, line });
    if (request && !refusal) {
      this.opsRun.push(op.op);
      this.warnOf(request);
      return this.run(request);
    }
    this.names.skip(op);
    const spoilt = request && op.op === "end-capture" && captureEndedBy(request, this.recorder);
    if (spoilt) this.recorder.drop(spoilt);
  }

  /** The findings that only the end of a plan shows, added to the rest. */
  finish(): ModelFinding[] {
    const leaked = [...this.heap.live].filter((block) => !isInForeignMemory(block) && !block.memory.recording?.isOpen);
    return [
      ...this.findings,
      ...this.recorder.captures.map(({ line }): ModelFinding => ({ kind: "illegal-in-capture", line })),
      ...leaked.map(({ line }): ModelFinding => ({ kind: "leak", line })),
    ].sort((one, other) => one.line - other.line);
  }

  /** Throws on bad input. Gives null if the op uses a name whose binding was skipped. */
  resolve(op: Op, line: number): Request | null {
    return this.names.check(op, line) ? requestOf(this.names, op, line) : null;
  }

  refusalOf(request: Request): FindingKind | undefined {
    const { captures, threadModes } = this.recorder;
    return refusalOf(request, {
      captures,
      threadModes,
      heap: this.heap,
      names: this.names,
      pageableAccess: this.options.pageableAccess,
    });
  }

  /** The outcomes of an op if it ran now: one, or one for each node. The op must not be refused or captured. */
  rehearse(request: Request): Outcome[] {
    return this.schedule.order.supposing(() => this.ledger.rehearse(this.schedule.courseOf(request).steps));
  }

  /** The nodes that a recorded op would race with at a launch. */
  rivalNodesOf(request: Request): Node[] {
    return this.schedule.order.supposing(() => rivalNodesOf(this.recorder.nodeOf(request)));
  }

  private warnOf(request: Request): void {
    const { op, line, stream } = request;
    if ((op.op === "alloc" || op.op === "free") && op.stream !== undefined && !stream) {
      this.warnings.push({ kind: "ignored-stream", line });
    }
    const destroyed = op.op === "destroy" && op.graph !== undefined ? this.names.graph.get(op.graph)!.nodes : [];
    if (blocksIn(destroyed, "alloc").some(({ freed }) => !freed))
      this.warnings.push({ kind: "orphaned-graph-memory", line });
    if (this.heap.needsUnreturnedBytes(request)) this.warnings.push({ kind: "unreturned-memory", line });
  }

  private run(request: Request): void {
    const { op, line, context, buffers, spans } = request;
    const { names, recorder } = this;
    switch (op.op) {
      case "alloc":
      case "arena":
      case "addresses":
      case "pages": {
        const block = this.bind(allocationOf(op, request, this.heap.chargeOf(request)));
        if (block.memory.kind === "async") this.work({ ...request, writes: [wholeOf(block)] });
        return;
      }
      case "reserve": {
        const offsets = place(buffers[0].block, this.heap.occupants(), op.bytes) as number[];
        for (const lease of leasesOf(op, request, offsets)) this.bind(lease);
        return void this.results.push({ line, offsets });
      }
      case "block":
        return void spans[0].block.children.push(this.bind(blockOf(op, request, recorder.captures)));
      case "view":
        return void names.buffer.set(op.id, { ...spans[0], isView: true });
      case "free":
        return this.free(op, request);
      case "map":
      case "grant":
      case "unmap":
        this.work(request);
        return changeMappings(op, request);
      case "gpu":
        return this.addGpu(op);
      case "context":
        return void names.context.set(op.id, newContext(op.id, names.context.get(op.gpu ?? "main")!.gpu));
      case "peer-access":
        return void context.peers[op.pool ? "async" : "device"][op.disable ? "delete" : "add"](
          names.context.get(op.of)!,
        );
      case "stream":
        return this.addStream(op.id, op.blocking ? "blocking" : "non-blocking", context);
      case "event":
        return names.bindEvent(op.id, { context, isDeclared: true });
      case "record":
        names.bindEvent(op.event, request.event!);
        return this.work(request);
      case "sync":
        return this.sync(op, request);
      case "capture":
        return recorder.begin(op, request);
      case "capture-mode":
        return void recorder.threadModes.set(threadOf(op), op.mode);
      case "end-capture": {
        const capture = captureEndedBy(request, recorder)!;
        if (op.discard) recorder.drop(capture);
        return void names.graph.set(op.graph, op.discard ? null : recorder.finish(capture, op.autoFree));
      }
      case "draft":
        return void names.draft.set(op.id, { context, nodes: [], isOpen: true });
      case "instantiate":
        names.graph.set(op.graph, recorder.finish(names.draft.get(op.draft)!, op.autoFree));
        return void names.draft.delete(op.draft);
      case "update":
        request.graph!.nodes = request.donor!.nodes;
        return void names.graph.delete(op.from);
      case "stamp":
        return void names.stamp.set(op.id, { line, blocks: buffers.map(({ block }) => block) });
      case "check":
        return void this.results.push({ line, current: isCurrent(names.stamp.get(op.stamp)!) });
      case "destroy":
        if (op.event !== undefined) names.bindEvent(op.event, null);
        return nameUsesOf(op).forEach(({ space, name }) => names[space].delete(name));
      case "callback":
        if (op.calls !== undefined) this.findings.push({ kind: "call-in-callback", line });
        return this.work(request);
      default:
        op.op satisfies
          "read" | "write" | "fill" | "copy" | "kernel" | "call" | "advise" | "prefetch" | "wait" | "launch";
        return this.work(request);
    }
  }

  private addGpu({ id, legacy, capacity = this.options.capacity }: Op<"gpu">): void {
    const context = newContext(id, { capacity });
    this.names.context.set(id, context);
    if (legacy !== undefined) this.addStream(legacy, "legacy", context);
  }

  private addStream(name: string, role: Stream["role"], context: Context): void {
    const stream = { name, role, context };
    this.schedule.streams.push(stream);
    this.names.stream.set(name, stream);
  }

  private bind(block: Block): Block {
    const { name, bytes, line, role, foreign } = block;
    this.heap.revive(block, line);
    this.names.buffer.set(name, { ...wholeOf(block), isView: false });
    if (foreign || role === "lease") {
      this.ledger.store(wholeOf(block), [{ bytes, state: foreign ? "unknown" : "undefined" }], { line });
    }
    return block;
  }

  private free({ whenIdle }: Op<"free">, request: Request): void {
    const { block } = request.spans[0];
    this.work(request);
    if (whenIdle && block.role === "lease") this.heap.holdUntilIdle(block);
    // A captured free of another graph's memory takes effect only when the captured graph is launched.
    if (!request.recording || request.recording === block.memory.recording) this.heap.release(block);
  }

  private sync(op: Op<"sync">, { stream, event, context }: Request): void {
    const { schedule } = this;
    if (stream) return schedule.sync(stream);
    if (event) return schedule.hostWaitsFor(event.latest?.moment);
    const streams = schedule.streams.filter((each) => op.context === undefined || each.context === context);
    schedule.hostWaitsFor(...streams.map((each) => each.last));
  }

  /** Does an op on the host, queues it, or records it. */
  private work(request: Request): void {
    if (this.recorder.takes(request)) return this.recorder.add(request);
    const course = this.schedule.courseOf(request);
    for (const step of course.steps) {
      this.noteOutcome(step.deed, this.ledger.perform(step));
      this.noteAsyncMemory(step.deed);
    }
    this.schedule.advance(request, course);
  }

  private noteOutcome({ request, line, stream }: Deed, { kind, rivals, isAliased, inputs }: Outcome): void {
    this.raced ||= kind === "race";
    // A launch reports each kind of finding only once.
    if (kind && !this.findings.some((each) => each.kind === kind && each.line === line)) {
      this.findings.push({
        kind,
        line,
        rivalLines: kind === "race" && !isAliased ? rivals.map((each) => each.request.line) : undefined,
      });
    }
    if (request.op.op === "read") {
      const hasValue = !this.raced && isKnown(inputs[0]);
      this.readBytes[hasValue ? "withValue" : "withoutValue"] += request.spans[0].bytes;
      this.results.push({ line, ...(hasValue && this.options.values && readValueOf(inputs[0])) });
    } else {
      this.passedDataBetweenStreams ||= inputs.flat().some(({ write }) => isOtherStreams(write?.deed, stream));
    }
  }

  private noteAsyncMemory({ request: { op, writes }, stream, moment, line }: Deed): void {
    if (!stream || (op.op !== "alloc" && op.op !== "free")) return;
    const { block } = writes[0];
    if (op.op === "alloc") {
      if (!block.memory.recording) this.heap.noteAsyncAlloc(block.memory);
      this.heap.revive(block, line);
    } else {
      if (!block.memory.recording) this.heap.noteAsyncFree(block.memory, moment);
      this.heap.release(block);
    }
  }
}
