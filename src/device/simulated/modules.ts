// The simulator compiles nothing, but checks what it can without a compiler: kernel names and parameter sizes.
import { InputError, quote } from "../../core/support/index.js";
import type { KernelFinder, Launcher, ModuleImage } from "../backend.js";

const POINTER_BYTES = 8;
const MAGIC_NUMBERS = ["\x7fELF", "\x50\xed\x55\xba"];

const unchecked: Launcher = ({ twin }) => ({ twin });

/** `.param .u32 n` has 4 bytes, and `.param .align 8 .b8 s[24]` has 24. */
function bytesOfParameter(declaration: string): number {
  const bits = Number(/\.[usfb](\d+)\s/.exec(declaration)?.[1]);
  return (bits / 8) * Number(/\[(\d+)\]/.exec(declaration)?.[1] ?? 1);
}

function inPtx(text: string): KernelFinder {
  const ptx = text.replace(/\/\/.*|\/\*[^]*?(?:\*\/|$)/g, "");
  if (!ptx.includes(".version")) throw new InputError("This is not PTX: it has no .version line.");
  const entries = new Map<string, number[]>();
  for (const [, name, list = ""] of ptx.matchAll(/\.entry\s+([\w$%]+)\s*(?:\(([^()]*)\))?/g)) {
    entries.set(name, list.trim() === "" ? [] : list.split(",").map(bytesOfParameter));
  }
  return (name) => {
    const wanted = entries.get(name);
    if (!wanted || wanted.some(Number.isNaN)) return wanted && unchecked;
    return (launch) => {
      const given = launch.parameters.map((parameter) => ("list" in parameter ? POINTER_BYTES : parameter.length));
      if (given.join() === wanted.join()) return unchecked(launch);
      throw new InputError(
        `${quote(name)} takes parameters of [${wanted.join(", ")}] bytes, not [${given.join(", ")}].`,
      );
    };
  };
}

function inCubin(cubin: Uint8Array): KernelFinder {
  const magic = String.fromCharCode(...cubin.subarray(0, 4));
  if (!MAGIC_NUMBERS.includes(magic)) throw new InputError("This is neither a cubin nor a fatbin.");
  // A fatbin may be compressed.
  const text = magic === MAGIC_NUMBERS[0] ? new TextDecoder("latin1").decode(cubin) : undefined;
  return (name) => (text === undefined || text.includes(`.text.${name}\0`) ? unchecked : undefined);
}

function inSource(source: string, flags: readonly string[]): KernelFinder {
  const text = [source, ...flags].join("\n");
  const words = new Set(text.match(/\w+/g));
  // The preprocessor can bring in a name that the text does not hold, and so can C++'s mangling.
  const isOpen = /##|#\s*include/.test(text) || flags.some((flag) => flag.includes("include"));
  return (name) => (isOpen || words.has(name) || name.startsWith("_Z") ? unchecked : undefined);
}

export function inspectModule(image: ModuleImage): KernelFinder {
  if ("ptx" in image) return inPtx(image.ptx);
  return "cubin" in image ? inCubin(image.cubin) : inSource(image.source, image.flags);
}
