import type { Op, OpName } from "../../core/plan/op-table.js";
import {
  type Command,
  HeldBuffers,
  NO_SPANS,
  type Payload,
  previewOf,
  Simulator,
  type Span,
  type State,
} from "../../core/simulator/index.js";
import { InputError, messageOf } from "../../core/support/index.js";
import type { Backend } from "../backend.js";
import type { Settings } from "../settings.js";
import { calledAs } from "./calls.js";
import { FindingLog } from "./finding-log.js";
import { Namer } from "./names.js";
import { FIRST_LINE, Recording } from "./recording.js";
import { deviceVoice } from "./voice.js";

/** Is called around each op, and may apply ops of its own. */
export interface Watcher {
  before(op: Op, targets: readonly Span[]): void;
  after(op: Op): void;
}

/** Whether the span's memory was never allocated, because its op was skipped or its capture failed. */
const neverExisted = ({ block }: Span): boolean => block.freed !== undefined && block.freed.op.op !== "free";

/** Avoids a spread, after which V8 gives each op a shape of its own and the simulator takes several times as long. */
const withSite = (op: Op, site: string | undefined): Op => Object.assign({}, op, { site });

/**
 * The only path from a Device to its simulator: every op is applied and recorded here. The Device judges nothing. What
 * only the Device can see, such as a driver's refusal, it passes on as a field of the op.
 */
export class Session {
  readonly simulator: Simulator;
  readonly state: State;
  readonly log: FindingLog;
  readonly recording: Recording | undefined;
  readonly names = new Namer();
  /** Runs after the other watchers, so that none of their ops comes between its check of the arrays and the op. */
  arrayWatcher: Watcher | undefined = undefined;
  readonly watchers = new Set<Watcher>();
  /** Scopes that ended while a worker was still in them. Each function closes its scope once the worker has left. */
  readonly lingering = new Set<() => void>();
  closed = false;
  /** The plan line of the latest op. */
  line = FIRST_LINE - 1;
  private readonly buffers = new HeldBuffers();
  private refused: string | undefined = undefined;
  private isApplying = false;
  /** See `during` and `atOneSite`. */
  private method: string | undefined = undefined;
  private sharedSite: string | undefined = undefined;

  constructor(
    readonly backend: Backend,
    { record, throws, refuses }: Settings,
  ) {
    const { pageableAccess, concurrentManaged } = backend.capabilities;
    const header = {
      capacity: backend.capacity,
      pageableAccess: pageableAccess || undefined,
      concurrentManaged: concurrentManaged && undefined,
    };
    this.simulator = new Simulator({
      ...header,
      executor: backend.executor,
      voice: deviceVoice(record !== false),
      buffers: this.buffers,
      refuseAllocation: (op) => (refuses?.(op) ? (this.refused = "this allocation was refused on purpose") : undefined),
    });
    this.state = this.simulator.state;
    this.recording = record ? new Recording(header, record) : undefined;
    this.log = new FindingLog(throws, this.recording);
  }

  get capturing(): boolean {
    return this.state.captures.size > 0;
  }

  isCapturing(stream: string): boolean {
    return this.capturing && this.state.captureOn(this.state.streams.previous(stream)) !== undefined;
  }

  requireOpen(): void {
    if (this.closed) throw new InputError("This device is closed, and all its memory was released.");
  }

  /** Applies an op, and returns its command if it ran. `targets` are the buffers that the op names. */
  apply<Name extends OpName>(
    op: Op & { op: Name },
    targets?: readonly Span[],
    payload?: Payload,
  ): Command<Name> | undefined {
    const command = this.attempt<Name>(op, targets, payload);
    this.log.throwAdded();
    return command;
  }

  /** Like `apply`, but does not throw the op's finding. The caller must call `log.throwAdded` afterwards. */
  attempt<Name extends OpName>(
    op: Op & { op: Name },
    targets = NO_SPANS,
    payload?: Payload,
  ): Command<Name> | undefined {
    if (this.method !== undefined) return this.attemptAs<Name>(this.method, op, targets, payload);
    this.requireOpen();
    if (this.isApplying) throw new InputError("A kernel's twin must not use the Device, as the kernel could not.");
    // When findings are collected, the failed allocation has its finding already, so ops on it are skipped in silence.
    if (!this.log.throws && targets.some(neverExisted)) return undefined;
    const { recording, sharedSite } = this;
    recording?.requireIdle();
    // A watcher may run a callback of the program's, whose calls have sites of their own.
    this.sharedSite = undefined;
    if (this.watchers.size > 0) for (const watcher of this.watchers) watcher.before(op, targets);
    if (this.lingering.size > 0) for (const closeIfLeft of this.lingering) closeIfLeft();
    this.arrayWatcher?.before(op, targets);
    const placed = recording ? withSite(op, op.site ?? sharedSite ?? recording.sites.find(op.op)) : op;
    const relaxes = this.capturing && this.isSafeOnlyIfRelaxed(op, targets);
    const command = relaxes ? this.runRelaxed(placed, targets, payload) : this.run(placed, targets, payload);
    this.arrayWatcher?.after(op);
    if (this.state.findings.length > 0) for (const finding of this.state.findings.splice(0)) this.log.add(finding);
    if (this.state.warnings.length > 0) for (const warning of this.state.warnings.splice(0)) this.log.warn(warning);
    if (this.watchers.size > 0) for (const watcher of this.watchers) watcher.after(op);
    this.sharedSite = sharedSite;
    return command as Command<Name> | undefined;
  }

