import { describeValue, isPowerOfTwo } from "../support/arguments.js";
import { InputError } from "../support/errors.js";
import { didYouMean } from "../support/suggest.js";
import { quote } from "../support/text.js";
import type { Field } from "./fields.js";

const HEX_DIGITS = /^[0-9a-fA-F]*$/;

const isName = (value: unknown): boolean => typeof value === "string" && value !== "";
const isSize = (value: unknown): boolean => Number.isSafeInteger(value) && (value as number) >= 0;

function isListOf(value: unknown, isItem: (item: unknown) => boolean): boolean {
  if (!Array.isArray(value)) return false;
  for (const item of value) if (!isItem(item)) return false;
  return true;
}

/** A field in one fixed shape, since checking is on the path of every op. */
interface Rule {
  readonly type: Field["type"];
  readonly required: boolean;
  readonly max: number;
  readonly choices: readonly unknown[];
}

function fits(rule: Rule, value: unknown): boolean {
  switch (rule.type) {
    case "name":
      return isName(value);
    case "integer":
      return isSize(value) && (value as number) <= rule.max;
    case "text":
      return typeof value === "string";
    case "names":
      return isListOf(value, isName);
    case "sizes":
      return isListOf(value, isSize);
    case "choice":
      return rule.choices.includes(value);
    case "power-of-two":
      return isPowerOfTwo(value) && value <= rule.max;
    case "hex":
      return typeof value === "string" && value.length % 2 === 0 && HEX_DIGITS.test(value);
    case "flag":
      return typeof value === "boolean";
  }
}

function expectation({ type, max, choices }: Rule): string {
  const largest = max === Number.MAX_SAFE_INTEGER ? "2^53 - 1" : max;
  return {
    name: "a name (text that is not empty)",
    names: "a list of names",
    integer: `a whole number from 0 to ${largest}`,
    sizes: `a list of whole numbers from 0 to ${largest}`,
    "power-of-two": `a power of two from 1 to ${largest}`,
    choice: `one of ${choices.map(showValue).join(", ")}`,
    hex: "pairs of hex digits",
    text: "text",
    flag: "true or false",
  }[type];
}

/** A value from a plan. A number this large was rounded when it was read, so its digits would mislead. */
export function showValue(value: unknown): string {
  return typeof value === "number" && value > Number.MAX_SAFE_INTEGER ? "a number over 2^53 - 1" : describeValue(value);
}

function mismatch(rule: Rule, value: unknown): string {
  if (Array.isArray(value) && (rule.type === "names" || rule.type === "sizes")) {
    const index = value.findIndex((item) => !fits(rule, [item]));
    return `but item ${index + 1} is ${showValue(value[index])}.`;
  }
  const words = rule.choices.filter((choice) => typeof choice === "string");
  return `not ${showValue(value)}.${typeof value === "string" ? didYouMean(value, words) : ""}`;
}

/** Checks objects against the fields of one op, or of the header. `tag` is the key that says which it is. */
export class FieldChecker {
  private readonly rules = new Map<string, Rule>();
  private requiredCount = 0;

  constructor(
    private readonly subject: string,
    private readonly tag: string,
    private readonly fields: Record<string, Field>,
    /** Fields that are allowed too, but would only confuse in the answer to a slip. */
    unlisted: Record<string, Field> = {},
  ) {
    for (const [key, field] of Object.entries({ ...fields, ...unlisted })) {
      const max = "max" in field ? field.max : Number.MAX_SAFE_INTEGER;
      const choices = "choices" in field ? field.choices : [];
      this.rules.set(key, { type: field.type, required: !field.optional, max, choices });
      if (!field.optional) this.requiredCount++;
    }
  }

  check(object: Record<string, unknown>): void {
    let requiredSeen = 0;
    for (const key in object) {
      if (key === this.tag) continue;
      const rule = this.rules.get(key);
      if (rule === undefined) throw this.unknownField(key);
      const value = object[key];
      if (value === undefined) continue;
      if (!fits(rule, value)) {
        throw new InputError(`"${key}" of ${this.subject} must be ${expectation(rule)}, ${mismatch(rule, value)}`);
      }
      if (rule.required) requiredSeen++;
    }
    if (requiredSeen === this.requiredCount) return;
    const missing = [...this.rules].filter(([key, rule]) => rule.required && object[key] === undefined);
    throw new InputError(`Missing from ${this.subject}: ${missing.map(([key]) => `"${key}"`).join(", ")}.`);
  }

  private unknownField(key: string): InputError {
    const known = Object.keys(this.fields);
    const help = didYouMean(key, known) || ` Its fields are ${known.join(", ")}.`;
    return new InputError(`There is no field ${quote(key)} in ${this.subject}.${help}`);
  }
}
