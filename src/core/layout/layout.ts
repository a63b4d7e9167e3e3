import { type Dtype, dtypeInfo } from "../dtypes/dtypes.js";
import { checkOptions, describeValue, InputError, quote, requirePowerOfTwo, requireWhole } from "../support/index.js";
import { arithmetic, OVERFLOW } from "./arithmetic.js";

/** The size of a type that is not a `Dtype`. A quantised type stores many elements in each block. */
export interface StorageType {
  name: string;
  blockElements: number;
  blockBytes: number;
  /** The boundary that a kernel needs such a tensor to start on. */
  alignBytes: number;
}

export interface TensorSpec {
  name: string;
  /** `[]` is a scalar, and `[n]` a plain list of n elements. */
  shape: readonly number[];
  /** The default is `LayoutOptions.dtype`. */
  dtype?: Dtype | StorageType;
}

export interface LayoutOptions {
  /** Each tensor starts on a multiple of this power of two, in bytes. The default, 1, adds no padding. */
  align?: number;
  /** The dtype of tensors that do not give their own. The default is f32. */
  dtype?: Dtype;
}

export interface PlacedTensor {
  name: string;
  dtype: string;
  shape: number[];
  /** In bytes, from the start of the buffer. */
  offset: number;
  bytes: number;
  lengthElements: number;
  /** The unused bytes just before it. */
  paddingBytes: number;
}

export interface Layout {
  /** Where the last tensor ends. */
  totalBytes: number;
  paddingBytes: number;
  align: number;
  tensors: PlacedTensor[];
  /** One for each tensor whose offset is not aligned for its dtype. */
  warnings: LayoutWarning[];
}

export interface LayoutWarning {
  tensor?: string;
  message: string;
}

function storageOf(dtype: Dtype | StorageType): StorageType {
  if (typeof dtype !== "object" || dtype === null) {
    const { bytes } = dtypeInfo(dtype);
    return { name: dtype, blockElements: 1, blockBytes: bytes, alignBytes: bytes };
  }
  requireWhole("A storage type's blockElements", dtype.blockElements, 1);
  requireWhole("A storage type's blockBytes", dtype.blockBytes, 1);
  requirePowerOfTwo("A storage type's alignBytes", dtype.alignBytes);
  return dtype;
}

/** @internal */
export function measureTensor(
  name: string,
  shape: readonly number[],
  { name: typeName, blockElements, blockBytes }: StorageType,
): { lengthElements: number; bytes: number } {
  const { multiply, storedBytes } = arithmetic();
  if (!Array.isArray(shape))
    throw new InputError(`The shape of ${quote(name)} is a list, not ${describeValue(shape)}.`);
  let lengthElements = 1;
  for (const side of shape) {
    if (!Number.isSafeInteger(side) || side < 0) requireWhole(`Each side of ${quote(name)}`, side);
    lengthElements = multiply(lengthElements, side);
  }
  const bytes = storedBytes(lengthElements, blockElements, blockBytes);
  if (bytes === OVERFLOW) throw new InputError(`The size of ${quote(name)} overflows the largest size, 2^53 - 1.`);
  if (lengthElements % blockElements !== 0) {
    throw new InputError(
      `${quote(name)} has ${lengthElements} elements, but ${typeName} comes in whole blocks of ${blockElements}.`,
    );
  }
  return { lengthElements, bytes };
}

/** Places named tensors one after another, in the order given, in one flat buffer. */
export function layoutTensors(specs: Iterable<TensorSpec>, options?: LayoutOptions): Layout {
  if (typeof specs?.[Symbol.iterator] !== "function") {
    throw new InputError(`A layout's tensors come in a list, not ${describeValue(specs)}.`);
  }
  checkOptions("A layout", options, ["align", "dtype"]);
  const { align = 1, dtype = "f32" } = options ?? {};
  requirePowerOfTwo("A layout's align", align);
  const { add, alignUp } = arithmetic();
  const defaultStorage = storageOf(dtype);
  const layout: Layout = { totalBytes: 0, paddingBytes: 0, align, tensors: [], warnings: [] };
  const names = new Set<string>();

  for (const spec of specs) {
    const name: unknown = spec?.name;
    if (typeof name !== "string") throw new InputError(`A tensor's name is text, not ${describeValue(name)}.`);
    if (names.has(name)) throw new InputError(`Two tensors are named ${quote(name)}.`);
    names.add(name);

    const storage = spec.dtype === undefined ? defaultStorage : storageOf(spec.dtype);
    const { lengthElements, bytes } = measureTensor(name, spec.shape, storage);
    const offset = alignUp(layout.totalBytes, align);
    const end = add(offset, bytes);
    if (end === OVERFLOW)
      throw new InputError(`At ${quote(name)} the layout overflows the largest size, 2^53 - 1 bytes.`);

    const paddingBytes = offset - layout.totalBytes;
    layout.tensors.push({
      name,
      dtype: storage.name,
      shape: [...spec.shape],
      offset,
      bytes,
      lengthElements,
      paddingBytes,
    });
    layout.paddingBytes += paddingBytes;
    layout.totalBytes = end;
    if (bytes > 0 && offset % storage.alignBytes !== 0) {
      const message =
        `${quote(name)} starts at byte ${offset}, off the ${storage.alignBytes}-byte boundary of ${storage.name}. ` +
        `A kernel that reads it there can fault: align to ${storage.alignBytes} or more.`;
      layout.warnings.push({ tensor: name, message });
    }
  }
  return layout;
}
