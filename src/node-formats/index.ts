// `memtwin/formats` as Node gets it: the same, but a checkpoint may also be given by its path.
import type { ByteSource } from "../core/io/byte-source.js";
import type { Device } from "../device/device.js";
import type { FlatTensors } from "../device/model/tensor-set.js";
import * as portable from "../formats/index.js";
import { type CheckpointPath, fromPath } from "./paths.js";

export * from "../formats/index.js";

type CheckpointSource = portable.CheckpointFile | portable.CheckpointFolder | CheckpointPath;

/** Lists the tensors of a safetensors or GGUF file, a sharded index, or a folder. It reads only the headers. */
export function readCheckpoint(
  source: CheckpointSource,
  options?: portable.ReadCheckpointOptions,
): Promise<portable.Checkpoint> {
  return fromPath(source, options, (found, withOpen) => portable.readCheckpoint(found, withOpen));
}

/**
 * Lays out a checkpoint's tensors in one flat buffer, in the order of their data. Given a Mamba config, it lays out the
 * tensors of that model's backbone.
 */
export function layoutCheckpoint(
  source: CheckpointSource | ByteSource,
  options?: portable.LayoutCheckpointOptions,
): Promise<portable.CheckpointLayout> {
  return fromPath(source, options, (found, withOpen) => portable.layoutCheckpoint(found, withOpen));
}

/**
 * Loads a checkpoint into one allocation, with a view for each tensor. A tensor gets a u8 view if its type is not a
 * `Dtype`, or if it is stored as i8, u16, u64 or f8e5m2 and not cast. A failure leaves nothing allocated and no file
 * open.
 */
export function loadCheckpoint(
  device: Device,
  source: CheckpointSource,
  options?: portable.LoadCheckpointOptions,
): Promise<FlatTensors> {
  return fromPath(source, options, (found, withOpen) => portable.loadCheckpoint(device, found, withOpen));
}
