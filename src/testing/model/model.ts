// A second reading of the plan rules, made to be obviously right and not fast. It shares no logic with the simulator:
// it keeps every access for ever, every byte in a cell of its own, and the whole happens-before graph.
import type { Op, PlanHeader } from "../../core/plan/op-table.js";
import { nameUsesOf } from "../../core/plan/name-uses.js";
import type { FindingKind, OpResult } from "../../core/simulator/index.js";
import { InputError } from "../../core/support/index.js";
import { cameFromOtherStream, hasUndefined, load, store } from "./cells.js";
import { Names } from "./names.js";
import { leadsTo, type Moment, Order } from "./order.js";
import { place } from "./placement.js";
import { chargeOf, refusalOf, type Situation } from "./refusals.js";
import { accessesOf, areRivals, rivalsOf } from "./rivals.js";
import { type Access, type Block, type Capture, isOnHost, type Request, shareAByte, type Stream } from "./things.js";

const DEFAULT_CAPACITY = 80 * 2 ** 30;

export interface ModelFinding {
  readonly kind: FindingKind;
  readonly line: number;
  /** For a race: the line of every access that it races with. Of a launched access, that is the captured line. */
  readonly rivalLines?: readonly number[];
}

export class Model implements Situation {
  readonly capacity: number;
  readonly pageableAccess: boolean;
  readonly names = new Names();
  readonly live = new Set<Block>();
  readonly findings: ModelFinding[] = [];
  readonly results: OpResult[] = [];
  /** The ops that ran, or were captured, at least once. */
  readonly opsRun: Op["op"][] = [];
  readonly readBytes = { withValue: 0, withoutValue: 0 };
  capture: Capture | undefined;
  /** Whether a stream has read bytes that another stream stored. */
  passedDataBetweenStreams = false;

  private readonly order = new Order();
  /** Destroyed streams stay, since their work goes on. */
  private readonly streams = [this.names.stream.get("main")!, this.names.stream.get("legacy")!];
  private readonly freedWhenIdle: { block: Block; busyWith: Access[] }[] = [];
  private host = this.order.after();
  private raced = false;

  constructor(header: PlanHeader = {}) {
    this.capacity = header.capacity ?? DEFAULT_CAPACITY;
    this.pageableAccess = header.pageableAccess ?? false;
  }

  /** Takes an op whose fields are well formed. On bad input it throws and changes nothing. */
  apply(op: Op, line: number): void {
    const request = this.resolve(op, line);
    const refusal = request && refusalOf(request, this);
    if (refusal) this.findings.push({ kind: refusal, line });
    if (request && !refusal) {
      this.opsRun.push(op.op);
      this.run(request);
    } else {
      this.names.skip(op);
    }
    if (request && op.op === "end-capture") this.dropCapture();
  }

  /** The findings that only the end of a plan shows, added to the rest. */
  finish(): ModelFinding[] {
    const last: ModelFinding[] = this.capture ? [{ kind: "illegal-in-capture", line: this.capture.line }] : [];
    for (const { line, foreign, memory } of this.live) {
      if (!foreign && !memory.capture) last.push({ kind: "leak", line });
    }
    return [...this.findings, ...last].sort((one, other) => one.line - other.line);
  }

  resolve(op: Op, line: number): Request | null {
    const request = this.names.resolve(op, line);
    const makesGraph = request && op.op === "end-capture" && !op.discard && !refusalOf(request, this);
    if (makesGraph && this.captureLocals().length > 0) {
      throw new InputError("Memory outlives the capture that allocated it.", { line });
    }
    return request;
  }

  /** The blocks that take up room: the live ones, and leases that wait until the host has seen their work end. */
  occupants(): Block[] {
    const waiting = this.freedWhenIdle.filter(({ busyWith }) =>
      busyWith.some(({ moment }) => !leadsTo(moment, this.host)),
    );
    return [...this.live, ...waiting.map(({ block }) => block)];
  }

  /** The live memory that the open capture allocated. */
  captureLocals(): Block[] {
    return [...this.live].filter((block) => block.memory.capture);
  }

