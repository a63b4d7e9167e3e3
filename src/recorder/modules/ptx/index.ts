// Reads from PTX what each kernel does with the addresses that it is given.
// text/ turns the instructions into a few kinds of step, and follow/ finds where addresses go in those.
import type { Module } from "../module.js";
import { Kernels } from "./kernels.js";
import { Program } from "./link.js";
import { readUnit } from "./text/unit.js";

/** Several texts are relocatable units, which are linked. Throws an `InputError` for a text that is plainly no PTX. */
export function readPtx(texts: readonly string[]): Module {
  const title = (index: number): string => (texts.length > 1 ? `PTX text ${index + 1}` : "PTX");
  const program = new Program(texts.map((text, index) => readUnit(text, title(index))));
  const characters = texts.reduce((sum, text) => sum + text.length, 0);
  const kernels = new Kernels(program, characters);
  return { kernels: program.kernels.map((one) => kernels.describe(one)), variables: [...program.variables.values()] };
}