  /** The place of the present call, for an op that is applied later. */
  site(): string | undefined {
    return this.sharedSite ?? this.recording?.sites.find("site");
  }

  /**
   * Runs a method so that all its ops share one stack trace. The trace is taken here, near the program's frame, since
   * each frame costs time. `body` must not itself call a function of the program's.
   */
  atOneSite<Result>(body: () => Result): Result {
    if (!this.recording || this.sharedSite !== undefined) return body();
    this.sharedSite = this.recording.sites.find("method");
    try {
      return body();
    } finally {
      this.sharedSite = undefined;
    }
  }

  /**
   * Like `atOneSite`, and also labels the ops with `method`, for findings. Use it where the ops alone would suggest
   * another method, as the `copy` made by `clone` would suggest `copyFrom`.
   */
  during<Result>(method: string, body: () => Result): Result {
    const outer = this.method;
    this.method ??= method;
    try {
      return this.atOneSite(body);
    } finally {
      this.method = outer;
    }
  }

  /** What an op would touch and wait for, if it were applied now. */
  preview(op: Op, targets: readonly Span[]): Command | undefined {
    this.buffers.held = targets;
    const command = previewOf(this.state, op);
    this.buffers.held = NO_SPANS;
    return command;
  }

  close(): void {
    try {
      // Closing waits, so it is the last chance to see a racing write to a caller's own array.
      this.arrayWatcher?.before({ op: "sync" }, NO_SPANS);
    } finally {
      this.closed = true;
      this.arrayWatcher?.after({ op: "sync" });
      this.arrayWatcher = undefined;
      this.simulator.dispose();
      this.recording?.flush();
      this.backend.close();
    }
    this.log.throwAdded();
    this.recording?.requireWhole();
  }

  /** Labels one op with its method. Ops that watchers apply meanwhile are not that method's, and get no label. */
  private attemptAs<Name extends OpName>(
    method: string,
    op: Op & { op: Name },
    targets: readonly Span[],
    payload: Payload | undefined,
  ): Command<Name> | undefined {
    calledAs(op, method);
    this.method = undefined;
    try {
      return this.attempt<Name>(op, targets, payload);
    } finally {
      this.method = method;
    }
  }

  /** Whether CUDA allows this op during a capture only in relaxed mode, to which a Device then switches. */
  private isSafeOnlyIfRelaxed(op: Op, [target]: readonly Span[]): boolean {
    if (op.op === "destroy") return op.graph !== undefined;
    if (op.op !== "alloc" && op.op !== "free") return false;
    return (op.op === "alloc" ? op.kind : target?.memory.kind) === "async" && !this.isCapturing(op.stream ?? "main");
  }

  private runRelaxed(op: Op, targets: readonly Span[], payload: Payload | undefined): Command | undefined {
    this.run({ op: "capture-mode", mode: "relaxed" }, NO_SPANS, undefined);
    try {
      return this.run(op, targets, payload);
    } finally {
      this.run({ op: "capture-mode", mode: "global" }, NO_SPANS, undefined);
    }
  }

  private run(op: Op, targets: readonly Span[], payload: Payload | undefined): Command | undefined {
    let command: Command | undefined;
    this.buffers.held = targets;
    this.refused = undefined;
    this.isApplying = true;
    try {
      command = this.simulator.apply(op, this.line + 1, payload);
    } catch (error) {
      if (error instanceof InputError) error.line = undefined;
      if ((op.op !== "alloc" && op.op !== "arena") || !this.backend.isOutOfMemory(error)) throw error;
      // The real GPU has less room than the simulator thinks, since it has other users. Apply the op again as refused.
      return this.run({ ...op, refused: messageOf(error) }, targets, payload);
    } finally {
      this.isApplying = false;
      this.buffers.held = NO_SPANS;
    }
    this.line++;
    this.recording?.add(
      this.refused === undefined ? op : ({ ...op, refused: this.refused } as Op),
      command !== undefined,
    );
    return command;
  }
}