  isRecorded({ queued, stream }: Request): boolean {
    return queued && this.capture !== undefined && this.capture.tips.has(stream);
  }

  /** The accesses so far that an op would race with: for a captured op, those of the same capture. */
  wouldRaceWith(request: Request): Access[] {
    if (this.isRecorded(request)) {
      const { steps, tips } = this.capture!;
      const own = accessesOf(request, tips.get(request.stream)!);
      return steps
        .flatMap((step) => accessesOf(step.request, step.moment, step.request.stream))
        .filter((earlier) => own.some((access) => areRivals(earlier, access)));
    }
    const moment = request.queued ? this.nextOn(request.stream, request.graph?.last) : this.host;
    const requests = request.graph ? request.graph.capture.steps.map((step) => step.request) : [request];
    return requests.flatMap((each) => accessesOf(each, moment)).flatMap(rivalsOf);
  }

  /** The moment of a stream's next work. */
  private nextOn(stream: Stream, alsoAfter?: Moment): Moment {
    const isTied = (one: Stream, other: Stream): boolean =>
      one.name === "legacy" && other.blocking && other.context === one.context;
    const ahead = this.streams.filter((each) => each === stream || isTied(each, stream) || isTied(stream, each));
    return this.order.after(this.host, alsoAfter, ...ahead.map((each) => each.last));
  }

  private hostWaitsFor(...moments: (Moment | undefined)[]): void {
    this.host = this.order.after(this.host, ...moments);
  }

  private run(request: Request): void {
    const { op, line, stream, buffers, spans, event } = request;
    const { names } = this;
    switch (op.op) {
      case "alloc":
      case "arena":
        return this.allocate(op, request);
      case "reserve": {
        const arena = buffers[0].block;
        const offsets = place(arena, this.occupants(), op.bytes) as number[];
        op.ids.forEach((name, at) => {
          this.bind({ ...arena, role: "lease", name, line, start: offsets[at], bytes: op.bytes[at] });
        });
        return void this.results.push({ line, offsets });
      }
      case "view":
        return void names.buffer.set(op.id, { ...spans[0], isView: true });
      case "free":
        return this.free(op, request);
      case "read":
        return this.read(request);
      case "context":
        return void names.context.set(op.id, true);
      case "stream": {
        const serial = this.streams.length + 1;
        this.streams.push({ name: op.id, serial, blocking: op.blocking ?? false, context: op.context ?? "main" });
        return void names.stream.set(op.id, this.streams.at(-1)!);
      }
      case "record": {
        const capture = this.isRecorded(request) ? this.capture : undefined;
        const moment = capture ? capture.tips.get(stream)! : (stream.last = this.nextOn(stream));
        return void names.event.set(op.event, { moment, capture });
      }
      case "wait":
        if (!event!.capture) return void (stream.last = this.nextOn(stream, event!.moment));
        return void event!.capture.tips.set(stream, this.order.after(event!.capture.tips.get(stream), event!.moment));
      case "sync":
        if (event) return this.hostWaitsFor(event.moment);
        if (stream.name === "legacy") return this.hostWaitsFor(this.nextOn(stream));
        return this.hostWaitsFor(...(op.stream === undefined ? this.streams : [stream]).map((each) => each.last));
      case "capture":
        return void (this.capture = { line, origin: stream, tips: new Map([[stream, this.order.after()]]), steps: [] });
      case "end-capture":
        return void names.graph.set(op.graph, op.discard ? null : { capture: this.capture! });
      case "launch":
        return this.launch(request);
      case "stamp":
        return void names.stamp.set(
          op.id,
          buffers.map(({ block }) => block),
        );
      case "check":
        return void this.results.push({ line, current: request.stamp!.every((block) => !block.freed) });
      case "destroy":
        return nameUsesOf(op).forEach(({ space, name }) => names[space].delete(name));
      default:
        op.op satisfies "write" | "fill" | "copy" | "kernel" | "call" | "advise" | "prefetch";
        return this.work(request);
    }
  }

  private free({ whenIdle }: Op<"free">, request: Request): void {
    const [span] = request.spans;
    const { block } = span;
    this.work(request);
    if (whenIdle && block.role === "lease") {
      this.freedWhenIdle.push({ block, busyWith: block.memory.accesses.filter((each) => shareAByte(each.span, span)) });
    }
    block.freed = true;
    this.live.delete(block);
  }

