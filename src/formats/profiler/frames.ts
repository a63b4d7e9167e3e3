import { orElse } from "../../core/support/index.js";
import { PROFILED_FILE, type StackFrame } from "../../pytorch/snapshot.js";

/** A range on one of the program's threads. */
export interface Scope {
  readonly name: string;
  /** A `node` is an operator that runs one function of the backward pass. */
  readonly kind: "operator" | "node" | "annotation" | "python";
  /** The frame that this scope adds to an allocation's stack, if any. */
  readonly frame: StackFrame | undefined;
}

const NODE = /^autograd::engine::evaluate_function: /;
/** Before PyTorch 1.13, annotations had the category of operators. */
const ANNOTATION = /^(?:ProfilerStep#|Optimizer\.\w+#|enumerate\(DataLoader\))/;
const PYTHON_CALL = /^(.*)\((\d{1,9})\): ([^()]*)$/s;
const MODULE = /^nn\.Module: /;
/** Matches the number in `step_12`, but not the one in `fp16`. */
const COUNTER = /(?<![a-z\d])\d+/gi;

const named = (file: string, name: string): StackFrame => ({ file, line: 0, name });

function pythonFrame(name: string): StackFrame | undefined {
  if (MODULE.test(name)) return named(PROFILED_FILE.module, name.replace(MODULE, ""));
  const call = PYTHON_CALL.exec(name);
  // Any other name is a built-in function's. It is left out, since it holds an address that differs between runs.
  return call ? { file: call[1], line: Number(call[2]), name: call[3] } : undefined;
}

/** `written` is the name as it stands between its quotes. */
export function scopeOf(category: Exclude<Scope["kind"], "node">, written: string): Scope {
  const name = orElse(() => JSON.parse(`"${written}"`) as string, written);
  if (category === "python") return { name, kind: "python", frame: pythonFrame(name) };
  if (category === "annotation" || ANNOTATION.test(name)) {
    // An allocation must have the same stack in every step, so the numbers of steps stay out of it.
    const frame = name.startsWith("ProfilerStep#")
      ? undefined
      : named(PROFILED_FILE.annotation, name.replace(COUNTER, "N"));
    return { name, kind: "annotation", frame };
  }
  if (NODE.test(name)) return { name, kind: "node", frame: named(PROFILED_FILE.node, name.replace(NODE, "")) };
  return { name, kind: "operator", frame: named(PROFILED_FILE.operator, name) };
}
