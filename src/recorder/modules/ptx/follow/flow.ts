// Puts a function in SSA form: each register is set by one step, and steps come in the order in which values flow.
// Where several steps may have set a register, a "merge" step (a phi) stands for them.
import { ANY, type Block, type Code, type Fixed, NONE, type Step, step } from "../text/code.js";
import { type Budget, GivenUp } from "./budget.js";
import { replaceCopyLoop } from "./copy-loops.js";

export interface Flow {
  /** Only those that touch memory or call, and what these depend on. */
  readonly steps: readonly Step[];
  readonly fixed: readonly (readonly [number, Fixed])[];
  readonly registers: number;
  /** The offsets at which the objects of its stack frame begin, in order. */
  readonly objects: readonly number[];
}

interface Node {
  readonly before: Node[];
  steps: Step[];
  /** For each original register that is set more than once, the new register that holds it at the end of this block. */
  last?: Map<number, number>;
  visit: number;
}

/** This empties `code.blocks`, so it can be called only once for each function. */
export function flowOf(code: Code, budget: Budget): Flow {
  if (!code.isUnderstood || code.blocks.length === 0) throw new GivenUp();
  const nodes = new Map(
    inOrder(code).map((block): [Block, Node] => [block, { before: [], steps: [], last: undefined, visit: 0 }]),
  );
  code.blocks.length = 0;
  const timesSet = new Int32Array(code.registers);
  for (const [block, node] of nodes) {
    budget.spend(1 + block.steps.length);
    for (const next of block.next) nodes.get(next)?.before.push(node);
    for (const { to } of block.steps) if (to !== NONE) timesSet[to]++;
  }

  /** The step that sets each new register. Constants have none. */
  const setters: (Step | undefined)[] = [undefined];
  const fixed = new Map<number, Fixed>();
  const renamed = new Int32Array(code.registers).fill(NONE);
  const unresolved = new Map<Step, readonly [Node, number]>();
  const objects = new Set<number>();
  renamed[ANY] = ANY;
  for (const [register, what] of code.fixed) fixed.set((renamed[register] = setters.push(undefined) - 1), what);

  const read = (node: Node, register: number): number => {
    const known = renamed[register] !== NONE ? renamed[register] : node.last?.get(register);
    if (known !== undefined || timesSet[register] === 0) return known ?? ANY;
    const merge = step("merge", setters.length, []);
    setters.push(merge);
    node.steps.push(merge);
    (node.last ??= new Map()).set(register, merge.to);
    unresolved.set(merge, [node, register]);
    return merge.to;
  };

  let visits = 0;
  /**
   * Gives the step that sets a register. A merge's operands are found on first use, by searching the earlier blocks.
   */
  const setterOf = (register: number): Step | undefined => {
    const setter = setters[register];
    const found = setter?.op === "merge" && unresolved.get(setter);
    if (!found) return setter;
    unresolved.delete(setter);
    const [node, old] = found;
    const sources = new Set<number>();
    const waiting = [...node.before];
    visits++;
    if (renamed[old] !== NONE) sources.add(renamed[old]);
    for (let next; renamed[old] === NONE && (next = waiting.pop());) {
      budget.spend(1);
      if (next.visit === visits) continue;
      next.visit = visits;
      const source = next.last?.get(old);
      if (source !== undefined) sources.add(source);
      else for (const earlier of next.before) waiting.push(earlier);
    }
    setter.from = [...sources];
    return setter;
  };

  const loops: [Node, number, number][] = [];
  for (const [block, node] of nodes) {
    for (const one of block.steps) {
      const { op, to, from } = one;
      for (let at = 0; at < from.length; at++) from[at] = read(node, from[at]);
      if (op === "object") objects.add(one.offset);
      if (op !== "move") node.steps.push(one);
      if (to === NONE) continue;
      one.to = op === "move" ? from[0] : setters.push(one) - 1;
      if (timesSet[to] === 1) renamed[to] = one.to;
      else (node.last ??= new Map()).set(to, one.to);
    }
    if (block.limit && block.next.includes(block))
      loops.push([node, read(node, block.limit.register), block.limit.below]);
  }
  const numberIn = (register: number): number => {
    const what = fixed.get(register);
    return what?.kind === "number" ? what.value : NaN;
  };
  for (const [node, counter, count] of loops)
    node.steps = replaceCopyLoop(node.steps, counter, count, { setterOf, numberIn });

  const steps: Step[] = [];
  for (const node of nodes.values()) for (const one of node.steps) steps.push(one);
  return { ...keepNeeded(steps, fixed, setters.length, setterOf), objects: [...objects].sort((a, b) => a - b) };
}

/** Drops the steps that no access depends on, and numbers the other registers anew. */
function keepNeeded(
  all: readonly Step[],
  fixed: ReadonlyMap<number, Fixed>,
  count: number,
  setterOf: (register: number) => Step | undefined,
): Omit<Flow, "objects"> {
  const hasEffect = ({ op, to }: Step): boolean => to === NONE || op === "load" || op === "call";
  const numbers = new Int32Array(count).fill(NONE);
  const waiting = all.filter(hasEffect);
  let registers = 0;
  numbers[ANY] = registers++;
  for (const { to } of waiting) if (to !== NONE) numbers[to] = registers++;
  for (let next; (next = waiting.pop());) {
    for (const register of next.from) {
      if (numbers[register] !== NONE) continue;
      numbers[register] = registers++;
      const setter = setterOf(register);
      if (setter) waiting.push(setter);
    }
  }
  const steps = all.filter(({ to }) => to === NONE || numbers[to] !== NONE);
  for (const one of steps) {
    if (one.to !== NONE) one.to = numbers[one.to];
    for (let at = 0; at < one.from.length; at++) one.from[at] = numbers[one.from[at]];
  }
  const kept = [...fixed].filter(([register]) => numbers[register] !== NONE);
  return { steps, registers, fixed: kept.map(([register, what]) => [numbers[register], what]) };
}

/** The reachable blocks in reverse postorder: each comes before those that it leads to, except along loops. */
function inOrder({ blocks: [first] }: Code): Block[] {
  const finished: Block[] = [];
  const seen = new Set([first]);
  const path = [{ block: first, taken: 0 }];
  for (let top; (top = path.at(-1));) {
    const next = top.block.next[top.taken++];
    if (!next) {
      finished.push(top.block);
      path.pop();
    } else if (!seen.has(next)) {
      seen.add(next);
      path.push({ block: next, taken: 0 });
    }
  }
  return finished.reverse();
}
