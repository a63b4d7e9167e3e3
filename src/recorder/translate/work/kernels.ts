// A kernel's launch as an op: what was measured, what its library was told, and guesses for the rest.
import type { Entry } from "../../log/reader.js";
import type { Sites } from "../../places/sites.js";
import type { KernelNames } from "../kernel-names.js";
import type { Owner } from "../memory/address-map.js";
import type { Memory } from "../memory/memory.js";
import { Touches } from "../memory/touches.js";
import type { Plan } from "../plan.js";
import { type Access, accessesOfLibraryCall } from "./accesses.js";
import type { Assumptions } from "./assumptions.js";
import { addressesOf, type Guesses } from "./guesses.js";
import { Habits } from "./habits.js";
import { interpret } from "./interpret.js";
import { callOf, type Work } from "./work.js";

export interface Launch {
  readonly entry: Entry;
  /** The launch's footprint. For a graph's node, it is that of the whole graph. */
  readonly footprint: Entry | undefined;
  /** This kernel's part of the footprint. Undefined if it was not measured. */
  readonly measured: readonly Access[] | undefined;
  /** The operands of the library call that launched it. */
  readonly declared: readonly Access[];
  /** For a node of a graph. */
  readonly held?: readonly Owner[];
}

export class Kernels {
  /** By thread, the operands of the library call that it is in. */
  private readonly operands = new Map<number, readonly Access[]>();
  private readonly habits = new Habits();

  constructor(
    private readonly plan: Plan,
    private readonly sites: Sites,
    private readonly memory: Memory,
    private readonly guesses: Guesses,
    private readonly names: KernelNames,
    /** Only where kernels do not run. */
    private readonly assumptions: Assumptions | undefined,
  ) {}

  noteOperands(entry: Entry): void {
    this.operands.set(entry.fields.thread, accessesOfLibraryCall(entry));
  }

  /** Gives a library call's operands to its first kernel only. The others follow on the same stream. */
  takeOperands({ fields: { thread } }: Entry): readonly Access[] {
    const operands = this.operands.get(thread) ?? [];
    this.operands.delete(thread);
    return operands;
  }

  workOf({ entry, footprint, measured, declared, held }: Launch): Work {
    const { readable: name, mangled: mangledName } = this.names.of(entry.fields.name);
    if (this.assumptions && measured)
      return this.assumptions.workOf(name, measured, { addresses: addressesOf(entry), held });
    const isDirect = this.sites.isDirect(entry.fields.place);
    const isPartial = footprint?.fields.isComplete === 0;
    const isWhole = measured !== undefined && !isPartial;
    const { micros = 0, mayPoll } = footprint?.fields ?? {};
    const circumstances = { isDirect, site: this.sites.of(entry.fields.place), micros, mayPoll: mayPoll === 1 };

    const touches = new Touches(this.memory, { addresses: addressesOf(entry), held });
    const certain = entry.fields.isResting ? [...declared, ...this.habits.recall(entry, touches)] : declared;
    for (const { kind, start, end } of interpret(this.memory, measured ?? [], certain, circumstances))
      touches.add(kind, start, end);
    if (isWhole && !held && this.names.hasRested) this.habits.learn(entry, touches);
    this.guesses.addTo(touches, { entry, mangledName, measured: measured ?? [], declared, isWhole });
    if (isDirect) this.guesses.addConstantsTo(touches, measured ?? []);
    if (!isWhole && !entry.fields.isResting) this.warn(name, isPartial);
    return callOf(name, touches);
  }

  private warn(name: string, isPartial: boolean): void {
    const why = isPartial ? "touched more than the recorder has room to measure" : "was not measured to its end";
    this.plan.sayOnce({
      kind: "unmeasured-kernel",
      name,
      message: `the kernel ${name} ${why}, so its bytes are a guess from its parameters`,
      fix: "Its races are only warnings, and those through pointers in memory may be missed.",
    });
  }
}
