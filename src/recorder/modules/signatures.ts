// What a kernel with no PTX is taken to touch, by the types in its mangled name.
import { emptied } from "../places/cpp-names.js";
import { demangled } from "../places/kernel-names.js";
import type { Layout } from "./cubin.js";
import { type Field, type Kernel, type Pointer, USE } from "./module.js";

const ADDRESS_BYTES = 8;
/** With -rdc, nvcc puts this before the name of a static kernel. */
const STATIC_PREFIX = /^__nv_static_\w+?(?=_Z)/;

/** `void f<int>(a<b, c>*, int)` gives `a<>*` and `int`. */
function parameterTypes(signature: string): string[] | undefined {
  const plain = emptied(signature.replaceAll("(anonymous namespace)::", ""), "<>{}");
  let depth = 0;
  let end = plain.length - 1;
  const types: string[] = [];
  if (!plain.endsWith(")")) return undefined;
  for (let at = end; at >= 0; at--) {
    if (plain[at] === ")") depth++;
    if (depth === 1 && "(,".includes(plain[at])) {
      types.push(plain.slice(at + 1, end).trim());
      end = at;
    }
    // An empty template parameter pack leaves an empty item in the list.
    if (plain[at] === "(" && --depth === 0) return types.filter(Boolean).reverse();
  }
  return undefined;
}

/** The `USE` for a type, or undefined if it is not a pointer to data. A demangler prints `const` after its type. */
function useOf(type: string): number | undefined {
  const toArray = /^([^()]*)\(([*&])\) \[[^()]*$/.exec(type);
  const levels = (toArray ? toArray[1] + toArray[2] : type).split(/[*&]+?/).slice(0, -1);
  if (levels.length === 0 || levels.some((level) => level.includes("("))) return undefined;
  const isWritable = levels.map((level) => !/\bconst\b/.test(level));
  const own = (isWritable.pop() ? USE.writes : USE.reads) | (/\bvolatile\b/.test(levels.at(-1)!) ? USE.signals : 0);
  if (isWritable.length === 0) return own;
  return own | USE.readsBeyond | (isWritable.includes(true) ? USE.writesBeyond : 0);
}

function pointersIn({ offset, bytes }: Field, type: string | undefined): Pointer[] {
  const use = type !== undefined && bytes === ADDRESS_BYTES ? useOf(type) : undefined;
  if (use !== undefined) return [{ offset, use }];
  if (type === "double") return [];
  const pointers: Pointer[] = [];
  const first = Math.ceil(offset / ADDRESS_BYTES) * ADDRESS_BYTES;
  for (let at = first; at + ADDRESS_BYTES <= offset + bytes; at += ADDRESS_BYTES)
    pointers.push({ offset: at, use: USE.unknown });
  return pointers;
}

export function kernelsByName(layouts: readonly Layout[]): Kernel[] {
  const signatures = demangled(layouts.map(({ name }) => name.replace(STATIC_PREFIX, "")));
  return layouts.map((layout, index) => {
    const signature = signatures[index];
    const named = signature === undefined ? undefined : parameterTypes(signature);
    const types = named?.length === layout.parameters.length ? named : [];
    const pointers = layout.parameters.flatMap((field, ordinal) => pointersIn(field, types[ordinal]));
    return { ...layout, basis: "name", pointers, variables: new Map() };
  });
}
