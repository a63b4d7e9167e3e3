// Goes through a kernel and all that it calls, again and again, until no value changes.
import { type Field, USE } from "../../module.js";
import type { Program } from "../link.js";
import { ANY, type Fixed, NONE, type Step } from "../text/code.js";
import type { Routine } from "../text/unit.js";
import { calculate, type Calculation } from "./arithmetic.js";
import { type Budget, GivenUp } from "./budget.js";
import { callRuntime } from "./runtime-calls.js";
import type { Flow } from "./flow.js";
import { Memory } from "./memory.js";
import { Origins } from "./origins.js";
import { placeAt } from "./places.js";
import { add } from "./sums.js";
import { Uses } from "./uses.js";
import { exactly, isSame, join, pointingAt, ROLE, SOME_NUMBER, type Value, valueFrom } from "./values.js";

/** A function as it is called from one place, so that two callers' arguments do not mix. */
interface Frame {
  readonly routine: Routine;
  readonly flow: Flow;
  readonly values: (Value | undefined)[];
  /** By register, the last round in which it changed. */
  readonly changed: number[];
  /** By the step that calls them, and their function. */
  readonly callees: Map<Step, Map<Routine, Frame>>;
  /** The arguments of recursive calls to it, direct or indirect. */
  readonly recursive: Value[];
  result?: Value;
}

const DEEPEST_CALL = 256;
const WORD = { space: "generic", offset: 0, bytes: 8, use: 0 } as const;

export class Walk {
  readonly origins = new Origins();
  readonly uses: Uses;
  /** Whether it calls a function that is not known. */
  callsUnknown = false;
  private readonly memory: Memory;
  private readonly active = new Map<Routine, Frame>();
  private round = 0;
  private hasChanged = false;

  constructor(
    private readonly program: Program,
    private readonly kernel: Routine,
    private readonly parameters: readonly Field[],
    private readonly flowOf: (routine: Routine) => Flow,
    private readonly budget: Budget,
  ) {
    const declared = parameters.filter((_, index) => kernel.parameters[index].isPointer);
    this.uses = new Uses(new Set(declared.map(({ offset }) => offset)), budget);
    this.memory = new Memory(this.origins, this.uses, budget);
  }

  run(): void {
    const frame = this.frameFor(this.kernel);
    do {
      // Early rounds see only a part of each value, so only the last one's uses count.
      this.uses.clear();
      this.hasChanged = this.memory.hasChanged = this.callsUnknown = false;
      this.memory.isAgain = this.round++ > 0;
      this.runFrame(frame, []);
      if (this.callsUnknown) this.memory.escapeShared();
    } while (this.hasChanged || this.memory.hasChanged);
    this.uses.settle();
  }

  private frameFor(routine: Routine): Frame {
    const flow = this.flowOf(routine);
    this.budget.spend(20 + flow.registers * 2);
    const values = new Array<Value | undefined>(flow.registers).fill(undefined);
    values[ANY] = SOME_NUMBER;
    for (const [register, fixed] of flow.fixed) values[register] = this.valueOfFixed(fixed, routine);
    const changed = new Array<number>(flow.registers).fill(0);
    return { routine, flow, values, changed, callees: new Map(), recursive: [] };
  }

  private valueOfFixed(fixed: Fixed, { unit }: Routine): Value {
    if (fixed.kind === "number") return exactly(fixed.value);
    if (fixed.kind === "parameter") return this.memory.addressOfParameter(this.parameters[fixed.index]);
    if (fixed.kind === "private") return this.memory.allocate(fixed.bytes);
    if (fixed.kind === "shared") return this.memory.addressOfShared(fixed);
    const found = this.program.find(unit, fixed.name);
    if (!found) return SOME_NUMBER;
    if (found.kind === "routine") return valueFrom(this.origins.of(found), ROLE.number);
    if (found.space === ".shared") return this.memory.addressOfShared(found);
    return valueFrom(this.origins.of(found), ROLE.sure);
  }

  private runFrame(frame: Frame, passed: readonly Value[]): void {
    const { values, changed } = frame;
    if (this.active.set(frame.routine, frame).size > DEEPEST_CALL) throw new GivenUp();
    this.budget.spend(frame.flow.steps.length);
    for (const step of frame.flow.steps) {
      const value = this.evaluate(frame, step, passed);
      if (value === undefined || step.to === NONE) continue;
      const old = values[step.to];
      this.budget.spend(value.terms.length + value.places.length ** 2);
      if (old !== undefined && isSame(old, value)) continue;
      values[step.to] = value;
      changed[step.to] = this.round;
      this.hasChanged = true;
    }
    this.active.delete(frame.routine);
  }

