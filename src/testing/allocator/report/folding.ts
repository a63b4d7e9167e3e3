// A case of thousands of ops is readable, and can be pasted, only as loops.
import { indexOfBlock } from "../steps.js";
import type { AllocatorOp } from "../types.js";

/** A case with more ops than this is too long to read, unless it folds into a few loops. */
export const MOST_SPELT_OPS = 200;
const LONGEST_BODY = 8;
const FEWEST_TURNS = 4;

/** A stretch of ops that repeats `body`. Each turn, the block numbers in each op go up by that op's stride. */
export interface Loop {
  readonly body: readonly AllocatorOp[];
  readonly strides: readonly number[];
  readonly turns: number;
}

const UNWRITTEN = new Set(["offset", "offsets", "driverCalls"]);

/** The fields of an op that a written case includes: all but the allocator's answer. */
export function fieldsOf(op: AllocatorOp): [string, unknown][] {
  return Object.entries(op).filter(([key]) => !UNWRITTEN.has(key));
}

const shapeOf = (op: AllocatorOp): string => String(fieldsOf(op).filter(([key]) => key !== "id" && key !== "ids"));
const firstBlockOf = (op: AllocatorOp): number =>
  "ids" in op ? indexOfBlock(op.ids[0]) : "id" in op ? indexOfBlock(op.id) : 0;

/** Folds ops into loops, some with a single turn. Returns undefined if the result is still too long to read. */
export function foldOps(ops: readonly AllocatorOp[], mostSpelt = MOST_SPELT_OPS): Loop[] | undefined {
  if (ops.length <= mostSpelt) return [{ body: ops, strides: [], turns: 1 }];
  const strideAt = (at: number, length: number): number => firstBlockOf(ops[at + length]) - firstBlockOf(ops[at]);
  const loopAt = (start: number, length: number): Loop => {
    let end = start + length;
    const repeats = (): boolean =>
      shapeOf(ops[end]) === shapeOf(ops[end - length]) &&
      strideAt(end - length, length) === strideAt(start + ((end - start) % length), length);
    while (end < ops.length && repeats()) end++;
    const turns = Math.floor((end - start) / length);
    if (turns < FEWEST_TURNS) return { body: [ops[start]], strides: [], turns: 1 };
    const body = ops.slice(start, start + length);
    return { body, strides: body.map((_op, at) => strideAt(start + at, length)), turns };
  };

  const loops: Loop[] = [];
  for (let start = 0, lines = 0; start < ops.length;) {
    let best = loopAt(start, 1);
    for (let length = 2; length <= LONGEST_BODY && best.turns === 1; length++) best = loopAt(start, length);
    loops.push(best);
    start += best.turns * best.body.length;
    if ((lines += best.body.length) > MOST_SPELT_OPS / 4) return undefined;
  }
  return loops;
}
