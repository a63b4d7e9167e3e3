import type { HostValues } from "../../core/dtypes/convert.js";
import type { TensorSpec } from "../../core/layout/layout.js";
import { type MambaConfig, mambaTensors } from "../../core/layout/mamba.js";
import { count, describeValue, didYouMean, InputError, quote, requireWhole } from "../../core/support/index.js";

/** A tensor on the host. */
export interface HostTensor {
  name: string;
  values: HostValues;
  /** If given, the number of `values` must equal the product of the sides. */
  shape?: readonly number[];
}

function lengthOf(name: string, values: unknown): number {
  if (Array.isArray(values) || (ArrayBuffer.isView(values) && "length" in values)) return values.length as number;
  throw new InputError(`The values of ${quote(name)} must be an array, not ${describeValue(values)}.`);
}

export function listOf<Item>(tensors: Iterable<Item>): Item[] {
  if (typeof tensors === "object" && tensors !== null && Symbol.iterator in tensors) return [...tensors];
  throw new InputError(`Expected a list, not ${describeValue(tensors)}.`);
}

export function specOf(tensor: HostTensor): TensorSpec {
  if (typeof tensor?.name !== "string") {
    throw new InputError(`A tensor is { name, values }, with its name as text, not ${describeValue(tensor)}.`);
  }
  const length = lengthOf(tensor.name, tensor.values);
  return { name: tensor.name, shape: tensor.shape ?? [length] };
}

/**
 * The Mamba backbone's tensors in their order, with values by name: `input_proj_w`, `layers.0.norm_weight` and so on.
 * The width of the input follows from the length of `input_proj_w`.
 */
export function mambaWeights(
  config: Omit<MambaConfig, "inputDim">,
  values: Readonly<Record<string, HostValues>> | ReadonlyMap<string, HostValues>,
): HostTensor[] {
  const byName: ReadonlyMap<string, HostValues> =
    values instanceof Map ? values : new Map(Object.entries(values ?? {}));
  const valuesOf = (name: string): HostValues => {
    const found = byName.get(name);
    if (found === undefined) throw new InputError(`The Mamba tensor ${quote(name)} is missing.`);
    return found;
  };
  requireWhole("Mamba's dModel", config?.dModel, 1);
  const length = lengthOf("input_proj_w", valuesOf("input_proj_w"));
  if (length === 0 || length % config.dModel !== 0) {
    throw new InputError(
      `"input_proj_w" has ${count(length, "value")}, which is no positive multiple of dModel, ${config.dModel}.`,
    );
  }
  const specs = mambaTensors({ inputDim: length / config.dModel, ...config });
  const names = new Set(specs.map(({ name }) => name));
  for (const name of byName.keys()) {
    if (!names.has(name)) throw new InputError(`This Mamba has no tensor ${quote(name)}.${didYouMean(name, names)}`);
  }
  return specs.map(({ name, shape }) => ({ name, shape, values: valuesOf(name) }));
}