  private evaluate(frame: Frame, step: Step, passed: readonly Value[]): Value | void {
    const { values, changed } = frame;
    const { memory, round } = this;
    const { from } = step;
    const first = values[from[0] ?? ANY] ?? SOME_NUMBER;
    const operands = (): Value[] => from.map((register) => values[register] ?? SOME_NUMBER);
    switch (step.op) {
      case "load":
        return memory.load(first, step);
      case "store":
        return memory.store(first, step, values[from[1]] ?? SOME_NUMBER);
      case "copy":
        return memory.copy(first, operands()[1], step.bytes, step.use);
      case "touch":
        return void this.uses.note(first, step);
      case "tensor":
        // The stand-in for the driver keeps the tensor's address in the first 8 bytes of its map.
        return memory.useAllIn(
          memory.load(first, { ...WORD, use: USE.reads }),
          first.places.length > 0 ? USE.unknown : step.use,
        );
      case "escape":
        return operands().forEach((value) => memory.escape(value));
      case "argument":
        return join(frame.recursive[step.offset], passed[step.offset] ?? SOME_NUMBER);
      case "call":
        return this.call(frame, step, first, operands().slice(1));
      case "return":
        for (const value of operands()) {
          if (frame.result !== (frame.result = join(frame.result, value, memory.isAgain))) this.hasChanged = true;
        }
        return;
      case "box": {
        const address = values[step.to] ?? memory.allocate(8);
        memory.store(address, WORD, first);
        return address;
      }
      case "merge":
        return this.merge(frame, step);
      case "object":
        return values[step.to] ?? this.object(frame.flow.objects, first, step.offset);
      default:
        if (values[step.to] !== undefined && !from.some((register) => changed[register] === round)) return;
        return calculate(this.origins, step as Calculation, operands(), frame.routine.unit.isDebug);
    }
  }

  private merge({ values }: Frame, { from, to }: Step): Value {
    const old = values[to];
    let merged = old;
    for (const register of from) {
      const value = values[register];
      if (value) merged = join(merged, value, old !== undefined);
      this.budget.spend(1 + (merged ? merged.terms.length + merged.places.length : 0));
    }
    return merged ?? SOME_NUMBER;
  }

  private object(starts: readonly number[], frameAddress: Value, offset: number): Value {
    const [whole] = frameAddress.places;
    if (frameAddress.places.length !== 1 || whole.offset !== 0 || whole.stride !== 0) throw new GivenUp();
    this.budget.spend(starts.length >> 4);
    return pointingAt(placeAt(whole.area, offset, starts.find((start) => start > offset) ?? whole.end));
  }

  private call(frame: Frame, step: Step, target: Value, passed: readonly Value[]): Value {
    const routines = target.terms.flatMap(({ origin }) => (origin.kind === "routine" ? origin.routine : []));
    let result: Value | undefined;
    if (target.isLoose || routines.length === 0 || routines.length < target.terms.length) {
      result = callRuntime(step.callee, passed, this.memory, this.origins);
      if (result) return result;
      this.callsUnknown = true;
      for (const value of passed) this.memory.escape(value);
      // It may well return one of the addresses on the stack that it was given.
      result = valueFrom(this.origins.foreign);
      for (const value of passed) if (value.places.length > 0) result = join(result, add(value, SOME_NUMBER));
    }
    for (const routine of routines) result = join(result, this.enter(frame, step, routine, passed));
    return result ?? SOME_NUMBER;
  }

  private enter(caller: Frame, step: Step, routine: Routine, passed: readonly Value[]): Value {
    if (routine.isKernel) throw new GivenUp();
    // In unoptimised code, each libcu++ atomic first calls a non-atomic version, which acts only on a stack address.
    // With any other address, that call touches nothing.
    if (routine.name.includes("_weak_if_local") && passed[0]?.places.length === 0) return SOME_NUMBER;
    const outer = this.active.get(routine);
    if (outer) {
      passed.forEach((value, at) => {
        const old = outer.recursive[at];
        if (old !== (outer.recursive[at] = join(old, value, true))) this.hasChanged = true;
      });
      return outer.result ?? SOME_NUMBER;
    }
    const frames = caller.callees.get(step) ?? new Map<Routine, Frame>();
    const frame = frames.get(routine) ?? this.frameFor(routine);
    caller.callees.set(step, frames.set(routine, frame));
    this.runFrame(frame, passed);
    return frame.result ?? SOME_NUMBER;
  }
}
