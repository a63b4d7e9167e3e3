import { messageOf, orElse } from "../../core/support/index.js";
import { textAt } from "./bytes.js";
import { type Cubin, readCubin } from "./cubin.js";
import { readWithCuobjdump } from "./cuobjdump.js";
import { isCubin } from "./elf.js";
import { ImageError, LOAD_STATUS } from "./errors.js";
import { type Code, isFatbin, readFatbin } from "./fatbin.js";
import type { Module } from "./module.js";
import { readPtx } from "./ptx/index.js";
import { kernelsByName } from "./signatures.js";

async function codeInFatbin(image: Buffer): Promise<Code> {
  try {
    return readFatbin(image);
  } catch (ownError) {
    return readWithCuobjdump(image).catch((error: unknown) => {
      throw new ImageError(`${messageOf(ownError)}, and ${messageOf(error)}`);
    });
  }
}

async function codeIn(image: Buffer): Promise<Code> {
  if (isFatbin(image)) return codeInFatbin(image);
  if (isCubin(image)) return { cubin: image };
  const ptx = textAt(image);
  if (!ptx.includes(".version")) throw new ImageError("it is neither PTX, a cubin nor a fatbin");
  return { ptx };
}

/** Unreadable PTX is an error only where there is no cubin to fall back on. */
function moduleInPtx(codes: readonly Code[]): Module {
  const texts = codes.flatMap(({ ptx }) => ptx ?? []);
  try {
    if (texts.length > 0) return readPtx(texts);
  } catch (error) {
    if (codes.some(({ ptx, cubin }) => ptx !== undefined && !cubin))
      throw new ImageError(`its PTX cannot be read: ${messageOf(error)}`, LOAD_STATUS.invalidPtx);
  }
  return { kernels: [], variables: [] };
}

/** An unreadable cubin is an error only where there is no readable PTX to fall back on. */
function cubinIn({ ptx, cubin }: Code, isPtxRead: boolean): Cubin | undefined {
  if (!cubin) return undefined;
  return ptx !== undefined && isPtxRead ? orElse(() => readCubin(cubin), undefined) : readCubin(cubin);
}

/** The first of each name. */
function distinct<Item extends { readonly name: string }>(items: readonly Item[]): Item[] {
  const seen = new Set<string>();
  return items.filter(({ name }) => !seen.has(name) && seen.add(name));
}

/** Each image is PTX text, a cubin or a fatbin. Several are the parts of one program, as with -rdc. */
export async function readImages(images: readonly Buffer[]): Promise<Module> {
  const codes: Code[] = [];
  for (const image of images) codes.push(await codeIn(image));
  if (!codes.some(({ ptx, cubin }) => ptx ?? cubin))
    throw new ImageError("it holds neither PTX nor machine code", LOAD_STATUS.noBinary);

  const fromPtx = moduleInPtx(codes);
  const cubins = codes.flatMap((code) => cubinIn(code, fromPtx.kernels.length > 0) ?? []);
  const layouts = distinct(cubins.flatMap(({ kernels }) => kernels));
  const compiled = new Set(layouts.map(({ name }) => name));
  const mayLackBodies = codes.some(({ isPtxOlder }) => isPtxOlder);
  const understood = fromPtx.kernels.filter(({ name, parameters, pointers, variables }) => {
    const isIdle = parameters.length > 0 && pointers.length === 0 && variables.size === 0;
    return !(isIdle && mayLackBodies && compiled.has(name));
  });
  const names = new Set(understood.map(({ name }) => name));
  return {
    kernels: [...understood, ...kernelsByName(layouts.filter(({ name }) => !names.has(name)))],
    variables: distinct([...fromPtx.variables, ...cubins.flatMap(({ variables }) => variables)]),
    architecture: codes.find(({ architecture }) => architecture)?.architecture,
  };
}
