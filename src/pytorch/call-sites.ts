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
 * The operator that the program itself called, since those inside it are mostly `aten::empty`, and what it was called
 * in: the program's Python, a function of the backward pass or an annotation, whichever is innermost.
 */
function profiledSite(frames: readonly StackFrame[]): string | undefined {
  const isContext = ({ file }: StackFrame): boolean =>
    file === PROFILED_FILE.node ||
    file === PROFILED_FILE.annotation ||
    (PYTHON_FILE.test(file) && !TORCH_FILE.test(file));
  const context = frames.find(isContext);
  const inside = context ? frames.slice(0, frames.indexOf(context)) : frames;
  const operators = inside.filter(({ file, name }) => file === PROFILED_FILE.operator && name !== context?.name);
  // Those with no namespace are wrappers, such as a compiled region or an autograd.Function.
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
  // Autograd's threads have only C++ frames, of which the node being run says the most.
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
