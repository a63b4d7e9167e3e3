// The plan as it is made. Each op goes to the simulator at once, so that the translator knows whether it ran.
import type { Op } from "../../core/plan/op-table.js";
import type { FindingKind, Simulator, WarningKind } from "../../core/simulator/index.js";
import { Problems } from "./problems.js";

/** What the recorder knows and the simulator cannot work out. */
export interface Verdict {
  readonly kind: FindingKind | WarningKind;
  /** The call that it is about. */
  readonly name?: string;
  readonly message: string;
  readonly fix: string;
  readonly about?: readonly string[];
  readonly site?: string;
}

/** A call's name without its version. */
export const plainName = (call: string): string => (call.endsWith("_v", call.length - 1) ? call.slice(0, -3) : call);

export class Plan {
  /** The site of the entry that is being translated. An op gets it unless it has its own. */
  site: string | undefined;
  readonly problems = new Problems();
  private line = 1;
  private readonly counts = new Map<string, number>();
  private readonly saidOnce = new Set<string>();

  constructor(
    private readonly simulator: Simulator,
    private readonly onOp: ((op: Op) => void) | undefined,
  ) {}

  /** Such as "tensor 12". No name is given twice. */
  newName(noun: string): string {
    const number = (this.counts.get(noun) ?? 0) + 1;
    this.counts.set(noun, number);
    return `${noun} ${number}`;
  }

  /** Gives whether the simulator ran the op. The op is changed and kept, so the caller must not reuse the object. */
  add(op: Op): boolean {
    (op as { site?: string }).site ??= this.site;
    this.onOp?.(op);
    const command = this.simulator.apply(op, ++this.line);
    this.problems.drain(this.simulator.state);
    return command !== undefined;
  }

  say({ kind, name, message, fix, about, site }: Verdict): void {
    this.add({ op: "call", name, verdict: kind, because: message, instead: fix, about, site });
  }

  /** Later verdicts with the same words are dropped. */
  sayOnce(verdict: Verdict): void {
    if (this.saidOnce.has(verdict.message)) return;
    this.saidOnce.add(verdict.message);
    this.say(verdict);
  }

  /** No later op will name this freed buffer. */
  forget(name: string): void {
    this.simulator.forget(name);
  }
}
