import type { LayoutWarning, StorageType } from "../../core/layout/layout.js";
import { count, LimitError, quote } from "../../core/support/index.js";

/** safetensors' own limit. It also bounds a GGUF header, an index and a config. */
export const MAX_HEADER_BYTES = 100_000_000;
const MAX_TENSORS = 500_000;
/** An estimate of the JavaScript heap that one tensor's records use at each stage of the work, excluding its name. */
export const TENSOR_HEAP_BYTES = 400;
/** PyTorch's and NumPy's limit. */
const MAX_DIMENSIONS = 64;

export interface CheckpointTensor {
  name: string;
  /** A `Dtype` if the type is one; otherwise a name such as `bool`, `f8e8m0` or `q4_k`. */
  dtype: string;
  /** In the file's order: safetensors lists the outermost dimension first, and GGUF the innermost. */
  shape: number[];
  bytes: number;
  /** Where its data starts, in bytes from the start of its file. */
  fileOffset: number;
  /** The name of its file, if that was found through a folder or an index. */
  shard?: string;
  storage: StorageType;
  /** Its data is big-endian, as only a GGUF file's can be. */
  bigEndian?: true;
}

export interface Checkpoint {
  format: "safetensors" | "gguf";
  /** In the order of their data. */
  tensors: CheckpointTensor[];
  warnings: LayoutWarning[];
}

export function checkTensorCount(tensors: number): void {
  if (tensors <= MAX_TENSORS) return;
  throw new LimitError(`It lists more than the limit of ${count(MAX_TENSORS, "tensor")}.`);
}

export function checkDimensions(name: string, dimensions: number): void {
  if (dimensions <= MAX_DIMENSIONS) return;
  throw new LimitError(`${quote(name)} has more than the limit of ${MAX_DIMENSIONS} dimensions.`);
}

export function checkHeaderBytes(bytes: number): void {
  if (bytes <= MAX_HEADER_BYTES) return;
  throw new LimitError(`Its header is over the limit of ${count(MAX_HEADER_BYTES, "byte")}. The file may be damaged.`);
}

/** An empty tensor comes before the one that starts at the same byte. */
export function byDataOrder(one: CheckpointTensor, other: CheckpointTensor): number {
  return one.fileOffset - other.fileOffset || one.bytes - other.bytes;
}