  private read(request: Request): void {
    this.work(request);
    const value = this.raced ? undefined : load(request.spans[0]);
    this.readBytes[value ? "withValue" : "withoutValue"] += request.spans[0].bytes;
    this.results.push({ line: request.line, ...value });
  }

  private bind(block: Block): void {
    this.live.add(block);
    this.names.buffer.set(block.name, { block, offset: 0, bytes: block.bytes, isView: false });
  }

  private allocate(op: Op<"alloc" | "arena">, request: Request): void {
    const { line, stream, queued } = request;
    const isArena = op.op === "arena";
    const block: Block = {
      role: isArena ? "arena" : "allocation",
      name: op.id,
      line,
      start: 0,
      bytes: op.bytes,
      align: isArena ? (op.align ?? 4) : 1,
      foreign: !isArena && op.foreign === true,
      freed: false,
      memory: {
        kind: op.kind ?? (isArena ? "pinned" : "device"),
        context: queued ? stream.context : ((isArena ? undefined : op.context) ?? "main"),
        chargeBytes: chargeOf(request),
        capture: this.isRecorded(request) ? this.capture : undefined,
        accesses: [],
      },
    };
    this.bind(block);
    if (queued) this.work({ ...request, writes: [{ block, offset: 0, bytes: block.bytes }] });
  }

  /** Memory of a capture that was dropped never comes to exist. */
  private dropCapture(): void {
    for (const block of this.captureLocals()) {
      block.freed = true;
      this.live.delete(block);
      this.names.buffer.set(block.name, null);
    }
    this.capture = undefined;
  }

  /** Does an op on the host, queues it, or captures it. */
  private work(request: Request): void {
    const { op, stream, line, spans } = request;
    if (this.isRecorded(request)) {
      const { tips, steps } = this.capture!;
      tips.set(stream, this.order.after(tips.get(stream)));
      steps.push({ request, moment: tips.get(stream)! });
    } else if (request.queued) {
      stream.last = this.nextOn(stream);
      this.touch(request, stream.last, line, stream);
      const isHostCopy = op.op === "copy" && spans.every(({ block }) => isOnHost(block.memory.kind));
      if (op.op === "read" || op.op === "write" || isHostCopy) this.hostWaitsFor(stream.last);
    } else {
      this.hostWaitsFor();
      this.touch(request, this.host, line);
    }
  }

  private launch({ graph, stream, line }: Request): void {
    const { steps } = graph!.capture;
    const start = this.nextOn(stream, graph!.last);
    const moments: Moment[] = [];
    for (const { request, moment } of steps) {
      const own = this.order.after(start, ...moments.filter((_, at) => leadsTo(steps[at].moment, moment)));
      moments.push(own);
      if (request.op.op === "alloc") request.writes[0].block.memory.accesses = [];
      this.touch(request, own, line, stream);
    }
    graph!.last = stream.last = this.order.after(start, ...moments);
  }

  private touch(request: Request, moment: Moment, line: number, stream?: Stream): void {
    const accesses = accessesOf(request, moment, stream);
    const rivals = accesses.flatMap(rivalsOf);
    if (rivals.length > 0) {
      this.raced = true;
      this.report({ kind: "race", line, rivalLines: rivals.map((rival) => rival.line) });
    } else if (request.op.op !== "copy" && request.reads.some(hasUndefined)) {
      this.report({ kind: "uninitialized-read", line });
    }
    if (stream && request.op.op !== "read") {
      this.passedDataBetweenStreams ||= request.reads.some((span) => cameFromOtherStream(span, stream.serial));
    }
    for (const access of accesses) access.span.block.memory.accesses.push(access);
    store(request, request.op.op === "write" ? 0 : (stream?.serial ?? 0));
  }

  /** A launch has each kind once. */
  private report(finding: ModelFinding): void {
    if (!this.findings.some(({ kind, line }) => kind === finding.kind && line === finding.line)) {
      this.findings.push(finding);
    }
  }
}
