import { aboutToUseHeap } from "../core/support/index.js";
import { PROFILED_FILE, type Snapshot, type StackFrame, stackFrames } from "./snapshot.js";

/** Interpreters name code that has no file `<stdin>`, `<string>` and so on. */
const PYTHON_FILE = /\.py$|^<.*>$/;
const SITE_BYTES = 384;
const TORCH_FILE = /(?:^|[\\/])torch[\\/]/;

function formatFrame({ file, line, name }: StackFrame): string {
  // A C++ frame often has no file, and its name has a long list of parameters.
  if (file === "??") return name.replace(/\(.*/s, "") || name;
  return `${file.split(/[\\/]/).slice(-2).join("/")}:${line}${name ? ` ${name}` : ""}`;
}

/**
 * Names a call site in a profiler's trace, as "operator in context". The operator is the outermost one, which the
 * program itself called; those nested in it are mostly `aten::empty`. The context is the innermost of the program's own
 * Python frame, a function of the backward pass, or an annotation.
 */
function profiledSite(frames: readonly StackFrame[]): string | undefined {
  const isContext = ({ file }: StackFrame): boolean =>
    file === PROFILED_FILE.node ||
    file === PROFILED_FILE.annotation ||
    (PYTHON_FILE.test(file) && !TORCH_FILE.test(file));
  const context = frames.find(isContext);
  const inside = context ? frames.slice(0, frames.indexOf(context)) : frames;
  const operators = inside.filter(({ file, name }) => file === PROFILED_FILE.operator && name !== context?.name);
  // Operators with no namespace are wrappers, such as a compiled region or an autograd.Function.
  const operator = operators.findLast(({ name }) => name.includes("::")) ?? operators.at(0);
  const place = context ?? (operator ? undefined : frames.at(0));
  const names = [operator?.name, place && (PYTHON_FILE.test(place.file) ? formatFrame(place) : place.name)];
  return names.filter(Boolean).join(" in ") || undefined;
}

/**
 * The innermost Python frame outside PyTorch itself, as `folder/file.py:12 function`, if a stack was recorded. In a
 * profiler's trace it is the operator, as `aten::mm in AddmmBackward0`.
 */
export function callSite(snapshot: Snapshot, stack: number): string | undefined {
  const frames = stackFrames(snapshot, stack);
  if (snapshot.fromProfiler) return profiledSite(frames);
  const python = frames.filter(({ file }) => PYTHON_FILE.test(file));
  // Autograd's threads have only C++ frames. The most telling is the frame of the backward function being run.
  const frame =
    python.find(({ file }) => !TORCH_FILE.test(file)) ??
    python.at(0) ??
    frames.find(({ name }) => /Backward\d*::apply/.test(name)) ??
    frames.at(-1);
  return frame && formatFrame(frame);
}

/** `callSite` with a cache, since a million blocks share a few stacks. */
export function siteNamer(snapshot: Snapshot): (stack: number) => string | undefined {
  const sites = new Map<number, string | undefined>();
  return (stack) => {
    if (!sites.has(stack)) {
      aboutToUseHeap(SITE_BYTES);
      sites.set(stack, callSite(snapshot, stack));
    }
    return sites.get(stack);
  };
}
