import { totalOf } from "./heap-model.js";
import type { Capacities } from "./options.js";
import { opsBeforeRefill, type Outcome, type Runner } from "./runner.js";
import { SIMPLIFICATIONS } from "./simplifications.js";
import type { Task } from "./task.js";
import { Violation } from "./types.js";

/** Work is counted, not timed, so that a seed always shrinks to the same case. */
const BUDGET_OPS = 400_000;
/** The same for requests that are only counted, which cost far less. */
const BUDGET_COUNTED_REQUESTS = 2_000_000;

/** Compared from the left. Every accepted step lowers it, so shrinking ends. */
function weightOf({ ops, capacity }: Outcome): number[] {
  const sizes = ops.flatMap((op) => (op.op === "free" ? [] : op.bytes));
  const frees = ops.filter((op) => op.op === "free").length;
  return [sizes.length + frees, ops.filter((op) => op.op === "reserve").length, capacity, totalOf(sizes)];
}

function isSimpler(next: Outcome, best: Outcome): boolean {
  // A heap too small to be made, or to grant anything, fails for a reason of its own.
  const tooSmall = next.capacity < best.capacity && next.blocks.length === 0 && next.steps.length === 1;
  if (!next.violation || (next.ops.length === 0 && best.ops.length > 0)) return false;
  if (tooSmall && next.violation.check !== best.violation!.check) return false;
  if (next.violation.check === "recovery" && next.ops.length === 1 && best.ops.length > 1) return false;
  const bestWeight = weightOf(best);
  const difference = weightOf(next).map((part, at) => part - bestWeight[at]);
  return (difference.find((part) => part !== 0) ?? 0) < 0;
}

/**
 * fast-check's own shrinking sees only the generated steps, and there dropping one changes which block each later free
 * hits. This works on the ops as they ran, and can join blocks and scale the heap.
 */
export function* shrink(runner: Runner, failed: Outcome, capacities: Capacities): Task<Outcome> {
  const limits = { align: runner.contract.align, capacities };
  let best = failed;
  let spentOps = 0;
  const lastRequest = runner.countedRequests + BUDGET_COUNTED_REQUESTS;
  for (let before: Outcome | undefined; before !== best;) {
    before = best;
    for (const simplification of SIMPLIFICATIONS) {
      let scripts = simplification(best, limits);
      // After a success the same place in the new list comes next, not its start.
      for (let at = 0; at < scripts.length && spentOps < BUDGET_OPS && runner.countedRequests < lastRequest;) {
        const next = yield* runner.run({ ...best, ...scripts[at]() });
        spentOps += next.ops.length + 1;
        if (isSimpler(next, best)) scripts = simplification((best = next), limits);
        else at++;
      }
    }
  }
  return yield* blameBatch(runner, best);
}

/** With no statistics, what a refused batch kept shows only in a later op. */
export function* blameBatch(runner: Runner, failed: Outcome): Task<Outcome> {
  const { check, message, detail } = failed.violation!;
  const at = failed.ops.slice(0, -1).findIndex((op) => op.op === "reserve" && op.offsets === null);
  if (at < 0 || !["recovery", "policy", "overlap"].includes(check)) return failed;
  const without = yield* runner.run({ ...failed, steps: opsBeforeRefill(failed).toSpliced(at, 1) });
  if (without.violation) return failed;
  const blame = `The refused batch changed the heap: without it, all is well. ${message}`;
  return { ...failed, violation: new Violation("atomic-batch", blame, detail) };
}
