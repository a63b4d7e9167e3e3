// Weights and gradients.
import { encode, type HostValues, toHostArray } from "../../core/dtypes/convert.js";
import { DTYPES } from "../../core/dtypes/dtypes.js";
import { type Layout, layoutTensors, type TensorSpec } from "../../core/layout/layout.js";
import { checkOptions, count, InputError, quote, requireChoice } from "../../core/support/index.js";
import type { BufferOptions, DeviceBuffer } from "../memory/buffer.js";
import { prepared } from "../memory/lifetime.js";
import { FlatTensors, TensorSet } from "./tensor-set.js";
import { type HostTensor, listOf, specOf } from "./tensors.js";

/** A larger model is uploaded tensor by tensor, since one more copy of it on the host would cost more than it saves. */
const MAX_ONE_UPLOAD_BYTES = 2 ** 31;

const MODEL_DTYPES = ["f32", "bf16", "f16"] as const;
const KEYS = ["dtype", "align", "name", "kind", "stream"];

export type ModelDtype = (typeof MODEL_DTYPES)[number];

export interface ModelOptions<Type extends ModelDtype = ModelDtype> extends BufferOptions {
  /** The default is f32 or, for gradients, the dtype of their weights. */
  dtype?: Type;
  /** In a flat buffer, each tensor starts on a multiple of this power of two, in bytes. The default adds no padding. */
  align?: number;
}

/** What these functions need of a Device. */
interface BufferMaker {
  empty<Type extends ModelDtype>(dtype: Type, length: number, options: BufferOptions): DeviceBuffer<Type>;
  zeros: BufferMaker["empty"];
  from<Type extends ModelDtype>(dtype: Type, values: HostValues, options: BufferOptions): DeviceBuffer<Type>;
}

function layOut<Type extends ModelDtype>(specs: TensorSpec[], options: ModelOptions<Type>) {
  checkOptions("Model memory", options, KEYS);
  const { dtype = "f32" as Type, align, ...rest } = options;
  requireChoice("A model's dtype", dtype, MODEL_DTYPES);
  const layout = layoutTensors(
    specs.map((spec) => ({ name: spec?.name, shape: spec?.shape })),
    { dtype, align },
  );
  return { layout, dtype, length: layout.totalBytes / DTYPES[dtype].bytes, rest };
}

function checkedValues(tensors: HostTensor[], layout: Layout): Float32Array[] {
  return layout.tensors.map(({ name, shape, lengthElements }, index) => {
    const { values } = tensors[index];
    try {
      if (values.length === lengthElements) return toHostArray(values, "f32");
      throw new InputError(
        `It has ${count(values.length, "value")}, and [${shape.join(", ")}] takes ${lengthElements}.`,
      );
    } catch (error) {
      throw error instanceof InputError ? new InputError(`The tensor ${quote(name)}: ${error.message}`) : error;
    }
  });
}

export function flatWeights<Type extends ModelDtype>(
  device: BufferMaker,
  given: Iterable<HostTensor>,
  options: ModelOptions<Type>,
): FlatTensors<Type> {
  const tensors = listOf(given);
  const { layout, dtype, length, rest } = layOut(tensors.map(specOf), options);
  const values = checkedValues(tensors, layout);
  const { stream } = rest;
  const buffer = device.empty(dtype, length, { name: "weights", ...rest });
  prepared(buffer.runtime, buffer.target.block, () => {
    if (layout.totalBytes > MAX_ONE_UPLOAD_BYTES) {
      if (layout.paddingBytes > 0) buffer.zero({ stream });
      layout.tensors.forEach(({ offset }, index) =>
        buffer.upload(values[index], { offset: offset / DTYPES[dtype].bytes, stream }),
      );
      return;
    }
    const flat = new Uint8Array(layout.totalBytes);
    layout.tensors.forEach(({ offset, bytes }, index) =>
      encode(values[index], dtype, flat.subarray(offset, offset + bytes)),
    );
    buffer.uploadBytes(flat, { stream });
  });
  return new FlatTensors(layout, buffer);
}

export function trainingWeights<Type extends ModelDtype>(
  device: BufferMaker,
  given: Iterable<HostTensor>,
  options: ModelOptions<Type>,
): TensorSet<Type> {
  const tensors = listOf(given);
  const { layout, dtype, rest } = layOut(tensors.map(specOf), options);
  const values = checkedValues(tensors, layout);
  const buffers = new Map<string, DeviceBuffer<Type>>();
  try {
    layout.tensors.forEach(({ name }, index) => {
      buffers.set(
        name,
        device.from(dtype, values[index], { ...rest, name: rest.name ? `${rest.name}.${name}` : name }),
      );
    });
  } catch (error) {
    for (const buffer of buffers.values()) buffer[Symbol.dispose]();
    throw error;
  }
  return new TensorSet(layout, buffers, [...buffers.values()]);
}

export function flatGradients<Type extends ModelDtype>(
  device: BufferMaker,
  like: TensorSet | Iterable<TensorSpec | HostTensor>,
  options: ModelOptions<Type>,
): FlatTensors<Type> {
  const specs =
    like instanceof TensorSet
      ? like.layout.tensors
      : listOf(like).map((each) => (each?.shape ? each : specOf(each as HostTensor)));
  checkOptions("Model memory", options, KEYS);
  const model = like instanceof TensorSet ? like.layout : undefined;
  const shared = MODEL_DTYPES.find(
    (each) => model?.tensors.length && model.tensors.every(({ dtype }) => dtype === each),
  );
  const { dtype: chosen = shared as Type | undefined, align = model?.align } = options;
  const { layout, dtype, length, rest } = layOut<Type>(specs as TensorSpec[], { ...options, dtype: chosen, align });
  return new FlatTensors(layout, device.zeros(dtype, length, { name: "gradients", ...rest }));
}
