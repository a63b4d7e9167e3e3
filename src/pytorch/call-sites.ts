import { aboutToUseHeap } from "../core/support/index.js";
import { type Snapshot, type StackFrame, stackFrames } from "./snapshot.js";

/** Interpreters name code that has no file `<stdin>`, `<string>` and so on. */
const PYTHON_FILE = /\.py$|^<.*>$/;
const SITE_BYTES = 384;
const TORCH_FILE = /(?:^|[\\/])torch[\\/]/;

function formatFrame({ file, line, name }: StackFrame): string {
  // A C++ frame often has no file, and its name has a long list of parameters.
  if (file === "??") return name.replace(/\(.*/s, "") || name;
  return `${file.split(/[\\/]/).slice(-2).join("/")}:${line}${name ? ` ${name}` : ""}`;
}

/** The innermost Python frame outside PyTorch itself, as `folder/file.py:12 function`, if a stack was recorded. */
export function callSite(snapshot: Snapshot, stack: number): string | undefined {
  const frames = stackFrames(snapshot, stack);
  const python = frames.filter(({ file }) => PYTHON_FILE.test(file));
  // Autograd's threads have only C++ frames, of which the node being run says the most.
  const frame =
    python.find(({ file }) => !TORCH_FILE.test(file)) ??
    python.at(0) ??
    frames.find(({ name }) => /Backward\d*::apply/.test(name)) ??
    frames.at(-1);
  return frame && formatFrame(frame);
}

/** `callSite` with a memory, since a million blocks share a few stacks. */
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
