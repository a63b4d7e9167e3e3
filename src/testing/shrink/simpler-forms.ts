import type { Op } from "../../core/plan/op-table.js";
import type { PlanStep } from "../../core/plan/reader.js";
import { isWellFormed } from "../plans/bad-input.js";
import { fieldsOf } from "../../core/plan/name-uses.js";

/** A longer list is halved, not tried entry by entry. */
const SHORT_LIST_LENGTH = 16;

function withoutField(op: Op, key: string): Op {
  return Object.fromEntries(Object.entries(op).filter(([each]) => each !== key)) as Op;
}

/** Ways to shorten a list of this length. */
function cutsOf(length: number): (<Item>(list: readonly Item[]) => Item[])[] {
  const piece = length > SHORT_LIST_LENGTH ? Math.ceil(length / 4) : 1;
  return Array.from({ length: Math.ceil(length / piece) }, (_, at) => (list) => list.toSpliced(at * piece, piece));
}

function smallerOps(op: Op, dropsFields: boolean): Op[] {
  if (op.op === "reserve")
    return cutsOf(op.ids.length).map((cut) => ({ ...op, ids: cut(op.ids), bytes: cut(op.bytes) }));
  return fieldsOf(op.op).flatMap(([key, field]) => {
    const value = (op as Record<string, unknown>)[key];
    if (value === undefined) return [];
    const shorter = Array.isArray(value) ? cutsOf(value.length).map((cut) => ({ ...op, [key]: cut(value) })) : [];
    return dropsFields && field.optional ? [withoutField(op, key), ...shorter] : shorter;
  });
}

/** Plans that are like this one, but simpler in the op at one place. Their ops are well formed, but may misuse names. */
export function simplerForms(steps: readonly PlanStep[], at: number, dropsFields: boolean): (readonly PlanStep[])[] {
  if (at >= steps.length) return [];
  const { op, line } = steps[at];
  const forms = smallerOps(op, dropsFields).map((smaller) => steps.with(at, { op: smaller, line }));
  if (dropsFields && op.op === "stream") {
    const onMain = (step: PlanStep): PlanStep =>
      "stream" in step.op && step.op.stream === op.id ? { ...step, op: { ...step.op, stream: "main" } } : step;
    forms.unshift(steps.toSpliced(at, 1).map(onMain));
  }
  return forms.filter((form) => form.every((step) => steps.includes(step) || isWellFormed(step.op)));
}
