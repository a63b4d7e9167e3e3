// Joins units into one module, as the linker does.
import type { Variable } from "../module.js";
import type { Budget } from "./follow/budget.js";
import { roundUp } from "./text/declarations.js";
import type { Datum, Definition, Routine, Unit } from "./text/unit.js";

/** Everything that a function can get to, by calls and by the addresses that it or its variables hold. */
export interface Reach {
  readonly definitions: ReadonlySet<Definition>;
  readonly sharedBytes: number;
}

const STRENGTH = { "": 0, ".extern": 0, ".weak": 1, ".common": 1, ".visible": 2 };

const isVariable = (definition: Definition): definition is Datum =>
  definition.kind === "datum" && (definition.space === ".global" || definition.space === ".const");

export class Program {
  readonly kernels: Routine[] = [];
  readonly variables = new Map<Definition, Variable>();
  /** The functions whose address is taken, which a call through a pointer or a launch from the device may run. */
  readonly callable = new Set<Definition>();
  private readonly exported = new Map<string, Definition>();
  private readonly neighbours = new Map<Definition, Definition[]>();

  constructor(units: readonly Unit[]) {
    const all = units.flatMap((unit) => [...unit.definitions.values()]);
    for (const one of all) {
      if (STRENGTH[one.linkage] > STRENGTH[this.exported.get(one.name)?.linkage ?? ""])
        this.exported.set(one.name, one);
    }
    const names = new Set(this.exported.keys());
    for (const one of all) {
      if (this.find(one.unit, one.name) !== one) continue;
      const mentioned = this.findAll(one, one.kind === "routine" ? one.code.mentioned : (one.initial?.names ?? []));
      for (const other of mentioned) if (other.kind === "routine") this.callable.add(other);
      this.neighbours.set(
        one,
        one.kind === "routine" ? [...mentioned, ...this.findAll(one, one.code.called)] : mentioned,
      );
      if (one.kind === "routine" && one.isKernel) this.kernels.push(one);
      if (!isVariable(one) || one.linkage === ".extern") continue;
      // Two units may each have a private variable of the same name.
      const name = one.linkage === "" && names.has(one.name) ? `${one.name}#${this.variables.size}` : one.name;
      names.add(name);
      const initial = one.initial?.bytes.subarray(0, one.bytes) ?? new Uint8Array();
      this.variables.set(one, {
        name,
        bytes: one.bytes,
        align: one.align,
        isManaged: one.isManaged,
        isConstant: one.space === ".const",
        initial,
      });
    }
  }

  find(unit: Unit, alias: string): Definition | undefined {
    const name = unit.aliases.get(alias) ?? alias;
    const own = unit.definitions.get(name);
    return own?.linkage === "" ? own : (this.exported.get(name) ?? own);
  }

  /** The variables whose addresses are in this variable's initializer. */
  pointedToBy(variable: Datum): Definition[] {
    return this.neighbours.get(variable)?.filter(isVariable) ?? [];
  }

  reach(starts: Iterable<Definition>, budget: Budget): Reach {
    const definitions = new Set(starts);
    let sharedBytes = 0;
    const place = ({ bytes, align }: { bytes: number; align: number }): void => {
      if (bytes > 0) sharedBytes = roundUp(sharedBytes, align) + bytes;
    };
    for (const one of definitions) {
      const next = this.neighbours.get(one) ?? [];
      budget.spend(1 + next.length + (one.kind === "routine" ? one.code.fixed.size : 0));
      for (const other of next) definitions.add(other);
      if (one.kind === "datum" && one.space === ".shared") place(one);
      if (one.kind === "routine")
        for (const fixed of one.code.fixed.values()) if (fixed.kind === "shared") place(fixed);
    }
    return { definitions, sharedBytes };
  }

  private findAll(user: Definition, names: Iterable<string>): Definition[] {
    return [...names].flatMap((name) => this.find(user.unit, name) ?? []);
  }
}
