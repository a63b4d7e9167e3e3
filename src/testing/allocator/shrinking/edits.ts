import type { Capacities } from "../options.js";
import { opsBeforeRefill, type Outcome } from "../runner.js";
import type { Script, Step } from "../steps.js";
import type { AllocatorOp } from "../types.js";

interface Limits {
  readonly align: number;
  readonly capacities: Capacities;
}

/**
 * Proposes simpler scripts than a failed one, the boldest first: other steps, another capacity, or both. They are built
 * lazily, since most are never run.
 */
export type Simplification = (failed: Outcome, limits: Limits) => (() => Partial<Script>)[];

export interface Request {
  readonly id: string;
  readonly bytes: number;
}

export function requestsIn(op: AllocatorOp): Request[] {
  if (op.op === "reserve") return op.ids.map((id, at) => ({ id, bytes: op.bytes[at] }));
  return op.op === "allocate" ? [{ id: op.id, bytes: op.bytes }] : [];
}

export function requestsOf(outcome: Outcome): Request[] {
  return opsBeforeRefill(outcome).flatMap(requestsIn);
}

/** The steps with each request changed, or dropped where `change` gives nothing. */
export function edited(failed: Outcome, change: (request: Request) => number | undefined): Step[] {
  return opsBeforeRefill(failed).flatMap((op): Step[] => {
    if (op.op !== "allocate" && op.op !== "reserve") return [op];
    const after = requestsIn(op)
      .map((each) => ({ id: each.id, bytes: change(each)! }))
      .filter(({ bytes }) => bytes !== undefined);
    if (after.length === 0) return [];
    if (op.op === "allocate") return [{ ...op, ...after[0] }];
    return [{ ...op, ids: after.map(({ id }) => id), bytes: after.map(({ bytes }) => bytes) }];
  });
}

/** Round numbers below `bytes`, smallest first, and then ever smaller steps down from it. */
export function below(bytes: number, align: number): number[] {
  const power = 2 ** Math.floor(Math.log2(bytes));
  const candidates = [0, align, 2 * align, power / 2 ** 16, power / 2 ** 4, power / 2, power, power + align];
  for (let step = power / 2; step >= 1; step /= 2) candidates.push(Math.ceil(bytes / step) * step - step);
  return [...new Set(candidates)].filter((each) => Number.isInteger(each) && each < bytes);
}
