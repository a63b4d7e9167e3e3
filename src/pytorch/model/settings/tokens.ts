import { InputError, quote } from "../../../core/support/index.js";
import type { TorchVersion } from "../versions.js";

/**
 * The release that replaced PyTorch's settings parser. The new parser reads 64-bit numbers, and accepts any token where
 * a colon or comma belongs.
 */
export const NEW_PARSER: TorchVersion = 210;

const DECIMAL = /^[\t-\r]*([+-]?(\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)/i;
const HEXADECIMAL = /^[\t-\r]*([+-]?)0x(?=\.?[\da-f])([\da-f]*)\.?([\da-f]*)(?:p([+-]?\d+))?/i;
const LEAST_NORMAL = 2 ** -1022;

/** As C++'s `stod`: the number that the text starts with. NaN if there is none, or if it underflows a double. */
export function leadingReal(text: string): number {
  const [hexadecimal, sign, whole, part, exponent = "0"] = HEXADECIMAL.exec(text) ?? [];
  const [, decimal, mantissa = ""] = DECIMAL.exec(text) ?? [];
  const value = hexadecimal
    ? parseInt(sign + whole + part, 16) * 2 ** (Number(exponent) - 4 * part.length)
    : Number(decimal);
  return Math.abs(value) < LEAST_NORMAL && /[1-9a-f]/i.test(hexadecimal ? whole + part : mantissa) ? NaN : value;
}

/** A settings string, cut up and read as one release of PyTorch does it. */
export class Tokens {
  readonly all: readonly string[];
  at = 0;
  /** The key whose value is being read, for messages. */
  key = "";

  constructor(
    config: string,
    readonly version: TorchVersion,
  ) {
    this.all = config.replace(version < NEW_PARSER ? / /g : /[\t-\r ]/g, "").match(/[,:[\]]|[^,:[\]]+/g) ?? [];
  }

  get done(): boolean {
    return this.at >= this.all.length;
  }

  next(): string {
    if (this.done) throw new InputError(`The settings end before the value of ${this.key} does.`);
    return this.all[this.at++];
  }

  /** Takes the next token if it is this one. */
  takes(token: string): boolean {
    const found = this.all[this.at] === token;
    if (found) this.at++;
    return found;
  }

  separator(wanted: "," | ":"): void {
    const found = this.next();
    if (found !== wanted && this.version < NEW_PARSER) {
      throw new InputError(`In ${this.key}, ${quote(found)} stands where ${quote(wanted)} belongs.`);
    }
  }

  refuse(wanted: string, value: string): never {
    throw new InputError(`${this.key} takes ${wanted}, not ${quote(value)}.`);
  }

  flag(): boolean {
    const text = this.next();
    return text === "True" || (text !== "False" && this.refuse("True or False", text));
  }

  real(wanted: string, allows: (value: number) => boolean): number {
    const text = this.next();
    const value = leadingReal(text);
    return allows(value) ? value : this.refuse(wanted, text);
  }

  /** As `stoi` or `stoull` into a `size_t`: what follows the digits is ignored, and a negative number wraps round. */
  whole(wanted: string, allows: (value: bigint) => boolean, text = this.next()): number {
    const [, digits] = /^[\t-\r]*([+-]?\d+)/.exec(text) ?? this.refuse(wanted, text);
    const signed = BigInt(digits);
    const fits = this.version < NEW_PARSER ? BigInt.asIntN(32, signed) === signed : signed ** 2n < 2n ** 128n;
    const value = BigInt.asUintN(64, signed);
    return fits && allows(value) ? Number(value) : this.refuse(wanted, text);
  }
}
