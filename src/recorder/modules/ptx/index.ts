// Reads from PTX what each kernel does with the addresses that it is given.
import { type Field, type Kernel, type Module, USE } from "../module.js";
import { Program } from "./link.js";
import { roundUp } from "./text/declarations.js";
import { readUnit, type Routine } from "./text/unit.js";

/** Several texts are relocatable units, which are linked. Throws an `InputError` for a text that is plainly no PTX. */
export function readPtx(texts: readonly string[]): Module {
  const title = (index: number): string => (texts.length > 1 ? `PTX text ${index + 1}` : "PTX");
  const program = new Program(texts.map((text, index) => readUnit(text, title(index))));
  return { kernels: program.kernels.map((one) => describe(program, one)), variables: [...program.variables.values()] };
}

function describe(program: Program, kernel: Routine): Kernel {
  let end = 0;
  const parameters = kernel.parameters.map(({ bytes, align }): Field => {
    const offset = roundUp(end, align);
    end = offset + bytes;
    return { offset, bytes };
  });
  const { definitions, sharedBytes } = program.reach([kernel], () => {});
  const pointers = Array.from({ length: Math.min(end, 32768) >> 3 }, (_, at) => ({ offset: at * 8, use: USE.unknown }));
  const variables = new Map<string, number>();
  for (const one of definitions) if (program.variables.has(one)) variables.set(one.name, USE.unknown);
  const { name, mostThreads } = kernel;
  return { name, basis: "ptx", parameters, pointers, variables, sharedBytes, ...(mostThreads && { mostThreads }) };
}
