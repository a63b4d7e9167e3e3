// Describes the kernels of a linked module.
import { type Field, type Kernel, type Pointer, USE } from "../module.js";
import { Budget, GivenUp } from "./follow/budget.js";
import { type Flow, flowOf } from "./follow/flow.js";
import { pointersOf } from "./follow/pointers.js";
import { BEYOND } from "./follow/uses.js";
import { Walk } from "./follow/walk.js";
import type { Program } from "./link.js";
import { roundUp } from "./text/declarations.js";
import type { Definition, Routine } from "./text/unit.js";

type Findings = Pick<Kernel, "pointers" | "variables">;

/** Work is counted in steps. A module's budget is a fixed amount, plus some for each character of its text. */
const WORK_AT_START = 10_000_000;
const WORK_PER_CHARACTER = 10;
/** One kernel may not use up what the others need, nor fill the heap with the frames of its calls. */
const MOST_WORK_IN_CALLS = 8_000_000;
const WORK_PER_REGISTER = 100;
/** No driver takes more. */
const MOST_PARAMETER_BYTES = 32768;

export class Kernels {
  private readonly flows = new Map<Routine, Flow>();
  private workLeft: number;
  private readonly unknownSlots = new Map<number, Pointer[]>();
  private readonly unknownVariables: ReadonlyMap<string, number>;

  constructor(
    private readonly program: Program,
    characters: number,
  ) {
    this.workLeft = WORK_AT_START + characters * WORK_PER_CHARACTER;
    this.unknownVariables = new Map([...program.variables.values()].map(({ name }) => [name, USE.unknown]));
  }

  describe(kernel: Routine): Kernel {
    let bytes = 0;
    const parameters = kernel.parameters.map((parameter): Field => {
      const offset = roundUp(bytes, parameter.align);
      bytes = offset + parameter.bytes;
      return { offset, bytes: parameter.bytes };
    });
    const fromModule = Math.min(this.workLeft, MOST_WORK_IN_CALLS);
    const budget = new Budget(fromModule + kernel.code.registers * WORK_PER_REGISTER);
    let findings: Findings = { pointers: this.allSlots(bytes), variables: this.unknownVariables };
    let sharedBytes = 0;
    try {
      const reach = this.program.reach([kernel], budget);
      sharedBytes = reach.sharedBytes;
      findings = { ...findings, variables: this.named([...reach.definitions].map((one) => [one, USE.unknown])) };
      findings = this.follow(kernel, parameters, bytes, budget);
    } catch (error) {
      if (!(error instanceof GivenUp)) throw error;
    }
    this.workLeft -= Math.max(0, fromModule - Math.max(0, budget.left));
    this.flows.delete(kernel);
    const { name, mostThreads } = kernel;
    return { name, basis: "ptx", parameters, ...findings, sharedBytes, ...(mostThreads && { mostThreads }) };
  }

  private follow(kernel: Routine, parameters: readonly Field[], bytes: number, budget: Budget): Findings {
    const { program, flows } = this;
    const flowFor = (routine: Routine): Flow => {
      const flow = flows.get(routine) ?? flowOf(routine.code, budget);
      flows.set(routine, flow);
      return flow;
    };
    const walk = new Walk(program, kernel, parameters, flowFor, budget);
    walk.run();

    const used: [Definition, number][] = [];
    const useAll = (starts: Iterable<Definition>, use: number): void => {
      for (const one of program.reach(starts, budget).definitions) used.push([one, use]);
    };
    if (walk.callsUnknown) useAll(program.callable, USE.unknown);
    for (const [origin, use] of walk.uses.byOrigin) {
      if (origin.kind !== "variable") continue;
      used.push([origin.datum, use]);
      // A variable's initializer may point to other variables, and its stored bytes do not show that.
      const further = (use & USE.readsBeyond ? USE.reads : 0) | (use & USE.writesBeyond ? USE.writes : 0);
      if (use & (BEYOND | USE.unknown)) useAll(program.pointedToBy(origin.datum), further | (use & USE.unknown));
    }
    return { pointers: pointersOf(walk.uses, bytes, budget), variables: this.named(used) };
  }

  private named(used: readonly (readonly [Definition, number])[]): Map<string, number> {
    const variables = new Map<string, number>();
    for (const [definition, use] of used) {
      const name = this.program.variables.get(definition)?.name;
      if (name !== undefined) variables.set(name, (variables.get(name) ?? 0) | use);
    }
    return variables;
  }

  private allSlots(bytes: number): Pointer[] {
    const length = Math.min(bytes, MOST_PARAMETER_BYTES) >> 3;
    const slots =
      this.unknownSlots.get(length) ?? Array.from({ length }, (_, at) => ({ offset: at * 8, use: USE.unknown }));
    this.unknownSlots.set(length, slots);
    return slots;
  }
}
