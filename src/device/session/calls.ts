// From an op back to the call that the program made.
import { describeOp } from "../../core/plan/describe.js";
import type { Op, OpName } from "../../core/plan/op-table.js";
import { labelOf } from "./names.js";

/** The key under which an op carries its method's name. JSON omits symbols, so the name never reaches a saved plan. */
const METHOD = Symbol("method");
type Marked = Op & { [METHOD]?: string };

/** Notes which method made an op, where the op alone does not tell. The first name given is kept. */
export function calledAs(op: Marked, method: string): void {
  op[METHOD] ??= method;
}

/** The usual method behind each op. An op that is not listed has the same name as its method. */
const METHODS: Partial<Record<OpName, string>> = {
  copy: "copyFrom",
  write: "upload",
  read: "download",
  call: "launch",
  alloc: "an allocation",
  stream: "newStream",
  sync: "synchronize",
  check: "isCurrent",
  destroy: "free",
  "end-capture": "capture",
};

/** The method behind a `call` that reads nothing and is not a kernel of the program's, by the call's name. */
const LIBRARY_METHODS = new Map([
  ["uniform", "uniform"],
  ["normal", "normal"],
  ["upload", "queueUpload"],
]);

/** The method behind a `call` that stands for work which a capture refused, by the call's name. */
const REFUSED_METHODS = new Map([
  ["an upload from an array", "queueUpload"],
  ["a download to an array", "downloadAsync"],
  ["a second capture", "capture"],
  ["a JavaScript callback", "callback"],
  ["starting cuBLAS", "gemm"],
]);

/** Undefined for a kernel. */
function methodOfCall({ name = "", gemm, uncapturable, verdict, reads }: Op<"call">): string | undefined {
  // Such a call is named after the op that the callback tried to make.
  if (verdict === "call-in-callback") return METHODS[name as OpName] ?? name;
  if (uncapturable !== undefined) return REFUSED_METHODS.get(name) ?? name;
  return gemm ? "gemm" : reads?.length ? undefined : LIBRARY_METHODS.get(name);
}

/** A copy to or from the Device's internal memory reveals which transfer method made it. */
function methodOfCopy({ from, to }: Op<"copy">): string | undefined {
  if (labelOf(from) === "staged upload") return "queueUpload";
  if (labelOf(from) === "cached constant") return "upload";
  return to.startsWith("download of ") ? "downloadAsync" : undefined;
}

/** An internal event of the Device's reveals which method made the op. */
function methodOfEvent(event: string): string | undefined {
  if (event === "handover") return "wait";
  const label = labelOf(event);
  return label === "done" ? "whenDone" : label === "callback" ? label : undefined;
}

/** The method that an op's fields reveal, or undefined if it is the op's usual one. */
function methodByFields(op: Op): string | undefined {
  switch (op.op) {
    case "alloc":
      if (op.foreign) return "wrap";
      return op.kind === "registered" ? "register" : op.kind === "host" ? "inPlace" : undefined;
    case "arena":
      return op.kind === undefined ? "pinnedArena" : undefined;
    case "reserve":
      return op.ids.length === 1 ? "lease" : undefined;
    case "write":
    case "read":
      return op.scope === undefined ? undefined : op.op;
    case "copy":
      return methodOfCopy(op);
    case "call":
      return methodOfCall(op);
    case "record":
    case "sync":
      return op.event === undefined ? undefined : methodOfEvent(op.event);
    default:
      return undefined;
  }
}

export const isKernel = (op: Op): boolean => op.op === "call" && methodOfCall(op) === undefined;

/** The call behind an op, such as "copyFrom()", or a phrase where no single method applies. */
export function callOf(op: Marked): string {
  if (op.op === "destroy" && op.scope !== undefined) return "the end of a scope";
  if (op.op === "free" && op.detached) return "the loss of the array";
  const method = op[METHOD] ?? methodByFields(op) ?? METHODS[op.op] ?? op.op;
  return method.includes(" ") ? method : `${method}()`;
}

/** Such as `copyFrom() logits#1 → staging#2 on "side#3"`. */
export function describeCall(op: Op): string {
  const call = callOf(op);
  if (op.op === "call" && !isKernel(op) && op.writes === undefined) return call;
  const operands = describeOp(op.op === "call" && !isKernel(op) ? { ...op, name: undefined } : op).slice(op.op.length);
  // Remove the Device's internal stream, event and staging memory, whose names the program has never seen.
  const known = operands.replace(
    / on "private"$| handover\b(?!#)| (?:staged upload|cached constant)#\d+ →| → download of .*?#\d+#\d+/,
    "",
  );
  return call.endsWith(")") ? call + known : `${call} of${known}`;
}
