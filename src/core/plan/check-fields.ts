import { didYouMean, InputError, isJsonObject, quote } from "../support/index.js";
import { type Field, showValue } from "./fields.js";

function mismatch(field: Field, value: unknown): string {
  if (Array.isArray(value) && ["names", "ranges", "sizes"].includes(field.type)) {
    const index = value.findIndex((item) => !field.fits([item]));
    const item: unknown = value[index];
    if (field.type !== "ranges" || !isJsonObject(item)) return `but item ${index + 1} is ${showValue(item)}.`;
    const wrong = Object.keys(item).find((key) => !field.fits([{ of: "a", [key]: item[key] }]));
    return `but item ${index + 1} has ${wrong === undefined ? `no "of"` : `${quote(wrong)}: ${showValue(item[wrong])}`}.`;
  }
  const words = "choices" in field ? field.choices.filter((choice) => typeof choice === "string") : [];
  return `not ${showValue(value)}.${typeof value === "string" ? didYouMean(value, words) : ""}`;
}

/** Checks objects against the fields of one op, or of the header. `tag` is the key that says which it is. */
export class FieldChecker {
  /** In one fixed shape, since checking is on the path of every op. */
  private readonly rules = new Map<string, { field: Field; fits: Field["fits"]; required: boolean }>();
  private requiredCount = 0;

  constructor(
    private readonly subject: string,
    private readonly tag: string,
    private readonly fields: Record<string, Field>,
    /** Fields that are allowed too, but are not suggested in the error for an unknown field. */
    unlisted: Record<string, Field> = {},
  ) {
    for (const [key, field] of Object.entries({ ...fields, ...unlisted })) {
      this.rules.set(key, { field, fits: field.fits, required: !field.optional });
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
      if (!rule.fits(value)) {
        throw new InputError(
          `"${key}" of ${this.subject} must be ${rule.field.expected}, ${mismatch(rule.field, value)}`,
        );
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
