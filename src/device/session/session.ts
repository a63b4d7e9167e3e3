import type { Op } from "../../core/plan/op-table.js";
import type { Payload } from "../../core/simulator/executor.js";
import { Fault, findingOf } from "../../core/simulator/findings.js";
import type { OpResult } from "../../core/simulator/report.js";
import { Simulator } from "../../core/simulator/simulator.js";
import type { Step } from "../../core/simulator/step.js";
import { InputError, messageOf } from "../../core/support/errors.js";
import { quote } from "../../core/support/text.js";
import type { Backend } from "../backend.js";
import type { Allocation, Target } from "../memory/allocation.js";
import type { Mirror } from "../simulated/mirror.js";
import { FindingLog } from "./finding-log.js";
import { LiveAllocations } from "./live-allocations.js";
import { Namer } from "./names.js";
import { FIRST_LINE, Recording } from "./recording.js";
import { callerSite } from "./site.js";

const NO_TARGETS: readonly Target[] = [];

export interface SessionOptions {
  readonly record: boolean;
  readonly throws: boolean;
  readonly refuses: ((op: Op) => boolean) | undefined;
}

/** The one way from a Device to its simulator: every op is named, applied, recorded and judged here. */
export class Session {
  readonly simulator: Simulator;
  readonly log: FindingLog;
  readonly recording: Recording | undefined;
  readonly live = new LiveAllocations();
  readonly mirrors = new Set<Mirror>();
  closed = false;
  /** The latest op that reached the simulator, and its result. */
  step: Step = { op: { op: "sync" }, line: FIRST_LINE - 1 };
  result: OpResult | undefined;
  private readonly namer = new Namer();
  private driverIsFull = false;
  private isApplying = false;

  constructor(
    readonly backend: Backend,
    { record, throws, refuses }: SessionOptions,
  ) {
    const header = { capacity: backend.capacity, pageableAccess: backend.capabilities.pageableAccess || undefined };
    this.simulator = new Simulator({
      ...header,
      executor: backend.executor,
      keepValues: true,
      refuseAllocation: (op) => this.driverIsFull || (refuses?.(op) ?? false),
    });
    this.log = new FindingLog(throws);
    this.recording = record ? new Recording(header) : undefined;
  }

  newName(label: unknown): string {
    return this.namer.next(label);
  }

  requireOpen(): void {
    if (this.closed) throw new InputError("This device is closed, and all its memory was released.");
  }

  /** Applies an op on these targets, and says whether it ran. */
  apply(op: Op, targets: readonly Target[] = NO_TARGETS, payload?: Payload): boolean {
    const ran = this.attempt(op, targets, payload);
    this.log.throwAdded();
    return ran;
  }

  /** `apply`, for a caller that has more to do before it calls `log.throwAdded`. */
  attempt(op: Op, targets: readonly Target[] = NO_TARGETS, payload?: Payload): boolean {
    this.requireOpen();
    if (this.isApplying) throw new InputError("A kernel's twin must not use the Device, as the kernel could not.");
    let hasParked = false;
    for (let index = 0; index < targets.length; index++) {
      const target = targets[index];
      if (target.skipped || target.allocation.whole.skipped) return this.skip(op, target);
      if (op.op !== "free" && !this.isAttached(op, target)) return false;
      hasParked ||= target.parked !== undefined;
    }
    if (this.mirrors.size > 0) for (const mirror of this.mirrors) mirror.before(op, targets);
    const step = { op: this.recording ? { ...op, site: op.site ?? callerSite() } : op, line: this.step.line + 1 };
    let driverSays: string | undefined;
    if (hasParked) this.lendBindings(targets);
    this.isApplying = true;
    try {
      this.result = this.simulator.apply(step.op, step.line, payload);
    } catch (error) {
      if (error instanceof InputError) error.line = undefined;
      if ((op.op !== "alloc" && op.op !== "arena") || !this.backend.isOutOfMemory(error)) throw error;
      driverSays = messageOf(error);
      this.applyRefused(step);
    } finally {
      this.isApplying = false;
      if (hasParked) this.parkBindings(targets);
    }
    this.step = step;
    this.recording?.add(step.op);
    if (this.mirrors.size > 0) for (const mirror of this.mirrors) mirror.after(op);
    return this.simulator.findings.length === 0 || this.takeFindings(driverSays);
  }

  /** Reports a fault that only the Device can see. The op is not applied, and so is in no plan. */
  refuse(op: Op, fault: Fault): false {
    this.requireOpen();
    this.log.add(findingOf(fault, { op, line: this.step.line + 1 }));
    this.log.throwAdded();
    return false;
  }

  /** A caller's array is empty once its `ArrayBuffer` is transferred, and the new owner may let the bytes go. */
  isAttached(op: Op, { name, allocation }: Target): boolean {
    if (allocation.array?.length !== 0) return true;
    const message = `the ArrayBuffer under ${quote(name)} was transferred or detached`;
    const fix = "Free the buffer first. A WebAssembly memory detaches its ArrayBuffer when it grows.";
    return this.refuse(op, new Fault("use-after-free", message, fix, [allocation.created]));
  }

  /** Runs `ask` while the simulator knows the target's name. */
  inspect<Answer>(target: Target, ask: (simulator: Simulator, name: string) => Answer): Answer {
    const targets = [target];
    this.lendBindings(targets);
    try {
      return ask(this.simulator, target.name);
    } finally {
      this.parkBindings(targets);
    }
  }

  /** Takes a name that is no live allocation's out of the simulator's table, which would otherwise grow for ever. */
  park(target: Target): void {
    target.parked = this.simulator.unbind(target.name);
  }

  /** The place of the present call, for an op that is applied later. */
  site(): string | undefined {
    return this.recording && callerSite();
  }

  /** Follows the op that allocates. */
  admit(allocation: Allocation, ran: boolean): void {
    allocation.created = this.step;
    if (ran) this.live.add(allocation);
    else this.discard(allocation.whole);
  }

  /** Marks a name whose binding op was skipped. */
  discard(target: Target): void {
    target.skipped = true;
    this.simulator.unbind(target.name);
  }

  private lendBindings(targets: readonly Target[]): void {
    for (const { name, parked } of targets) if (parked) this.simulator.rebind(name, parked);
  }

  private parkBindings(targets: readonly Target[]): void {
    for (const { name, parked } of targets) if (parked) this.simulator.unbind(name);
  }

  /** The real GPU has less room than the twin thinks, since it has other users. That is the same finding. */
  private applyRefused({ op, line }: Step): void {
    this.driverIsFull = true;
    try {
      this.simulator.apply(op, line);
    } finally {
      this.driverIsFull = false;
    }
  }

  private takeFindings(driverSays: string | undefined): boolean {
    const findings = this.simulator.findings.splice(0);
    for (const finding of findings) this.log.add(driverSays ? { ...finding, message: driverSays } : finding);
    return findings.every(({ kind }) => kind === "race" || kind === "uninitialized-read");
  }

  /** When findings are collected, the first one said it all. When they are thrown, silence would pass for success. */
  private skip(op: Op, { name }: Target): false {
    if (!this.log.throws) return false;
    const message = `${quote(name)} was allocated in a capture that failed, so it never existed`;
    return this.refuse(op, new Fault("use-after-free", message, "Allocate it again."));
  }
}
