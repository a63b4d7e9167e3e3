// Turns the editor's text into the user's `make`. It runs in the worker.
import { parse, type Program } from "acorn";
import { Extents } from "memtwin";
import type { MakeAllocator } from "memtwin/testing";

const FILE_NAME = "allocator.js";

/** Why the code cannot run, and on which line, where that is known. */
export class CodeError extends Error {
  constructor(
    message: string,
    readonly line?: number,
  ) {
    super(message);
  }
}

/** The innermost line of the user's code in the stack of what it threw. */
export function lineThatThrew(thrown: unknown): number | undefined {
  const line = thrown instanceof Error && new RegExp(`${FILE_NAME}:(\\d+):`).exec(thrown.stack ?? "")?.[1];
  return line ? Number(line) : undefined;
}

/** A browser's own SyntaxError has no line, so the code goes through a parser first. */
function parsed(source: string): Program {
  try {
    return parse(source, { ecmaVersion: "latest", sourceType: "module", locations: true });
  } catch (error) {
    const { message, loc } = error as SyntaxError & { loc?: { line: number } };
    throw new CodeError(`SyntaxError: ${message.replace(/ \(\d+:\d+\)$/, "")}.`, loc?.line);
  }
}

/** Code is often pasted from a module. Spaces take the place of each `export`, so that the lines keep their numbers. */
function withoutExports(source: string): string {
  let script = source;
  for (const node of parsed(source).body) {
    if (node.type === "ImportDeclaration") {
      throw new CodeError("The page cannot import anything. Extents is already in scope.", node.loc!.start.line);
    }
    if (!node.type.startsWith("Export")) continue;
    const end = ("declaration" in node && node.declaration?.start) || node.end;
    script = script.slice(0, node.start) + script.slice(node.start, end).replace(/./g, " ") + script.slice(end);
  }
  return script;
}

export function compile(source: string): MakeAllocator {
  const body = `"use strict"; {${withoutExports(source)}\n;return typeof make === "function" && make;}`;
  let make: unknown;
  try {
    // Unlike `new Function`, an indirect `eval` adds no lines above the code.
    const define = (0, eval)(`(function (Extents) {${body}})\n//# sourceURL=${FILE_NAME}`) as (
      ...scope: unknown[]
    ) => unknown;
    make = define(Extents);
  } catch (error) {
    throw new CodeError(String(error), lineThatThrew(error));
  }
  if (typeof make !== "function") throw new CodeError("The code must define a function make(capacity, align).");
  return make as MakeAllocator;
}
