/** The namespaces of a plan. */
export type NameSpace = "buffer" | "stream" | "event" | "graph" | "stamp" | "context" | "scope";

type Shape =
  | { readonly type: "name" | "names"; readonly space: NameSpace; readonly binds?: true }
  | { readonly type: "integer" | "power-of-two"; readonly max: number }
  | { readonly type: "choice"; readonly choices: readonly (string | number)[] }
  | { readonly type: "sizes" | "hex" | "text" | "flag" };

/** One field of an op. `Value` exists only for the compiler, which derives each op's type from it. */
export type Field<Value = unknown, Optional extends boolean = boolean> = Shape & {
  readonly optional: Optional;
  readonly value?: Value;
};

const required = <Value>(shape: Shape): Field<Value, false> => ({ ...shape, optional: false });

export const optional = <Value>(field: Field<Value, false>): Field<Value, true> => ({ ...field, optional: true });
/** The op gives this name its meaning, where other fields need it to have one. */
export const binding = <Value>(field: Field<Value, false>): Field<Value, false> =>
  Object.assign({ binds: true }, field);
export const name = (space: NameSpace): Field<string, false> => required({ type: "name", space });
export const names = (space: NameSpace): Field<readonly string[], false> => required({ type: "names", space });
export const integer = (max = Number.MAX_SAFE_INTEGER): Field<number, false> => required({ type: "integer", max });
export const powerOfTwo = (max: number): Field<number, false> => required({ type: "power-of-two", max });
export const sizes = (): Field<readonly number[], false> => required({ type: "sizes" });
export const hex = (): Field<string, false> => required({ type: "hex" });
export const text = (): Field<string, false> => required({ type: "text" });
export const flag = (): Field<boolean, false> => required({ type: "flag" });
export const choice = <const Choices extends readonly (string | number)[]>(
  ...choices: Choices
): Field<Choices[number], false> => required({ type: "choice", choices });
