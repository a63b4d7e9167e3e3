import { count, didYouMean, InputError, isJsonObject, onLine, quote } from "../support/index.js";
import { FieldChecker } from "./check-fields.js";
import { optional, showValue, text } from "./fields.js";
import { HEADER_FIELDS, OP_NAMES, OP_TABLE, type Op, PLAN_VERSION, type PlanHeader, specOf } from "./op-table.js";

export const DEFAULT_ARENA_ALIGN = 4;
export const HEADER_TEXT = `{"memtwin":${PLAN_VERSION}}`;

let checkers: Map<unknown, FieldChecker> | undefined;

function checkerOf(op: unknown): FieldChecker | undefined {
  checkers ??= new Map(
    OP_NAMES.map((name) => [
      name,
      new FieldChecker(`"${name}"`, "op", { ...OP_TABLE[name].fields, site: optional(text()) }, specOf(name).facts),
    ]),
  );
  return checkers.get(op);
}

const countGiven = (...values: unknown[]): number => values.filter((value) => value !== undefined).length;

type Ordering = "stream" | "context" | "record" | "wait" | "capture" | "end-capture" | "launch";

/** What is wrong between an op's fields, if anything. */
function inconsistency(op: Op): string | undefined {
  switch (op.op) {
    case "fill": {
      const width = op.width ?? 1;
      if (op.value < 256 || op.value < 256 ** width) return;
      return `The "value" ${op.value} does not fit in a "width" of ${count(width, "byte")}.`;
    }
    case "reserve":
      if (op.ids.length !== op.bytes.length) {
        return `"reserve" has ${count(op.ids.length, "name")} in "ids" but ${count(op.bytes.length, "size")} in "bytes".`;
      }
      if (op.ids.length > 1 && new Set(op.ids).size < op.ids.length) {
        const seen = new Set<string>();
        return `"ids" has the name ${quote(op.ids.find((id) => seen.size === seen.add(id).size)!)} twice.`;
      }
      return;
    case "write":
      if (countGiven(op.hex, op.seed, op.unknown || undefined) !== 1) {
        return `"write" needs exactly one of "hex", "seed" and "unknown".`;
      }
      if (op.failed && op.scope !== undefined) return `A "write" that "failed" opens no "scope".`;
      if (countGiven(op.hex, op.bytes) < 2) return;
      return `"write" takes no "bytes" with "hex", whose length says how many.`;
    case "arena": {
      const align = op.align ?? DEFAULT_ARENA_ALIGN;
      if (op.bytes > 0 && op.bytes % align === 0) return;
      return `An arena's "bytes" must be a positive multiple of its "align" (${align}), not ${op.bytes}.`;
    }
    case "alloc":
      return op.foreign && op.kind === "async" ? `"foreign" memory cannot be "async".` : undefined;
    case "call": {
      const [reads, writes] = [op.reads?.length ?? 0, op.writes?.length ?? 0];
      if (op.aligns && (op.aligns.length !== reads + writes || op.aligns.includes(0))) {
        return `"aligns" needs a positive number for each buffer in "reads" and "writes".`;
      }
      if (!op.gemm || (op.gemm.length === 3 && reads >= 2 && writes === 1)) return;
      return `"gemm" is [m, n, k], for a "call" that reads a and b and writes c.`;
    }
    case "sync":
      if (op.stream === undefined || op.event === undefined) return;
      return `"sync" takes a "stream" or an "event", not both.`;
    case "stamp":
      return op.of.length === 0 ? `"of" of "stamp" needs at least one buffer.` : undefined;
    case "destroy":
      if (countGiven(op.stream, op.event, op.graph, op.stamp, op.scope) !== 1) {
        return `"destroy" needs exactly one of "stream", "event", "graph" and "stamp".`;
      }
      if (op.inUse && op.scope === undefined) return `"inUse" goes with "scope".`;
      if (op.stream !== "main" && op.stream !== "legacy") return;
      return `The stream "${op.stream}" cannot be destroyed.`;
    default:
      op.op satisfies "view" | "free" | "read" | "copy" | "kernel" | "advise" | "prefetch" | "check" | Ordering;
  }
}

function unknownOp(value: Record<string, unknown>): string {
  const { op } = value;
  if (op === undefined) {
    return "memtwin" in value
      ? "A plan has one header, on its first line; this is a second."
      : `There is no "op" field.`;
  }
  const suggestion = typeof op === "string" ? didYouMean(op, OP_NAMES) : "";
  return `Unknown op: ${showValue(op)}.${suggestion || ` The ops are ${OP_NAMES.join(", ")}.`}`;
}

/** Returns `value` itself if it is an op, and otherwise throws an `InputError` with the cause. */
export function validateOp(value: unknown, line?: number): Op {
  try {
    if (!isJsonObject(value)) throw new InputError(`An op is a JSON object, not ${showValue(value)}.`);
    const checker = checkerOf(value.op);
    if (checker === undefined) throw new InputError(unknownOp(value));
    checker.check(value);
    const problem = inconsistency(value as Op);
    if (problem !== undefined) throw new InputError(problem);
    return value as Op;
  } catch (error) {
    throw onLine(error, line);
  }
}

/** Checks the description of a device, from a header or from a caller's options. */
export function validateDevice(header: PlanHeader, subject: string): void {
  new FieldChecker(subject, "memtwin", HEADER_FIELDS).check(header);
}

export function validateHeader(value: unknown): PlanHeader {
  if (!isJsonObject(value) || !("memtwin" in value)) {
    const cause = isJsonObject(value) && "op" in value ? "The plan has no header line." : "This is not a plan.";
    throw new InputError(`${cause} A plan's first line is ${HEADER_TEXT}.`);
  }
  const { memtwin: version, ...header } = value;
  if (Number.isSafeInteger(version) && (version as number) > PLAN_VERSION) {
    throw new InputError(`The plan is of version ${version}, and this memtwin reads ${PLAN_VERSION}. Upgrade memtwin.`);
  }
  if (version !== PLAN_VERSION) {
    throw new InputError(`The header's version is ${showValue(version)}. A plan's first line is ${HEADER_TEXT}.`);
  }
  validateDevice(header, "the header");
  return header;
}
