// Host functions, and the host's own loads and stores.
import { quote } from "../../../core/support/index.js";
import type { Entry } from "../../log/reader.js";
import type { Sites } from "../../places/sites.js";
import { accessesOfCallback } from "./accesses.js";
import type { Memory } from "../memory/memory.js";
import type { Plan } from "../plan.js";
import type { Events, StreamEvent } from "../order/events.js";
import { Touches } from "../memory/touches.js";
import type { Work } from "./work.js";

/** As native/recorder/calls/callbacks.cc numbers a callback's runs. */
const RUNS_OF_CALLBACK = 2 ** 20;

export class HostAccesses {
  private readonly queuedRuns = new Map<number, number>();
  /** For each run that has not begun, the event that follows it. */
  private readonly pending = new Map<number, StreamEvent>();

  constructor(
    private readonly plan: Plan,
    private readonly memory: Memory,
    private readonly events: Events,
    private readonly sites: Sites,
  ) {}

  /** The number of the callback's next run. Only a graph's callback has more than one. */
  nextRun(id: number, isInGraph: boolean): number {
    const earlier = this.queuedRuns.get(id) ?? 0;
    if (isInGraph) this.queuedRuns.set(id, earlier + 1);
    return id * RUNS_OF_CALLBACK + (earlier % RUNS_OF_CALLBACK);
  }

  /** A host function's work. Its site is the line of its first access, if it made one. */
  workOf(touched: Entry | undefined): Work {
    const touches = new Touches(this.memory, { addresses: [] });
    for (const { kind, start, end } of touched ? accessesOfCallback(touched) : []) {
      for (let at = start, owner; at < end && (owner = this.memory.allocations.liveIn(at, end)); at = owner.end) {
        if (owner.isHostVisible) touches.name(kind, owner, Math.max(at, owner.start), Math.min(end, owner.end));
      }
    }
    const site = touched && this.sites.of(touched.fields.place);
    return { name: "host function", touches, ops: [{ op: "callback", ...touches.lists, site }] };
  }

  noteQueued(run: number, follower: StreamEvent): void {
    this.pending.set(run, follower);
  }

  /**
   * A callback may signal other threads by flags and locks, which the recorder cannot see. So once it has begun, the
   * host counts as having waited for it.
   */
  noteBegun(run: number): void {
    const event = this.pending.get(run);
    if (!event) return;
    this.events.sync(event);
    this.events.end(event);
    this.pending.delete(run);
  }

  /** The process crashed on an access to this address. It is a finding only if the address is CUDA's memory. */
  crash(address: number): void {
    const { allocations } = this.memory;
    const owner = allocations.liveIn(address) ?? allocations.freedIn(address) ?? this.memory.knownVariablesAt(address);
    if (!owner || owner.kind === "registered" || (owner.isHostVisible && !owner.isFreed)) return;
    const what = `the host crashed on byte ${address - owner.start} of ${quote(owner.name)}, which`;
    const [kind, why, fix] = owner.isHostVisible
      ? (["use-after-free", "was freed", "Free it only after its last use."] as const)
      : (["not-host-accessible", "is device memory", "Copy it to the host first, or use managed memory."] as const);
    this.plan.say({ kind, name: "host access", message: `${what} ${why}`, fix, about: [owner.name] });
  }

  access({ fields: { address, bytes, isWrite } }: Entry): void {
    const owner = this.memory.allocations.liveIn(address);
    if (!owner?.isHostVisible) return;
    const range = { offset: address - owner.start, bytes: Math.min(bytes, owner.end - address) };
    this.plan.add(
      isWrite ? { op: "write", to: owner.name, ...range, unknown: true } : { op: "read", from: owner.name, ...range },
    );
  }
}
