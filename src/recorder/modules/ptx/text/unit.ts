// Reads one text of PTX into its functions and variables.
import { quote } from "../../../../core/support/index.js";
import { readBody } from "./body.js";
import type { Code } from "./code.js";
import { type Declaration, readAttributes, readDeclarations, STATE_SPACES } from "./declarations.js";
import { isNumber, numberOf, Tokens } from "./tokens.js";

/** With "", a name is private to its unit. */
export type Linkage = "" | ".extern" | ".visible" | ".weak" | ".common";

export interface Routine {
  readonly kind: "routine";
  readonly name: string;
  readonly linkage: Linkage;
  readonly unit: Unit;
  readonly isKernel: boolean;
  readonly parameters: readonly Declaration[];
  readonly mostThreads?: number;
  readonly code: Code;
}

export interface Datum extends Declaration {
  readonly kind: "datum";
  readonly linkage: Linkage;
  readonly unit: Unit;
}

export type Definition = Routine | Datum;

export interface Unit {
  readonly definitions: Map<string, Definition>;
  /** A function's other names. */
  readonly aliases: Map<string, string>;
  /** Whether it was compiled without optimisation, as `.target` says. */
  isDebug: boolean;
}

const LINKAGES = new Set([".extern", ".visible", ".weak", ".common"]);

export function readUnit(text: string, title: string): Unit {
  const tokens = new Tokens(text, title);
  const unit: Unit = { definitions: new Map(), aliases: new Map(), isDebug: false };
  if (!tokens.accept(".version")) {
    tokens.fail(`it must begin with .version, but ${tokens.isAtEnd() ? "is empty" : `has ${quote(tokens.current)}`}`);
  }
  let linkage: Linkage = "";
  while (!tokens.isAtEnd()) {
    const word = tokens.current;
    if (word === ".entry" || word === ".func") readRoutine(tokens, unit, linkage);
    else if (STATE_SPACES.has(word)) {
      for (const one of readDeclarations(tokens)) {
        unit.definitions.set(one.name, { ...one, kind: "datum", linkage, unit });
      }
    } else if (tokens.accept(".alias")) {
      const alias = tokens.take();
      if (tokens.accept(",")) unit.aliases.set(alias, tokens.take());
    } else if (tokens.accept(".target")) {
      do if (tokens.take() === "debug") unit.isDebug = true;
      while (tokens.accept(","));
    } else if (word === "{") tokens.skipBraces();
    else if (word === "}") tokens.fail("a } closes nothing");
    else if (word === "@") tokens.skipLine();
    else tokens.take();
    linkage = LINKAGES.has(word) ? (word as Linkage) : "";
  }
  return unit;
}

function readRoutine(tokens: Tokens, unit: Unit, linkage: Linkage): void {
  const { start } = tokens;
  const isKernel = tokens.take() === ".entry";
  if (tokens.accept(".attribute")) readAttributes(tokens);
  const results = isKernel ? [] : readParameters(tokens);
  if (!tokens.isAtWord()) tokens.fail(`${isKernel ? "an .entry" : "a .func"} has no name`, start);
  const name = tokens.take();
  const parameters = readParameters(tokens);

  let mostThreads: number | undefined;
  while (tokens.current !== "{") {
    const word = tokens.take();
    if (word === ";") return;
    if (word === "" || word === "}" || word === ".entry" || word === ".func") {
      tokens.fail(`${quote(name)} is cut short before its body`, start);
    } else if (word === ".pragma") {
      while (!tokens.isAtEnd() && !tokens.accept(";")) tokens.take();
    } else if (word === ".maxntid" || word === ".reqntid") {
      let threads = 1;
      do threads *= isNumber(tokens.current) ? numberOf(tokens.take()) : NaN;
      while (tokens.accept(","));
      if (threads > 0) mostThreads = Math.min(threads, mostThreads ?? threads);
    } else if (linkage === ".extern" && (LINKAGES.has(tokens.current) || tokens.isAtEnd())) return;
  }
  const code = readBody(tokens, { name, start, isKernel, parameters, results });
  unit.definitions.set(name, { kind: "routine", name, linkage, unit, isKernel, parameters, mostThreads, code });
}

function readParameters(tokens: Tokens): Declaration[] {
  const { start } = tokens;
  const parameters: Declaration[] = [];
  if (!tokens.accept("(")) return parameters;
  while (!tokens.accept(")")) {
    if (STATE_SPACES.has(tokens.current)) parameters.push(...readDeclarations(tokens, true));
    else if (tokens.isAtEnd() || "{};".includes(tokens.take())) tokens.fail("a list of parameters is cut short", start);
  }
  return parameters;
}
