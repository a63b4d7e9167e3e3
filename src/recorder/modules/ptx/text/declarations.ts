// Reads what declares a register, a parameter or a variable.
import { quote } from "../../../../core/support/index.js";
import { type Initial, readInitial } from "./initial.js";
import { numberOf, type Tokens } from "./tokens.js";

export const STATE_SPACES = new Set([".reg", ".param", ".local", ".shared", ".global", ".const", ".tex"]);

const TYPES = new Map(
  ["b", "u", "s", "f", "bf", "tf"].flatMap((kind) =>
    [1, 2, 4, 8, 16].flatMap((bytes): [string, number][] => [
      [`${kind}${bytes * 8}`, bytes],
      [`${kind}${bytes * 8}x2`, bytes * 2],
    ]),
  ),
);

export interface Declaration {
  readonly name: string;
  /** One of `STATE_SPACES`. */
  readonly space: string;
  /** Such as `u32`, or "" for a predicate. */
  readonly type: string;
  readonly bytes: number;
  readonly align: number;
  /** Whether it is an array or a vector. */
  readonly hasParts: boolean;
  readonly isManaged: boolean;
  /** Whether it has the attribute `.ptr`. */
  readonly isPointer: boolean;
  /** The 4 of `%r<4>`, which declares `%r0` to `%r3`. */
  readonly count?: number;
  readonly initial?: Initial;
}

/** The size of a type such as `u32` or `f16x2`, or 0 for any other word. */
export const bytesOfType = (type: string): number => TYPES.get(type) ?? 0;

export const roundUp = (offset: number, align: number): number => Math.ceil(offset / align) * align;

/** Reads from the state space on. In a list of parameters, a comma ends the declaration. */
export function readDeclarations(tokens: Tokens, isParameter = false): Declaration[] {
  const space = tokens.take();
  let [type, lanes, align, isManaged, isPointer] = ["", 1, 0, false, false];
  while (tokens.isAtDirective()) {
    const word = tokens.take().slice(1);
    if (word === "align") {
      const bytes = readSize(tokens);
      // After .ptr, it is the alignment of what is pointed to.
      if (!isPointer) align = bytes;
    } else if (word === "attribute") isManaged = readAttributes(tokens).includes(".managed");
    else if (word === "ptr") isPointer = true;
    else if (bytesOfType(word) > 0) type = word;
    else if (/^v\d$/.test(word)) lanes = Number(word[1]);
    else if (/^(tex|surf|sampler)ref$/.test(word)) type = "b64";
  }
  const elementBytes = (bytesOfType(type) || 1) * lanes;
  align ||= elementBytes;

  const declarations: Declaration[] = [];
  do {
    if (!tokens.isAtWord()) tokens.fail(`a declaration in ${space} has no name`);
    const name = tokens.take();
    const count = tokens.accept("<") ? readSize(tokens, ">") : undefined;
    const lengths: number[] = [];
    while (tokens.accept("[")) lengths.push(tokens.accept("]") ? 0 : readSize(tokens, "]"));
    const shape = lanes > 1 ? [...lengths, lanes] : lengths;
    const initial = tokens.accept("=") ? readInitial(tokens, type, shape) : undefined;
    if (lengths[0] === 0 && initial) lengths[0] = initial.rows;
    const bytes = lengths.reduce((product, length) => product * length, elementBytes);
    if (!Number.isSafeInteger(bytes)) tokens.fail(`${quote(name)} is too large`);
    const hasParts = shape.length > 0;
    declarations.push({ name, space, type, bytes, align, hasParts, isManaged, isPointer, count, initial });
  } while (!isParameter && tokens.accept(","));
  return declarations;
}

/** Reads the brackets after `.attribute`. */
export function readAttributes(tokens: Tokens): string[] {
  const words: string[] = [];
  let depth = 0;
  do {
    const word = tokens.take();
    if (word === "(") depth++;
    else if (word === ")") depth--;
    else words.push(word);
  } while (depth > 0 && !tokens.isAtEnd());
  return words;
}

function readSize(tokens: Tokens, close?: string): number {
  let size = 1;
  do {
    size *= numberOf(tokens.current);
    if (tokens.isAtEnd()) tokens.fail("the text ends within a declaration");
    if (!(size >= 0)) tokens.fail(`${quote(tokens.current)} stands where a size should`);
    tokens.take();
  } while (tokens.accept("*"));
  if (close && !tokens.accept(close)) tokens.fail(`a ${close} is missing after a size`);
  return size;
}
