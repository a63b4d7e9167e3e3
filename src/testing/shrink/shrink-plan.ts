import { streamOf } from "../../core/plan/op-table.js";
import type { PlanStep } from "../../core/plan/reader.js";
import { nameUsesOf } from "../../core/plan/name-uses.js";
import { simplerForms } from "./simpler-forms.js";

/** Trying every pair of ops, or every field, waits until a plan is this short. */
const SHORT_PLAN_OPS = 60;

export interface ShrinkOptions {
  /** Lines that the failure is known to need. They, and the ops that bind their names, are never cut. */
  readonly keptLines?: readonly number[];
  /** Also tries each op without its optional fields, which changes what it means. */
  readonly dropsFields?: boolean;
  /** Asked before each try. Once it says yes, the best plan so far is the answer. */
  readonly shouldStop?: (best: readonly PlanStep[]) => boolean;
}

/** For each step, the places of the steps that give its names their meaning. */
function bindersOf(steps: readonly PlanStep[]): number[][] {
  const latest = new Map<string, number>();
  return steps.map(({ op }, at) => {
    const uses = nameUsesOf(op).map(({ space, name, binds }) => ({ key: `${space} ${name}`, binds }));
    if (op.op === "capture" || op.op === "end-capture") {
      uses.push({ key: `capture ${streamOf(op)}`, binds: op.op === "capture" });
    }
    const binders = uses.flatMap(({ key, binds }) => (binds ? [] : (latest.get(key) ?? [])));
    for (const { key, binds } of uses) if (binds) latest.set(key, at);
    return binders;
  });
}

/** A plan that ops can be cut from, each with all that depends on it. */
class Cuttable {
  private readonly binders: number[][];
  private readonly kept: boolean[];

  constructor(
    readonly steps: readonly PlanStep[],
    keptLines: ReadonlySet<number>,
  ) {
    this.binders = bindersOf(steps);
    this.kept = steps.map(({ line }) => keptLines.has(line));
    for (let at = steps.length - 1; at >= 0; at--) {
      if (this.kept[at]) for (const binder of this.binders[at]) this.kept[binder] = true;
    }
  }

  without(isCut: (at: number) => boolean): readonly PlanStep[] {
    const gone = new Uint8Array(this.steps.length);
    const rest = this.steps.filter((_, at) => {
      if (!this.kept[at] && (isCut(at) || this.binders[at].some((binder) => gone[binder]))) gone[at] = 1;
      return !gone[at];
    });
    return rest.length < this.steps.length ? rest : this.steps;
  }
}

/**
 * Cuts a failing plan down by delta debugging. Each step keeps its line, so `stillFails` can tell the ops apart.
 * A candidate may be bad input, which `stillFails` must count as no failure.
 */
export async function shrinkPlan(
  steps: readonly PlanStep[],
  stillFails: (candidate: readonly PlanStep[]) => boolean | Promise<boolean>,
  { keptLines = [], dropsFields = false, shouldStop = () => false }: ShrinkOptions = {},
): Promise<readonly PlanStep[]> {
  const kept = new Set(keptLines);
  let best = new Cuttable(steps, kept);
  const attempt = async (candidate: readonly PlanStep[]): Promise<boolean> => {
    if (candidate === best.steps || shouldStop(best.steps) || !(await stillFails(candidate))) return false;
    best = new Cuttable(candidate, kept);
    return true;
  };

  async function cutRuns(): Promise<void> {
    for (let length = best.steps.length; length >= 1; length = Math.min(best.steps.length, length >> 1)) {
      // From the end, so that a cut never moves the ops that are yet to be tried.
      for (let end = best.steps.length; end > 0 && !shouldStop(best.steps); end -= length) {
        await attempt(best.without((at) => at >= end - length && at < end));
      }
    }
  }

  async function cutPairs(): Promise<void> {
    for (let second = best.steps.length - 1; second > 0; second--) {
      for (let first = second - 1; first >= 0; first--) {
        if (await attempt(best.without((at) => at === first || at === second))) return;
      }
    }
  }

  async function simplify(): Promise<void> {
    for (let at = 0; at < best.steps.length; at++) {
      for (let forms = simplerForms(best.steps, at, dropsFields), next = 0; next < forms.length;) {
        if (await attempt(forms[next])) forms = simplerForms(best.steps, at, dropsFields);
        else next++;
      }
    }
  }

  for (let before: Cuttable | undefined; before !== best;) {
    before = best;
    await cutRuns();
    if (best.steps.length > SHORT_PLAN_OPS) continue;
    await simplify();
    if (before === best) await cutPairs();
  }
  return best.steps;
}
