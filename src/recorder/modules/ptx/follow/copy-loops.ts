// Compilers copy a large struct with a loop. Followed step by step, that would mix all of its fields.
import { NONE, type Step, step } from "../text/code.js";

interface Registers {
  setterOf(register: number): Step | undefined;
  /** NaN unless it is a constant. */
  numberIn(register: number): number;
}

/**
 * Takes the steps of a one-block loop that runs while the register `counted` is below `count`. If its only stores are
 * `target[i] = source[i]`, for each i from 0, gives the steps with one copy in place of those stores.
 */
export function replaceCopyLoop(
  steps: Step[],
  counted: number,
  count: number,
  { setterOf, numberIn }: Registers,
): Step[] {
  const stores = steps.filter(({ op }) => op === "store").sort((a, b) => a.offset - b.offset);
  const increment = setterOf(counted);
  if (stores.length === 0 || increment?.op !== "add" || !(count > 0)) return steps;
  const counter = setterOf(increment.from[0]);
  const isFromZero = counter?.from.every((source) => source === counted || numberIn(source) === 0);
  const [to, from] = [setterOf(stores[0].from[0]), setterOf(setterOf(stores[0].from[1])?.from[0] ?? NONE)];
  if (counter?.op !== "merge" || !isFromZero || to?.op !== "add" || from?.op !== "add") return steps;

  let bytesEachTime = 0;
  for (const store of stores) {
    const load = setterOf(store.from[1]);
    const isCopy = load?.op === "load" && load.offset === store.offset && load.bytes === store.bytes;
    if (!isCopy || load.from[0] !== from.to || store.from[0] !== to.to || store.offset !== bytesEachTime) return steps;
    bytesEachTime += store.bytes;
  }

  /** For an address `start + index`, gives `start` if each iteration advances the index by the bytes that it copies. */
  const startOf = ({ from: [start, index] }: Step): number | undefined => {
    let factor = 1;
    let setter = setterOf(index);
    for (let depth = 0; depth < 3 && setter && setter !== counter; depth++, setter = setterOf(setter.from[0])) {
      const by = numberIn(setter.from[1]);
      factor *= setter.op === "shiftLeft" ? 2 ** by : setter.op === "multiply" ? by : setter.op === "slice" ? 1 : NaN;
    }
    const isSteady = !steps.some((one) => one.to === start && one.op !== "object");
    return setter === counter && isSteady && factor * numberIn(increment.from[1]) === bytesEachTime ? start : undefined;
  };
  const [target, source] = [startOf(to), startOf(from)];
  if (target === undefined || source === undefined) return steps;
  const times = Math.ceil(count / numberIn(increment.from[1]));
  const copy = { ...step("copy", NONE, [target, source], times * bytesEachTime), use: stores[0].use };
  return [...steps.filter(({ op }) => op !== "store"), copy];
}
