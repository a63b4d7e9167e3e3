import { bufferOf, type BufferRange, type Field, type NameSpace } from "./fields.js";
import { allFieldsOf, type Op, type OpName, specOf } from "./op-table.js";

export interface NameUse {
  readonly space: NameSpace;
  readonly name: string;
  /** True if the op defines the name, false if it refers to an existing one. */
  readonly binds: boolean;
}

/** An op's ordinary fields, without its `facts` (see `OpSpec`). */
export const fieldsOf = (op: OpName): [string, Field][] => Object.entries(specOf(op).fields);

const everyField: Partial<Record<OpName, [string, Field][]>> = {};

/** An op's ordinary fields and its `facts`. */
export const fieldsAndFactsOf = (op: OpName): [string, Field][] => (everyField[op] ??= Object.entries(allFieldsOf(op)));

/** Every name that an op spells out. */
export function nameUsesOf(op: Op): NameUse[] {
  const uses: NameUse[] = [];
  for (const [key, field] of fieldsAndFactsOf(op.op)) {
    const value = (op as Record<string, unknown>)[key] as string | readonly BufferRange[] | undefined;
    if (value === undefined || !("space" in field)) continue;
    const { space, binds = false } = field;
    for (const each of typeof value === "string" ? [value] : value) uses.push({ space, name: bufferOf(each), binds });
  }
  return uses;
}
