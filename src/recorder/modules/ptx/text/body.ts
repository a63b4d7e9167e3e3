// Reads a function's body into blocks of steps.
import { quote } from "../../../../core/support/index.js";
import { Builder } from "./builder.js";
import type { Block, Code } from "./code.js";
import { type Declaration, readDeclarations, STATE_SPACES } from "./declarations.js";
import { lower } from "./instructions.js";
import { Opcodes } from "./opcodes.js";
import { readOperands } from "./operands.js";
import { Scope } from "./scopes.js";
import { isNumber, type Tokens } from "./tokens.js";

export interface Heading {
  readonly name: string;
  /** Where it is in the text. */
  readonly start: number;
  readonly isKernel: boolean;
  readonly parameters: readonly Declaration[];
  readonly results: readonly Declaration[];
}

/** Limits nesting, since each name is looked up through all the scopes around it. */
const DEEPEST_SCOPE = 64;
const IN_PLACE = new Set([",", "+", "inlined_at"]);
const opcodes = new Opcodes();

/** Reads from the opening brace to the closing one. */
export function readBody(tokens: Tokens, heading: Heading): Code {
  const builder = new Builder();
  const results = declareHeading(builder, heading);
  const jumps: { block: Block; scope: Scope; label: string }[] = [];
  const jump = (label: string): number => jumps.push({ block: builder.block, scope: builder.scope, label });
  let depth = 0;

  do {
    const word = tokens.current;
    builder.isGuarded = false;
    if (word === "" || word === ".entry") {
      tokens.fail(`${quote(heading.name)} is cut short: its { is never closed`, heading.start);
    } else if (tokens.accept("{")) {
      if (++depth > DEEPEST_SCOPE) builder.code.isUnderstood = false;
      else if (depth > 1) builder.scope = new Scope(builder.scope);
    } else if (tokens.accept("}")) {
      if (depth-- <= DEEPEST_SCOPE) builder.scope = builder.scope.outer ?? builder.scope;
    } else if (tokens.isAtDirective()) {
      if (STATE_SPACES.has(word)) for (const one of readDeclarations(tokens)) builder.declare(one);
      else if (word === ".loc" || word === ".file") skipPlace(tokens);
      else if (tokens.accept(".branchtargets")) for (const { name } of readOperands(tokens)) jump(name);
      else if (word === ".pragma" || word.startsWith(".call")) readOperands(tokens);
      else tokens.take();
    } else if (word === "@" || tokens.isAtWord()) readStatement();
    else tokens.take();
  } while (depth > 0);

  builder.emit("return", [...results]);
  for (const { block, scope, label } of jumps) {
    const target = scope.findLabel(label);
    if (target) block.next.push(target);
    else builder.code.isUnderstood = false;
  }
  return builder.code;

  function readStatement(): void {
    if (tokens.accept("@")) {
      builder.isGuarded = true;
      tokens.accept("!");
      tokens.take();
    }
    let word = tokens.take();
    if (tokens.accept(":")) {
      (builder.scope.labels ??= new Map()).set(word, builder.startBlock(true));
      return;
    }
    while (tokens.isAtDirective()) word += tokens.take();
    const opcode = opcodes.read(word);
    const operands = readOperands(tokens);
    if (opcode.name === "bra") jump(operands[0]?.name);
    else if (opcode.name === "brx") jump(operands[1]?.name);
    else if (opcode.name === "ret") builder.emit("return", [...results]);
    else if (opcode.name !== "exit") return lower(builder, opcode, operands);
    builder.startBlock(builder.isGuarded);
  }
}

/** Gives the registers of the results. */
function declareHeading(builder: Builder, { isKernel, parameters, results }: Heading): number[] {
  parameters.forEach(({ name, space, hasParts, bytes }, index) => {
    const register = isKernel ? builder.fix({ kind: "parameter", index }) : builder.compute("argument", [], 8, index);
    const kind = space === ".reg" ? "register" : isKernel || hasParts ? "memory" : "scalar";
    builder.scope.names.set(name, { register, kind, bytes });
  });
  for (const result of results) builder.declare(result);
  return results.flatMap(({ name }) => builder.find(name)?.register ?? []);
}

/** A `.loc` has no semicolon, and an instruction may follow on its line. */
function skipPlace(tokens: Tokens): void {
  tokens.take();
  for (;;) {
    if (tokens.accept("function_name")) tokens.take();
    else if (isNumber(tokens.current) || IN_PLACE.has(tokens.current)) tokens.take();
    else return;
  }
}
