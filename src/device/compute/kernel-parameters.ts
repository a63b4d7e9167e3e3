// A kernel's declared `parameters`, and the check of a launch against them.
import { dtypeInfo } from "../../core/dtypes/dtypes.js";
import type { Dtype } from "../../core/dtypes/dtypes.js";
import { count, describeValue, InputError, quote, requireList } from "../../core/support/index.js";
import { type Argument, isUse } from "./kernel-arguments.js";

/** Parameters and arguments are compared in this text form, which the error message also shows. */
const valueWords = (type: string): string => `"${type}"`;
const bufferWords = (use: string, dtype: string): string => `{ ${use}: "${dtype}" }`;

function wordsOfParameter(parameter: unknown, index: number): string {
  if (typeof parameter === "string") {
    if (parameter !== "bytes") dtypeInfo(parameter as Dtype);
    return valueWords(parameter);
  }
  const entries = Object.entries(parameter ?? {});
  if (entries.length === 1 && isUse(entries[0][0])) {
    const [[use, dtype]] = entries as [string, Dtype][];
    dtypeInfo(dtype);
    return bufferWords(use, dtype);
  }
  throw new InputError(
    `Parameter ${index + 1} must be a dtype, "bytes", or one of read, write, update and atomic with a dtype, ` +
      `such as { read: "f32" }. It is ${describeValue(parameter)}.`,
  );
}

export function wordsOfParameters(parameters: unknown): string[] {
  requireList("parameters", parameters);
  return Array.from(parameters, wordsOfParameter);
}

export function requireParameters(kernel: string, parameters: readonly string[], given: readonly Argument[]): void {
  if (given.length !== parameters.length) {
    throw new InputError(`${quote(kernel)} takes ${count(parameters.length, "argument")}, not ${given.length}.`);
  }
  given.forEach((argument, index) => {
    const words = "bytes" in argument ? valueWords(argument.type) : bufferWords(argument.use, argument.operand.dtype);
    if (words === parameters[index]) return;
    throw new InputError(
      `Argument ${index + 1} of ${quote(kernel)} is declared as ${parameters[index]}, and given as ${words}.`,
    );
  });
}
