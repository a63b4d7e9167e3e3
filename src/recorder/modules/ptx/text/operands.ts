// Reads the operands of an instruction.
import { isNumber, numberOf, type Tokens } from "./tokens.js";

/** A name, a number, their sum, or a list in brackets. */
export interface Operand {
  /** Empty if the operand has no name. */
  name: string;
  /** NaN if it is no whole number, or an expression that is more than a sum. */
  offset: number;
  /** "[" for an address, whose first part is `name` and `offset`; "{" or "(" for a list; or "". */
  bracket: string;
  items: readonly Operand[];
}

const NO_ITEMS: readonly Operand[] = [];
const DEEPEST_BRACKETS = 16;

/** Reads up to the `close`, which it takes. It stops early at whatever must end the statement. */
export function readOperands(tokens: Tokens, close = ";", depth = 0): Operand[] {
  if (depth > DEEPEST_BRACKETS) tokens.fail("an operand has too many brackets within one another");
  const operands: Operand[] = [];
  let operand: Operand | undefined;
  let sign = 1;
  for (;;) {
    const token = tokens.current;
    if (token === close) tokens.take();
    if (token === close || token === ";" || token === "}" || token === "") return operands;
    const isWord = tokens.isAtWord();
    tokens.take();
    if (token === ",") {
      operand = undefined;
      continue;
    }
    if (!operand) operands.push((operand = { name: "", offset: 0, bracket: "", items: NO_ITEMS }));
    if (isWord) {
      if (isNumber(token)) operand.offset += sign * numberOf(token);
      else if (operand.name === "" && operand.bracket === "") operand.name = token;
      sign = 1;
    } else if (token === "[") {
      const [first] = readOperands(tokens, "]", depth + 1);
      // `array[1]` counts in elements, whose size is not known here.
      operand.offset = operand.name && first?.offset !== 0 ? NaN : (first?.offset ?? 0);
      operand.name ||= first?.name ?? "";
      operand.bracket = token;
    } else if (token === "{" || token === "(") {
      operand.items = readOperands(tokens, token === "{" ? "}" : ")", depth + 1);
      if (operand.name === "") operand.bracket = token;
      else operand.offset = NaN;
    } else if (token === "-") sign = -sign;
    else if (token !== "+" && token !== "|" && token !== "!") operand.offset = NaN;
  }
}
