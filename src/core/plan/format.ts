import { printable } from "../support/index.js";
import { type Op, PLAN_VERSION, type PlanHeader } from "./op-table.js";

/** One line of a plan, with its line end. It is safe to print on a terminal. */
export function formatLine(value: Op | (PlanHeader & { memtwin: number })): string {
  return `${printable(JSON.stringify(value))}\n`;
}

/** The text of a plan. The op at index `i` stands on line `i + 2`. */
export function formatPlan(ops: Iterable<Op>, header: PlanHeader = {}): string {
  return formatLine({ memtwin: PLAN_VERSION, ...header }) + Array.from(ops, (op) => formatLine(op)).join("");
}
