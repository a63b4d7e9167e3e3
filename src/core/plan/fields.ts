// The sorts of value that an op's fields take. Each says how it is checked, how it is asked for, and its JSON Schema.
import { describeValue, isJsonObject, isPowerOfTwo } from "../support/index.js";

/** The namespaces of a plan. */
export type NameSpace = "buffer" | "stream" | "event" | "graph" | "stamp" | "context" | "scope" | "draft" | "node";

/** A whole buffer by its name, or a part of one. */
export type BufferRange = string | { readonly of: string; readonly offset?: number; readonly bytes?: number };

export const bufferOf = (range: BufferRange): string => (typeof range === "string" ? range : range.of);

export type Schema = Record<string, unknown>;

type Shape =
  | { readonly type: "name" | "names" | "ranges"; readonly space: NameSpace; readonly binds?: true }
  | { readonly type: "choice"; readonly choices: readonly (string | number)[] }
  | { readonly type: "integer" | "power-of-two" | "sizes" | "hex" | "text" | "flag" };

type Fits = (value: unknown) => boolean;

/** One field of an op. `Value` exists only for the compiler, which derives each op's type from it. */
export type Field<Value = unknown, Optional extends boolean = boolean> = Shape & {
  readonly optional: Optional;
  readonly expected: string;
  readonly fits: Fits;
  readonly schema: Schema;
  readonly value?: Value;
};

const MAX_SIZE = Number.MAX_SAFE_INTEGER;
const NAME = { type: "string", minLength: 1 };
const SIZE = { type: "integer", minimum: 0, maximum: MAX_SIZE };
const HEX_DIGITS = /^[0-9a-fA-F]*$/;

const isText = (value: unknown): value is string => typeof value === "string";
const isName: Fits = (value) => isText(value) && value !== "";
const isSize = (value: unknown): value is number => Number.isSafeInteger(value) && (value as number) >= 0;
const isHex: Fits = (value) => isText(value) && value.length % 2 === 0 && HEX_DIGITS.test(value);
// Not `every`, which passes over the holes of a sparse list.
const isNames: Fits = (value) => Array.isArray(value) && value.findIndex((item) => !isName(item)) < 0;
const isSizes: Fits = (value) => Array.isArray(value) && value.findIndex((item) => !isSize(item)) < 0;
const isRanges: Fits = (value) => Array.isArray(value) && value.findIndex((item) => !isRange(item)) < 0;

function isRange(value: unknown): boolean {
  if (!isJsonObject(value)) return isName(value);
  const { of, offset = 0, bytes = 0, ...others } = value;
  return isName(of) && isSize(offset) && isSize(bytes) && Object.keys(others).length === 0;
}

/** A value from a plan. A number this large was rounded when it was read, so its digits would mislead. */
export function showValue(value: unknown): string {
  return typeof value === "number" && value > MAX_SIZE ? "a number over 2^53 - 1" : describeValue(value);
}

function required<Value>(shape: Shape, expected: string, fits: Fits, schema: Schema): Field<Value, false> {
  return { optional: false, expected, fits, schema, ...shape };
}

export const optional = <Value>(field: Field<Value, false>): Field<Value, true> => ({ ...field, optional: true });
/** Marks a field whose name the op defines. The names in other fields must have been defined already. */
export const binding = <Value>(field: Field<Value, false>): typeof field => Object.assign({ binds: true }, field);

export const name = (space: NameSpace): Field<string, false> =>
  required({ type: "name", space }, "a name (text that is not empty)", isName, NAME);
export const names = (space: NameSpace): Field<readonly string[], false> =>
  required({ type: "names", space }, "a list of names", isNames, { type: "array", items: NAME });
export const sizes = (): Field<readonly number[], false> =>
  required({ type: "sizes" }, "a list of whole numbers from 0 to 2^53 - 1", isSizes, { type: "array", items: SIZE });
export const hex = (): Field<string, false> =>
  required({ type: "hex" }, "pairs of hex digits", isHex, { type: "string", pattern: "^([0-9a-fA-F]{2})*$" });
export const text = (): Field<string, false> => required({ type: "text" }, "text", isText, { type: "string" });
export const flag = (): Field<boolean, false> =>
  required({ type: "flag" }, "true or false", (value) => typeof value === "boolean", { type: "boolean" });

export function ranges(): Field<readonly BufferRange[], false> {
  const properties = { of: NAME, offset: SIZE, bytes: SIZE };
  const part = { type: "object", properties, required: ["of"], additionalProperties: false };
  const expected = `a list of names, or of parts such as {"of":"a","offset":0,"bytes":4}`;
  const schema = { type: "array", items: { oneOf: [NAME, part] } };
  return required({ type: "ranges", space: "buffer" }, expected, isRanges, schema);
}

export const label = (): Field<string, false> => required({ type: "text" }, "text that is not empty", isName, NAME);

export function integer(max = MAX_SIZE): Field<number, false> {
  const expected = `a whole number from 0 to ${max === MAX_SIZE ? "2^53 - 1" : max}`;
  return required({ type: "integer" }, expected, (value) => isSize(value) && value <= max, { ...SIZE, maximum: max });
}

export function powerOfTwo(max: number): Field<number, false> {
  const fits: Fits = (value) => isPowerOfTwo(value) && value <= max;
  const all = Array.from({ length: Math.log2(max) + 1 }, (_, power) => 2 ** power);
  return required({ type: "power-of-two" }, `a power of two from 1 to ${max}`, fits, { enum: all });
}

export function choice<const Choice extends string | number>(...choices: Choice[]): Field<Choice, false> {
  const fits: Fits = (value) => choices.includes(value as Choice);
  return required({ type: "choice", choices }, `one of ${choices.map(showValue).join(", ")}`, fits, { enum: choices });
}
