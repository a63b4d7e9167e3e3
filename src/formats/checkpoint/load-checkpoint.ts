import { checkOptions, describeValue, InputError, quote } from "../../core/support/index.js";
import type { Device } from "../../device/device.js";
import type { Stream } from "../../device/execution/stream.js";
import type { DeviceBuffer } from "../../device/memory/buffer.js";
import { PinnedArena } from "../../device/memory/pinned-arena.js";
import { FlatTensors } from "../../device/model/tensor-set.js";
import { decode } from "../../core/dtypes/convert.js";
import { type Dtype, dtypeInfo, DTYPES, type HostArray, isDtype, isNarrowFloat } from "../../core/dtypes/dtypes.js";
import { type Layout, layoutTensors } from "../../core/layout/layout.js";
import type { CheckpointTensor } from "./checkpoint.js";
import {
  type CheckpointFile,
  type CheckpointFolder,
  type RandomAccessFile,
  readExactly,
  toRandomAccess,
} from "./files.js";
import { LeasePipeline } from "./lease-pipeline.js";
import { isFolder, readCheckpoint, type ReadCheckpointOptions } from "./read-checkpoint.js";
import { holdsRealNumbers } from "./storage-types.js";

const DEFAULT_ALIGN = 256;
const MAX_OWN_ARENA_BYTES = 64 * 2 ** 20;
/** Tensors of these dtypes get u8 views, which existing programs rely on. */
const VIEWED_AS_BYTES: readonly Dtype[] = ["i8", "u16", "u64", "f8e5m2"];

export interface LoadCheckpointOptions extends ReadCheckpointOptions {
  /** Casts the float tensors to this. Without it each keeps its own. */
  dtype?: "f32" | "bf16" | "f16" | "f64" | "f8e4m3" | "f8e5m2";
  /** Each tensor starts on a multiple of this power of two, in bytes. The default is 256. */
  align?: number;
  /** Where the pieces are staged. Without one, an arena of up to 64 MiB is made and freed. */
  arena?: PinnedArena;
  stream?: Stream;
  name?: string;
}

function castLayout(tensors: CheckpointTensor[], { dtype, align = DEFAULT_ALIGN }: LoadCheckpointOptions): Layout {
  if (dtype !== undefined && !dtypeInfo(dtype).isFloat)
    throw new InputError(`Weights are cast to floats, not to ${dtype}.`);
  const specs = tensors.map(({ name, shape, storage }) => {
    if (dtype === undefined || !holdsRealNumbers(storage)) return { name, shape, dtype: storage };
    if (isDtype(storage.name)) return { name, shape, dtype };
    throw new InputError(
      `${quote(name)} is ${storage.name}, which cannot be cast to ${dtype}. Load it without a dtype.`,
    );
  });
  return layoutTensors(specs, { align });
}

function viewDtypeOf(stored: string, castTo: Dtype | undefined): Dtype {
  return isDtype(stored) && (stored === castTo || !VIEWED_AS_BYTES.includes(stored)) ? stored : "u8";
}

/** Gives each tensor's file. Tensors come in the order of their shards, so only the latest is kept open. */
function fileFinder(source: CheckpointFile | CheckpointFolder, options: ReadCheckpointOptions) {
  let latest: { shard: string; file: RandomAccessFile } | undefined;
  return async ({ shard }: CheckpointTensor): Promise<RandomAccessFile> => {
    if (shard === undefined) return toRandomAccess(source as CheckpointFile);
    if (latest?.shard !== shard) {
      const file = await (isFolder(source) ? source.open(shard) : options.open!(shard));
      if (!file) throw new InputError(`${quote(shard)} was there a moment ago, and is now missing.`);
      latest = { shard, file: toRandomAccess(file) };
    }
    return latest.file;
  };
}

type FloatReader = (bytes: Uint8Array, from: Dtype, to: Dtype) => HostArray;

/**
 * Returns a function that decodes a piece of a file into the array type that an upload to dtype `to` takes. It reuses
 * one buffer, since allocating costs more than the cast.
 */
