import { bufferOf, type BufferRange } from "../../core/plan/fields.js";
import { COMMON_FIELDS, type Op } from "../../core/plan/op-table.js";
import type { PlanStep } from "../../core/plan/reader.js";
import { isWellFormed } from "../plans/bad-input.js";
import { fieldsAndFactsOf, fieldsOf } from "../../core/plan/name-uses.js";

/** A longer list is halved, not tried entry by entry. */
const SHORT_LIST_LENGTH = 16;

/** Fields that make no sense apart. */
const FIELDS_THAT_GO_WITH: Record<string, readonly string[]> = {
  rows: ["pitch", "fromPitch", "toPitch"],
  into: ["node", "after"],
};

function withoutField(op: Op, key: string): Op {
  const dropped = [key, ...(FIELDS_THAT_GO_WITH[key] ?? [])];
  return Object.fromEntries(Object.entries(op).filter(([each]) => !dropped.includes(each))) as Op;
}

/** Ways to shorten a list of this length. */
function cutsOf(length: number): (<Item>(list: readonly Item[]) => Item[])[] {
  const piece = length > SHORT_LIST_LENGTH ? Math.ceil(length / 4) : 1;
  return Array.from({ length: Math.ceil(length / piece) }, (_, at) => (list) => list.toSpliced(at * piece, piece));
}

/** Variants of the list, each with one partial range widened to its whole buffer. */
function withOneWhole(ranges: readonly BufferRange[]): BufferRange[][] {
  if (ranges.length > SHORT_LIST_LENGTH) return [];
  return ranges.flatMap((range, at) => (typeof range === "string" ? [] : [ranges.with(at, range.of)]));
}

function smallerOps(op: Op, dropsFields: boolean): Op[] {
  if (op.op === "reserve")
    return cutsOf(op.ids.length).map((cut) => ({ ...op, ids: cut(op.ids), bytes: cut(op.bytes) }));
  // Guesses may be cut, since they keep ops alive that the finding does not need. Other `facts` of the op stay.
  const guesses = fieldsAndFactsOf(op.op).filter(([key]) => key === "mayRead" || key === "mayWrite");
  return [...fieldsOf(op.op), ...guesses, ["thread", COMMON_FIELDS.thread] as const].flatMap(([key, field]) => {
    const value = (op as Record<string, unknown>)[key];
    if (value === undefined) return [];
    const values: unknown[] = Array.isArray(value) ? cutsOf(value.length).map((cut) => cut(value)) : [];
    if (dropsFields && field.type === "ranges") values.push(...withOneWhole(value as BufferRange[]));
    if (dropsFields && key === "rows" && (value as number) > 2) values.push(2, Math.ceil((value as number) / 2));
    const changed = values.map((each) => ({ ...op, [key]: each }));
    return dropsFields && field.optional ? [withoutField(op, key), ...changed] : changed;
  });
}

/** Removes the op that makes a stream or a context, and moves its users to the main one. */
function movedToMain(steps: readonly PlanStep[], at: number, key: "stream" | "context", name: string): PlanStep[] {
  const isOnIt = (op: Op): boolean => (op as Record<string, unknown>)[key] === name;
  return steps
    .toSpliced(at, 1)
    .map((step) => (isOnIt(step.op) ? { ...step, op: { ...step.op, [key]: "main" } } : step));
}

/** Removes a view or a block, and names its parent buffer wherever it was named. */
function widened(steps: readonly PlanStep[], at: number, { id, of }: Op<"view" | "block">): PlanStep[] {
  const isItsFree = ({ op }: PlanStep): boolean => op.op === "free" && op.id === id;
  const renamed = (range: BufferRange): BufferRange =>
    bufferOf(range) !== id ? range : typeof range === "string" ? of : { ...range, of };
  const later = steps
    .slice(at + 1)
    .filter((step) => !isItsFree(step))
    .map(({ op, line }) => {
      const changes = fieldsAndFactsOf(op.op).flatMap(([key, field]) => {
        const value = (op as Record<string, unknown>)[key] as BufferRange | BufferRange[] | undefined;
        if (value === undefined || !("space" in field) || field.space !== "buffer" || field.binds) return [];
        return [[key, Array.isArray(value) ? value.map(renamed) : renamed(value)]];
      });
      return { op: { ...op, ...Object.fromEntries(changes) } as Op, line };
    });
  return [...steps.slice(0, at), ...later];
}

/** Removes a node, and links its successors to its predecessors. A plain cut would remove the successors too. */
function bridged(steps: readonly PlanStep[], at: number, node: string, before: readonly string[]): PlanStep[] {
  return steps.toSpliced(at, 1).map((step, place) => {
    if (place < at || !("after" in step.op) || !step.op.after?.includes(node)) return step;
    const after = [...new Set(step.op.after.flatMap((each) => (each === node ? before : each)))];
    return { ...step, op: after.length > 0 ? { ...step.op, after } : withoutField(step.op, "after") };
  });
}

/** Plans that are like this one, but simpler in the op at one place. Their ops are well formed, but may misuse names. */
export function simplerForms(steps: readonly PlanStep[], at: number, dropsFields: boolean): (readonly PlanStep[])[] {
  if (at >= steps.length) return [];
  const { op, line } = steps[at];
  const forms = smallerOps(op, dropsFields).map((smaller) => steps.with(at, { op: smaller, line }));
  if (dropsFields && (op.op === "stream" || op.op === "context")) forms.unshift(movedToMain(steps, at, op.op, op.id));
  if (dropsFields && (op.op === "view" || op.op === "block")) forms.unshift(widened(steps, at, op));
  if ("node" in op && op.node !== undefined) forms.unshift(bridged(steps, at, op.node, op.after ?? []));
  return forms.filter((form) => form.every((step) => steps.includes(step) || isWellFormed(step.op)));
}
