import { formatLine } from "../../core/plan/format.js";
import { type Op, PLAN_VERSION, type PlanHeader } from "../../core/plan/op-table.js";
import { toHex } from "../../core/support/hex.js";
import { InputError } from "../../core/support/index.js";
import { KeptPlan } from "./kept-plan.js";
import { type PlanSink, requireSink, StreamedPlan, writeTo } from "./plan-sink.js";
import { SiteCache } from "./site-cache.js";

/** Past these, a write is saved as `unknown` bytes: the plan finds the same faults, but holds fewer values. */
const MAX_SAVED_BYTES_PER_WRITE = 2 ** 20;
const MAX_SAVED_BYTES = 64 * 2 ** 20;

/** The line of a plan's first op. */
export const FIRST_LINE = 2;

/** The ops of a program so far. Each becomes text when the next one comes, since until then it may change. */
export class Recording {
  readonly sites = new SiteCache();
  private readonly plan: KeptPlan | StreamedPlan;
  private readonly streamed: StreamedPlan | undefined;
  private latest: Op | undefined;
  private latestLine = FIRST_LINE - 1;
  private latestOpensScope = false;
  /** By line: the `write` ops that are already text, but whose open scopes have yet to supply their bytes. */
  private readonly openWrites = new Map<number, Op>();
  private savedBytes = 0;

  constructor(header: PlanHeader, destination: true | PlanSink) {
    this.streamed = destination === true ? undefined : new StreamedPlan(destination, this.openWrites);
    this.plan = this.streamed ?? new KeptPlan();
    this.plan.append(formatLine({ memtwin: PLAN_VERSION, ...header }));
  }

  requireIdle(): void {
    if (this.streamed?.isWriting) throw new InputError("A plan's sink must not use the Device.");
  }

  add(op: Op, ran: boolean): void {
    this.settleLatest();
    this.latest = op;
    this.latestLine++;
    this.latestOpensScope = ran && (op.op === "write" || op.op === "read") && op.scope !== undefined;
  }

  /** Stores the written bytes in the `write` op on this line, if they are few enough and the line can still change. */
  saveBytes(line: number, load: () => Uint8Array): void {
    const op = line === this.latestLine ? this.latest : this.openWrites.get(line);
    this.openWrites.delete(line);
    if (op?.op !== "write" || !this.hasRoomFor(op)) return;
    const { to, offset, bytes = 0, stream, site, scope } = op;
    this.savedBytes += bytes;
    const saved = { op: "write", to, offset, hex: toHex(load()), stream, site, scope } as const;
    if (op === this.latest) this.latest = saved;
    else this.plan.replace(line, formatLine(saved), formatLine(op));
  }

  /** Takes the `scope` off the latest op. */
  retractScope(): void {
    if (this.latestOpensScope) this.latest &&= Object.assign({}, this.latest, { scope: undefined });
    this.latestOpensScope = false;
  }

  /** Sends the sink every line that it lacks. Writes whose scopes are still open are saved without their bytes. */
  flush(): void {
    if (!this.streamed) return;
    this.settleLatest();
    this.streamed.flush();
  }

  /** Flushes before a finding is thrown. If the op at fault opens a scope, that scope never runs, so drop it first. */
  flushForThrow(): void {
    if (!this.streamed) return;
    this.retractScope();
    this.flush();
  }

  /** Throws if the sink has failed, which leaves the plan incomplete. */
  requireWhole(): void {
    this.streamed?.requireWhole();
  }

  /** Returns the plan's whole text or, given a sink, writes the text there and returns nothing. */
  toPlan(): string;
  toPlan(sink: PlanSink | undefined): string | undefined;
  toPlan(sink?: PlanSink): string | undefined {
    const { plan, latest } = this;
    if (!(plan instanceof KeptPlan)) {
      throw new InputError("This device gives its plan to a sink, and keeps no ops. Open it with { record: true }.");
    }
    const tail = latest ? formatLine(latest) : "";
    if (sink === undefined) return plan.text(tail);
    requireSink("toPlan takes", sink);
    for (const piece of plan.pieces(tail)) writeTo(sink, piece);
    return undefined;
  }

  private hasRoomFor({ bytes = 0 }: Op<"write">): boolean {
    return bytes <= MAX_SAVED_BYTES_PER_WRITE && this.savedBytes + bytes <= MAX_SAVED_BYTES;
  }

  private settleLatest(): void {
    const { latest: op } = this;
    if (!op) return;
    this.latest = undefined;
    const awaitsBytes = this.latestOpensScope && op.op === "write" && op.unknown && this.hasRoomFor(op);
    if (awaitsBytes) this.openWrites.set(this.latestLine, op);
    this.plan.append(formatLine(op), op.site, op.op);
  }
}
