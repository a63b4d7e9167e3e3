// Picks the user's own frame from each native stack.
import { basename } from "node:path";
import { entryOf } from "../../core/support/index.js";
import { baseName, withoutSignature } from "./cpp-names.js";
import { type Owner, ownerOfFrame, ownerOfModule } from "./owners.js";
import { lineText, type Site } from "./site.js";
import { readSymbols, type SourceFrame, type Symbols } from "./symbols.js";

export interface Address {
  readonly module: string;
  readonly offset: number;
}

interface Frame extends SourceFrame, Address {
  readonly owner: Owner;
  /** Whether a tool has read its module. */
  readonly isRead: boolean;
}

/**
 * For `k<<<…>>>(…)`, nvcc calls a host function named `k`, whose line is that of the kernel's definition. That calls a
 * stub whose name holds the kernel's. The optimiser may remove `k`'s frame, so the stub's caller is checked by name.
 */
function isKernelsHostFunction(frame: Frame, callee: Frame | undefined): boolean {
  if (!callee?.name.includes("__device_stub_")) return false;
  const name = baseName(frame.name);
  return callee.name.includes(`${name.length}${name}`) || baseName(callee.name) === `__wrapper__device_stub_${name}`;
}

/** Gives the frames at an address, innermost first. It runs the tool once for each module that may be the user's. */
function frameFinder(stacks: Iterable<readonly Address[]>, troubles: Set<string>): (address: Address) => Frame[] {
  const offsetsOf = new Map<string, Set<number>>();
  for (const stack of stacks)
    for (const { module, offset } of stack) entryOf(offsetsOf, module, () => new Set<number>()).add(offset);

  const framesOf = new Map<string, Map<number, Frame[]>>();
  for (const [module, offsets] of offsetsOf) {
    const owner = ownerOfModule(module);
    const symbols: Symbols = owner ? new Map() : readSymbols(module, offsets, troubles);
    const framesAt = (offset: number): Frame[] =>
      (symbols.get(offset) ?? [{ name: "" }]).map(({ name: signature, source }) => {
        const name = withoutSignature(signature);
        return {
          module,
          offset,
          name,
          source,
          isRead: symbols.size > 0,
          owner: owner ?? ownerOfFrame({ name, source }),
        };
      });
    framesOf.set(module, new Map([...offsets].map((offset) => [offset, framesAt(offset)])));
  }
  return ({ module, offset }) => framesOf.get(module)?.get(offset) ?? [];
}

function frameText({ name, source, module, offset }: Frame): string {
  if (source) return lineText(source.file, source.line);
  const address = `${basename(module)}+0x${offset.toString(16)}`;
  return name ? `${name} (${address})` : address;
}

function siteOf(stack: readonly Frame[], troubles: Set<string>): Site | undefined {
  const frames = stack.filter((frame, at) => frame.owner !== "runtime" && !isKernelsHostFunction(frame, stack[at - 1]));
  const chosen =
    frames.find(({ owner }) => owner === "user") ?? frames.find(({ owner }) => owner === "unknown") ?? frames.at(0);
  if (!chosen) return undefined;
  if (chosen.owner === "unknown" && chosen.isRead)
    troubles.add(
      `${chosen.module} has no debug information, so its lines are not known. ` +
        "Build it with -g, or in Cargo with debug = true, and do not strip it.",
    );
  return { text: frameText(chosen), isDirect: chosen === frames[0] && chosen.owner !== "library" };
}

/** A stack with only the runtime's frames has no site. Adds to `troubles` the reason why a site has no line. */
export function nativeSites(stacks: ReadonlyMap<number, readonly Address[]>, troubles: Set<string>): Map<number, Site> {
  const framesAt = frameFinder(stacks.values(), troubles);
  const sites = new Map<number, Site>();
  for (const [place, stack] of stacks) {
    const site = siteOf(stack.flatMap(framesAt), troubles);
    if (site) sites.set(place, site);
  }
  return sites;
}