function floatReader(): FloatReader {
  let spare = new Float32Array(0);
  function valuesIn(bytes: Uint8Array, from: Dtype): HostArray {
    const { HostArray, bytes: elementBytes } = DTYPES[from];
    const length = bytes.length / elementBytes;
    if (!isNarrowFloat(from) && bytes.byteOffset % elementBytes === 0)
      return new HostArray(bytes.buffer, bytes.byteOffset, length);
    if (from === "f64") return decode(bytes, from);
    if (spare.length < length) spare = new Float32Array(length);
    return decode(bytes, from, spare.subarray(0, length));
  }
  return (bytes, from, to) => {
    const values = valuesIn(bytes, from) as Float32Array | Float64Array;
    if ((from === "f64") === (to === "f64")) return values;
    return to === "f64" ? new Float64Array(values) : new Float32Array(values);
  };
}

async function loadTensor(
  pipeline: LeasePipeline,
  floatsOf: FloatReader,
  file: RandomAccessFile,
  tensor: CheckpointTensor,
  to: DeviceBuffer,
): Promise<void> {
  const isCast = DTYPES[to.dtype].isFloat && tensor.dtype !== to.dtype;
  const fileElementBytes = DTYPES[isCast ? (tensor.dtype as Dtype) : to.dtype].bytes;
  const elementBytes = DTYPES[to.dtype].bytes;
  const pieceLength = Math.floor(pipeline.pieceBytes / elementBytes);
  for (let start = 0; start < to.length; start += pieceLength) {
    const length = Math.min(pieceLength, to.length - start);
    const read = await readExactly(file, tensor.fileOffset + start * fileElementBytes, length * fileElementBytes);
    const bytes = read.subarray(0, length * fileElementBytes);
    await pipeline.send(length === to.length ? to : to.view(start, length), (lease) => {
      if (isCast) lease.as(to.dtype).upload(floatsOf(bytes, tensor.dtype as Dtype, to.dtype));
      else lease.upload(bytes);
    });
  }
}

/**
 * Loads a checkpoint into one allocation, with a view for each tensor. A tensor whose type is not a `Dtype` gets a u8
 * view. So does a tensor stored as i8, u16, u64 or f8e5m2, unless it is cast; `.as(dtype)` gives its typed view.
 * The file is read piece by piece while earlier pieces upload. If loading fails, nothing stays allocated.
 */
export async function loadCheckpoint(
  device: Device,
  source: CheckpointFile | CheckpointFolder,
  options: LoadCheckpointOptions = {},
): Promise<FlatTensors> {
  if (!device?.runtime) throw new InputError(`loadCheckpoint takes a Device first, not ${describeValue(device)}.`);
  checkOptions("loadCheckpoint", options, ["dtype", "align", "arena", "stream", "name", "open"]);
  const { stream = device.stream, name = "weights" } = options;
  if (options.arena !== undefined) device.runtime.own("a pinned arena", options.arena, PinnedArena);
  const { tensors, warnings } = await readCheckpoint(source, { open: options.open });
  if (tensors.some(({ bigEndian }) => bigEndian)) {
    throw new InputError("This GGUF file is big-endian, and a GPU is not. Convert it with gguf-convert-endian first.");
  }
  const layout = castLayout(tensors, options);
  layout.warnings.unshift(...warnings);

  const buffer = device.empty("u8", layout.totalBytes, { name, stream });
  let ownArena: PinnedArena | undefined;
  let pipeline: LeasePipeline | undefined;
  try {
    const weights = new FlatTensors<Dtype>(layout, buffer, (stored) => viewDtypeOf(stored, options.dtype));
    if (layout.paddingBytes > 0) buffer.zero({ stream });
    const arenaBytes = Math.min(
      MAX_OWN_ARENA_BYTES,
      DEFAULT_ALIGN * (1 + Math.ceil(layout.totalBytes / DEFAULT_ALIGN)),
    );
    const arena = options.arena ?? (ownArena = device.pinnedArena(arenaBytes, { name: "staging", align: 8 }));
    pipeline = new LeasePipeline(arena, stream);
    const [fileOf, floatsOf] = [fileFinder(source, options), floatReader()];
    for (const tensor of tensors)
      await loadTensor(pipeline, floatsOf, await fileOf(tensor), tensor, weights.get(tensor.name));
    await stream.whenDone();
    return weights;
  } catch (error) {
    buffer[Symbol.dispose]();
    throw error;
  } finally {
    pipeline?.[Symbol.dispose]();
    ownArena?.[Symbol.dispose]();
  }
}
