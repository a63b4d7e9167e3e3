import type { Plan } from "../../core/plan/reader.js";
import type { Finding } from "../../core/simulator/index.js";
import { InputError } from "../../core/support/index.js";
import { orRefusal } from "../plans/bad-input.js";
import { condensed } from "./condense.js";
import { findingsOf } from "./findings-of.js";
import { type ShrinkOptions, shrinkPlan } from "./shrink-plan.js";

/** Where a condensed plan exists, it is used unless cutting gets down to `FEW_OPS` ops within `CUTTING_TRIES` tries. */
const CUTTING_TRIES = 400;
const FEW_OPS = 16;

/**
 * Cuts a plan down to the same finding: of the same kind, on the same op, and about the same other ops. Those ops gain
 * no finding that they did not have, so the short plan tells the same story as the long one.
 */
export async function shrinkFinding(
  plan: Plan,
  findings: readonly Finding[],
  target: Finding,
  shouldStop: ShrinkOptions["shouldStop"] = () => false,
): Promise<Plan> {
  const keptLines = [target.line, ...target.relatedLines];
  const label = ({ kind, line }: Finding): string => `${kind} ${line}`;
  const known = new Set(findings.map(label));
  const isNew = (finding: Finding): boolean => finding.kind !== "leak" && !known.has(label(finding));
  const isTarget = (finding: Finding): boolean =>
    label(finding) === label(target) &&
    // In order: the same two ops of a graph and of a stream can race the other way round.
    finding.relatedLines.join() === target.relatedLines.join() &&
    // The message names the undefined byte. Without this, cutting every write would keep a finding but lose its cause.
    (target.kind !== "uninitialized-read" || finding.message === target.message);

  let tries = 0;
  function stillFails(steps: Plan["steps"]): boolean {
    tries++;
    const found = orRefusal(() => findingsOf({ ...plan, steps }, target.kind === "leak"));
    if (found instanceof InputError) return false;
    return found.some(isTarget) && !found.some((each) => keptLines.includes(each.line) && isNew(each));
  }

  const summary = condensed(plan, target);
  const fallBack = summary && stillFails(summary) ? summary : undefined;
  const steps = await shrinkPlan(plan.steps, stillFails, {
    keptLines,
    shouldStop: (best) =>
      shouldStop(best) || (fallBack !== undefined && tries > CUTTING_TRIES && best.length > FEW_OPS),
  });
  return { ...plan, steps: fallBack && steps.length > Math.max(FEW_OPS, fallBack.length) ? fallBack : steps };
}
