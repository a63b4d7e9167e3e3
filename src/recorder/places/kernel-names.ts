import { baseName, emptied, withoutSignature } from "./cpp-names.js";
import { runFirstTool } from "./tools.js";

const MOST_CHARACTERS = 80;
const MANGLED = /^_Z[\w$.]+$/;
// With its limit, c++filt leaves names of over 1,024 characters as they are. Old releases have no limit and no flag.
const DEMANGLERS = [["c++filt", "--no-recurse-limit"], ["c++filt"], ["llvm-cxxfilt"]];
const NAMESPACE = /(?<![\w$])[\w$]+::/g;
/** Words that nearly every kernel of a family has, in C++ itself, PyTorch and Thrust. */
const COMMON_WORD = new RegExp(
  "^(?:bool|char|short|int|long|signed|unsigned|float|double|void|const|true|false|operator|[Aa]rray|tuple|complex" +
    "|Half|BFloat16|gpu_kernel\\w*|\\w*OffsetCalculator|(?:Load|Store)With(?:out)?Cast|TensorListMetadata" +
    "|(?:[AB]Unary|Binary)Functor|func_wrapper_t|ReduceOp|__nv_\\w+|policy\\w*)$",
);

/** The names of the types and functions among a template's arguments, once each. */
function tellingWords(name: string): string[] {
  const words = emptied(name, "(){}")
    .replace(NAMESPACE, "")
    .match(/(?<![\w$])[A-Za-z_$][\w$]*/g);
  return [...new Set(words)].filter((word) => word !== baseName(name) && !COMMON_WORD.test(word));
}

function shortened(name: string): string {
  if (name.length <= MOST_CHARACTERS) return name;
  const unqualified = name.replace(NAMESPACE, "");
  // Template numbers tell most kernels apart, so they are kept. PyTorch's only give the width of its vectors.
  if (unqualified.length <= MOST_CHARACTERS && !name.startsWith("at::")) return unqualified;
  const words = tellingWords(name).join(", ");
  const short = name.endsWith(">") ? `${baseName(name)}<${words || "…"}>` : unqualified;
  if (short.length <= MOST_CHARACTERS) return short;
  return short.endsWith(">") ? `${short.slice(0, MOST_CHARACTERS - 2)}…>` : `${short.slice(0, MOST_CHARACTERS - 1)}…`;
}

/** For each name, its C++ signature, unless it is not mangled or no tool can read it. */
export function demangled(names: readonly string[]): (string | undefined)[] {
  const mangled = [...new Set(names)].filter((name) => MANGLED.test(name));
  const result = mangled.length > 0 ? runFirstTool(DEMANGLERS, mangled) : { output: "" };
  const lines = "output" in result ? result.output.split("\n") : [];
  const signatures = new Map(mangled.map((name, index) => [name, lines[index]]));
  return names.map((name) => (signatures.get(name) !== name && signatures.get(name)) || undefined);
}

/** For each name as the driver gives it, one that is short and readable. It does not depend on the other names. */
export function readableKernelNames(names: readonly string[]): string[] {
  return demangled(names).map((signature, index) =>
    signature ? shortened(withoutSignature(signature)) : names[index],
  );
}
