// Collects a function's steps, and gives each name and constant a register.
import { ANY, type Block, type Code, type Fixed, NONE, type Op, type Step, step } from "./code.js";
import type { Declaration } from "./declarations.js";
import type { Operand } from "./operands.js";
import { type Binding, Scope } from "./scopes.js";

const SPECIAL_REGISTER = /^%(n?(tid|ctaid|warpid|smid|clusterid)|lane|cluster_|clock|gridid|globaltimer|envreg)/;

const HOLDS_ADDRESS = /^([bus]|f64)/;
const UNFOLLOWED: Binding = { register: ANY, kind: "register", bytes: 0 };

export class Builder {
  block: Block = { steps: [], next: [] };
  scope = new Scope();
  /** Whether the instruction at hand has a predicate. */
  isGuarded = false;
  readonly code: Code = {
    blocks: [this.block],
    fixed: new Map(),
    called: new Set(),
    mentioned: new Set(),
    registers: ANY + 1,
    isUnderstood: true,
  };
  private readonly constants = new Map<number | string, number>();

  register(): number {
    return this.code.registers++;
  }

  fix(fixed: Fixed): number {
    this.code.fixed.set(this.code.registers, fixed);
    return this.register();
  }

  /** The register for a number, or for a name from outside the function. */
  constant(key: number | string): number {
    if (Number.isNaN(key)) return ANY;
    let register = this.constants.get(key);
    if (register === undefined) {
      register = this.fix(typeof key === "number" ? { kind: "number", value: key } : { kind: "symbol", name: key });
      this.constants.set(key, register);
    }
    return register;
  }

  declare({ name, space, type, bytes, align, hasParts, count }: Declaration): void {
    const make = (): Binding => {
      if (space === ".reg" && !HOLDS_ADDRESS.test(type)) return UNFOLLOWED;
      if (space === ".reg") return { register: this.register(), kind: hasParts ? "vector" : "register", bytes };
      if (space === ".param" && !hasParts) return { register: this.register(), kind: "scalar", bytes };
      const fixed: Fixed = space === ".shared" ? { kind: "shared", bytes, align } : { kind: "private", bytes };
      return { register: this.fix(fixed), kind: "memory", bytes };
    };
    if (count === undefined) this.scope.names.set(name, make());
    else this.scope.declareRange(name, count, make);
  }

  find(name: string): Binding | undefined {
    if (name === "") return undefined;
    const binding = this.scope.find(name);
    if (binding || !name.includes(".")) return binding;
    return this.scope.find(name.slice(0, name.indexOf(".")));
  }

  /** The register for a name. That of a variable or parameter holds its address. */
  named(name: string): number {
    const binding = this.find(name);
    if (binding) return binding.kind === "scalar" ? this.compute("box", [binding.register]) : binding.register;
    if (name === "" || name === "_" || SPECIAL_REGISTER.test(name)) return ANY;
    this.code.mentioned.add(name);
    return this.constant(name);
  }

  read(operand: Operand | undefined): number {
    if (!operand) return ANY;
    const { name, offset, items } = operand;
    if (name === "") return items.length > 0 ? this.compute("merge", this.readAll(items)) : this.constant(offset);
    return offset === 0 ? this.named(name) : this.compute("add", [this.named(name), this.constant(offset)]);
  }

  readAll(operands: readonly Operand[]): number[] {
    return operands.map((operand) => this.read(operand));
  }

  emit(op: Op, from: number[], bytes?: number, offset?: number): Step {
    const made = step(op, NONE, from, bytes, offset);
    this.block.steps.push(made);
    return made;
  }

  /** Emits a step whose result goes to a new register. */
  compute(op: Op, from: number[], bytes?: number, offset?: number): number {
    return (this.emit(op, from, bytes, offset).to = this.register());
  }

  /** Emits a step whose result goes to the operand, or to each one in its list. */
  write(target: Operand | undefined, op: Op, from: number[], bytes?: number, offset?: number): void {
    if (!target) return;
    if (target.items.length > 0) {
      const result = this.compute(op, from, bytes, offset);
      for (const item of target.items) this.write(item, "move", [result]);
      return;
    }
    const binding = this.find(target.name);
    if (!binding || binding === UNFOLLOWED || binding.kind === "memory") return;
    const { register } = binding;
    if (this.isGuarded || binding.kind === "vector") {
      this.emit("merge", [register, this.compute(op, from, bytes, offset)]).to = register;
    } else this.emit(op, from, bytes, offset).to = register;
  }

  startBlock(isReachedFromLast: boolean): Block {
    const block: Block = { steps: [], next: [] };
    if (isReachedFromLast) this.block.next.push(block);
    this.code.blocks.push(block);
    return (this.block = block);
  }
}
