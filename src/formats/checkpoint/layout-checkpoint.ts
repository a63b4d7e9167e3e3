import { type Dtype, dtypeInfo } from "../../core/dtypes/dtypes.js";
import { type ByteSource, decompressed, peek } from "../../core/io/byte-source.js";
import { type Layout, layoutTensors, type PlacedTensor, type TensorSpec } from "../../core/layout/layout.js";
import { layoutMamba } from "../../core/layout/mamba.js";
import { aboutToUseHeap, checkOptions } from "../../core/support/index.js";
import { type Checkpoint, MAX_HEADER_BYTES, TENSOR_HEAP_BYTES } from "./checkpoint.js";
import { type CheckpointFile, type CheckpointFolder, isFile, keepHeader, streamOf, toRandomAccess } from "./files.js";
import { type FileKind, HEAD_BYTES, identify, isGzip, LONG_HEAD_BYTES } from "./identify.js";
import { isFolder, type ReadCheckpointOptions, readModel } from "./read-checkpoint.js";
import { holdsRealNumbers } from "./storage-types.js";

export interface LayoutCheckpointOptions extends ReadCheckpointOptions {
  /** Each tensor starts on a multiple of this power of two, in bytes. The default, 1, adds no padding. */
  align?: number;
  /** Casts a checkpoint's float and quantised tensors. By default they keep their dtypes, and a config's are f32. */
  dtype?: Dtype;
  /** The width of the input, for a Mamba config. The default is the model's width. */
  inputDim?: number;
}

export interface CheckpointLayout extends Layout {
  format: Checkpoint["format"] | "mamba-config";
  /** For a checkpoint, as opposed to a config, each tensor also says where its data is in the files. */
  tensors: (PlacedTensor & { fileOffset?: number; shard?: string })[];
}

/**
 * Reads a stream to its end, since only its length shows whether it is truncated. Stops early if its start is wrong.
 */
async function readStream(stream: ByteSource): Promise<CheckpointFile> {
  const { head, all } = await peek(stream, LONG_HEAD_BYTES + 1);
  async function* identified(): AsyncGenerator<Uint8Array> {
    let kind: FileKind | undefined;
    let bytes = 0;
    for await (const chunk of all) {
      kind ??= await identify(toRandomAccess(head));
      yield chunk;
      // The JSON is already over the size limit, so there is no need to read the rest.
      if (kind === "json" && (bytes += chunk.length) > MAX_HEADER_BYTES) return;
    }
  }
  return keepHeader(identified());
}

/** A source as a file whose header can be read at any place, unpacked if it is gzipped. */
export async function seekable(source: CheckpointFile | ByteSource): Promise<CheckpointFile> {
  const isObject = typeof source === "object" && source !== null;
  if (!isObject || isFile(source) || !("getReader" in source || Symbol.asyncIterator in source)) {
    const file = toRandomAccess(source as CheckpointFile);
    return (await identify(file)) === "gzip" ? readStream(decompressed(streamOf(file))) : file;
  }
  const { head, all } = await peek(source, HEAD_BYTES);
  return readStream(isGzip(head) ? decompressed(all) : all);
}

function* specsOf({ tensors }: Checkpoint, dtype: Dtype | undefined): Generator<TensorSpec> {
  for (const { name, shape, storage } of tensors) {
    aboutToUseHeap(TENSOR_HEAP_BYTES);
    yield { name, shape, dtype: dtype && holdsRealNumbers(storage) ? dtype : storage };
  }
}

/** Lays out a checkpoint in one flat buffer, in the order of its data. For a Mamba config, lays out the backbone. */
export async function layoutCheckpoint(
  source: CheckpointFile | CheckpointFolder | ByteSource,
  options?: LayoutCheckpointOptions,
): Promise<CheckpointLayout> {
  checkOptions("layoutCheckpoint", options, ["align", "dtype", "inputDim", "open"]);
  const { align, dtype, inputDim, open } = options ?? {};
  if (dtype !== undefined) dtypeInfo(dtype);
  const model = await readModel(isFolder(source) ? source : await seekable(source), open);
  let layout: Layout;
  if (model.format === "mamba-config") {
    layout = layoutMamba({ ...model.config, inputDim }, { align, dtype });
  } else {
    layout = layoutTensors(specsOf(model, dtype), { align });
    model.tensors.forEach(({ fileOffset, shard }, index) => {
      aboutToUseHeap(TENSOR_HEAP_BYTES);
      Object.assign(layout.tensors[index], { fileOffset, shard });
    });
    if (inputDim !== undefined)
      model.warnings.push({ message: "The input width is ignored: it applies only to a Mamba config." });
  }
  return { format: model.format, ...layout, warnings: [...model.warnings, ...layout.warnings] };
}
