import type { Op } from "../../core/plan/op-table.js";
import { validateOp } from "../../core/plan/validate.js";
import { InputError } from "../../core/support/index.js";

/** Whether its fields are right, whatever its names mean. */
export function isWellFormed(op: Op): boolean {
  return !(orRefusal(() => validateOp(op)) instanceof InputError);
}

/** Returns the result of `run`, or the `InputError` that it threw. */
export function orRefusal<Value>(run: () => Value): Value | InputError {
  try {
    return run();
  } catch (error) {
    if (error instanceof InputError) return error;
    throw error;
  }
}
