import { totalOf } from "../heap/extent.js";
import type { Capacities } from "../options.js";
import { foldOps, MOST_SPELT_OPS } from "../report/folding.js";
import { opsBeforeRefill, type Outcome, type Runner } from "../runner.js";
import type { Task } from "../task.js";
import { type AllocatorOp, type AllocatorOptions, Violation } from "../types.js";
import { SIMPLIFICATIONS } from "./simplifications.js";

/** Work is counted, not timed, so that a seed always shrinks to the same case. */
const BUDGET_OPS = 600_000;
/** The budget also includes this many runs of the original case, which matters when that case is long. */
const LONG_CASE_RUNS = 3;
/** A simplification gives way to the next once its consecutive failed tries have cost this many ops. */
const MOST_MISSED_OPS = { short: Infinity, loops: 120_000, unreadable: 400_000 };

/** How much an op's stream, alignment and count add to its complexity. */
function detailOf(op: AllocatorOp): number {
  const { stream, align = 1, count = 0 } = op as { stream?: number; align?: number; count?: number };
  return (stream === undefined ? 0 : stream + 1) + Math.log2(align) + count;
}

/** A case's complexity, compared field by field in this order. Every accepted step lowers it, so shrinking ends. */
function weightOf(outcome: Outcome) {
  const { ops, capacity } = outcome;
  const sizes = ops.flatMap((op) => ("bytes" in op ? op.bytes : []));
  return {
    unreadable: Number(foldOps(opsBeforeRefill(outcome)) === undefined),
    length: sizes.length + ops.filter((op) => !("bytes" in op)).length,
    batches: ops.filter((op) => op.op === "reserve").length,
    capacity,
    bytes: totalOf(sizes),
    detail: totalOf(ops.map(detailOf)),
  };
}

type Weight = ReturnType<typeof weightOf>;

function isLighter(next: Weight, best: Weight): boolean {
  const part = (Object.keys(next) as (keyof Weight)[]).find((each) => next[each] !== best[each]);
  return part !== undefined && next[part] < best[part];
}

/** Rejects failures that arise only because the heap has become too small to be made, or to grant anything. */
function isSameFault(next: Outcome, best: Outcome): boolean {
  const tooSmall = next.capacity < best.capacity && next.blocks.length === 0 && next.steps.length === 1;
  if (!next.violation || (next.ops.length === 0 && best.ops.length > 0)) return false;
  if (tooSmall && next.violation.check !== best.violation!.check) return false;
  return !(next.violation.check === "recovery" && next.ops.length === 1 && best.ops.length > 1);
}

/**
 * Shrinks a failure by editing the ops as they ran, which also allows joining blocks and scaling the heap. fast-check's
 * own shrinking sees only the generated steps, where dropping one changes which block each later free hits.
 */
export function* shrink(
  runner: Runner,
  failed: Outcome,
  capacities: Capacities,
  deadline: number,
  onShrink: AllocatorOptions["onShrink"],
): Task<{ shrunk: Outcome; timedOut: boolean }> {
  const limits = { align: runner.contract.align, capacities };
  let [best, weight] = [failed, weightOf(failed)];
  let [tries, timedOut] = [0, false];
  const lastCost = runner.cost + BUDGET_OPS + LONG_CASE_RUNS * failed.ops.length;
  const goesOn = (): boolean => runner.cost < lastCost && !(timedOut = performance.now() > deadline);
  const formNow = (): keyof typeof SIMPLIFICATIONS =>
    weight.unreadable ? "unreadable" : best.steps.length > MOST_SPELT_OPS ? "loops" : "short";

  for (let before: Outcome | undefined; before !== best;) {
    before = best;
    const form = formNow();
    for (const simplification of SIMPLIFICATIONS[form]) {
      if (!goesOn() || formNow() !== form) break;
      let scripts = simplification(best, limits);
      let gainedAt = runner.cost;
      for (let at = 0; at < scripts.length && runner.cost - gainedAt < MOST_MISSED_OPS[form] && goesOn();) {
        const next = yield* runner.run({ ...best, ...scripts[at]() });
        const nextWeight = isSameFault(next, best) ? weightOf(next) : weight;
        if (isLighter(nextWeight, weight)) {
          // If ops were removed, new candidates have moved up to this index, so stay. After any other gain move on, or
          // a step that takes a few bytes off the heap would be repeated endlessly before a bolder one.
          if (nextWeight.length >= weight.length && nextWeight.batches >= weight.batches) at++;
          [best, weight, gainedAt] = [next, nextWeight, runner.cost];
          scripts = simplification(best, limits);
        } else at++;
        onShrink?.({ tries: ++tries, ops: best.ops.length });
      }
    }
  }
  return { shrunk: yield* blameBatch(runner, best), timedOut };
}

/** Blames a refused batch if the failure goes away without it. With no statistics, its damage shows only later. */
export function* blameBatch(runner: Runner, failed: Outcome): Task<Outcome> {
  const { check, message, detail } = failed.violation!;
  const at = failed.ops.slice(0, -1).findIndex((op) => op.op === "reserve" && op.offsets === null);
  if (at < 0 || !["recovery", "policy", "overlap"].includes(check)) return failed;
  const without = yield* runner.run({ ...failed, steps: opsBeforeRefill(failed).toSpliced(at, 1) });
  if (without.violation) return failed;
  const blame = `The refused batch changed the heap: without it, all is well. ${message}`;
  return { ...failed, violation: new Violation("atomic-batch", blame, detail) };
}
