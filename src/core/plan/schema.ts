import type { Field } from "./fields.js";
import { allFieldsOf, HEADER_FIELDS, OP_NAMES, OP_TABLE, type OpName, PLAN_VERSION } from "./op-table.js";

type Schema = Record<string, unknown>;

const NAME = { type: "string", minLength: 1 };
const SIZE = { type: "integer", minimum: 0, maximum: Number.MAX_SAFE_INTEGER };

function fieldSchema(field: Field): Schema {
  switch (field.type) {
    case "name":
      return NAME;
    case "names":
      return { type: "array", items: NAME };
    case "integer":
      return { ...SIZE, maximum: field.max };
    case "power-of-two":
      return { enum: Array.from({ length: Math.log2(field.max) + 1 }, (_, power) => 2 ** power) };
    case "choice":
      return { enum: field.choices };
    case "sizes":
      return { type: "array", items: SIZE };
    case "hex":
      return { type: "string", pattern: "^([0-9a-fA-F]{2})*$" };
    case "text":
      return { type: "string" };
    case "flag":
      return { type: "boolean" };
  }
}

function lineSchema(tag: string, fixed: Schema, fields: Record<string, Field>, description: string): Schema {
  const entries = Object.entries(fields);
  return {
    description,
    type: "object",
    properties: { ...fixed, ...Object.fromEntries(entries.map(([key, field]) => [key, fieldSchema(field)])) },
    required: [tag, ...entries.filter(([, field]) => !field.optional).map(([key]) => key)],
    additionalProperties: false,
  };
}

function opSchema(op: OpName): Schema {
  return lineSchema("op", { op: { const: op }, site: { type: "string" } }, allFieldsOf(op), OP_TABLE[op].meaning);
}

/** The JSON Schema of one line of a plan. Rules that tie two fields together are the validator's alone. */
export function planSchema(): Schema {
  return {
    $schema: "http://json-schema.org/draft-07/schema#",
    title: "One line of a memtwin plan",
    oneOf: [
      lineSchema("memtwin", { memtwin: { const: PLAN_VERSION } }, HEADER_FIELDS, "The first line."),
      ...OP_NAMES.map(opSchema),
    ],
  };
}
