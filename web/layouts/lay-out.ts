import { type Dtype, InputError, layoutTensors } from "memtwin";
import {
  type CheckpointFile,
  type CheckpointLayout,
  layoutCheckpoint,
  type LayoutCheckpointOptions,
} from "memtwin/formats";
import type { Opening } from "../shell/opening.js";
import { wholeNumber } from "../ui/numbers.js";
import { aboutFile } from "../worker/about-file.js";
import { typedSize } from "../worker/typed-size.js";
import { patternOf } from "./tensor-names.js";

/** As they were typed. Empty is the default. */
export interface LayoutSettings {
  readonly align: string;
  readonly dtype: string;
  readonly inputDim: string;
}

/** Tensors whose names differ only in their numbers, such as one weight of every layer. */
export interface TensorGroup {
  readonly pattern: string;
  tensors: number;
  bytes: number;
}

export interface LaidOut extends CheckpointLayout {
  /** The largest first. */
  readonly groups: readonly TensorGroup[];
  readonly elements: number;
}

/** A file of `size` bytes of which only the start is at hand. The rest reads as zeros: a layout needs only the header. */
function headerOnly(header: File, size: number): CheckpointFile {
  const read = async (offset: number, bytes: number): Promise<Uint8Array> => {
    const padded = new Uint8Array(bytes);
    padded.set(new Uint8Array(await header.slice(offset, offset + bytes).arrayBuffer()));
    return padded;
  };
  return { size, name: header.name, read };
}

function groupsOf({ tensors }: CheckpointLayout): TensorGroup[] {
  const groups = new Map<string, TensorGroup>();
  for (const { name, bytes } of tensors) {
    const pattern = patternOf(name);
    const group = groups.get(pattern) ?? { pattern, tensors: 0, bytes: 0 };
    group.tensors++;
    group.bytes += bytes;
    groups.set(pattern, group);
  }
  return [...groups.values()].sort((one, other) => other.bytes - one.bytes);
}

/** A complaint names the field as the page labels it, and not the file. */
async function optionsOf(settings: LayoutSettings): Promise<LayoutCheckpointOptions> {
  const align = await typedSize("Align", settings.align);
  // A layout of no tensors can fail only for its alignment.
  await aboutFile("Align", () => layoutTensors([], { align }));
  const inputDim = wholeNumber("Input width", settings.inputDim);
  if (inputDim !== undefined && inputDim < 1) throw new InputError(`Input width must be 1 or more, not ${inputDim}.`);
  return { align, dtype: (settings.dtype || undefined) as Dtype | undefined, inputDim };
}

/** Runs in the worker. */
export async function layOut({ name, files, sizes, isFolder }: Opening, settings: LayoutSettings): Promise<LaidOut> {
  const sources = files.map((file, at) => (sizes ? headerOnly(file, sizes[at]) : file));
  const byName = new Map(files.map((file, at) => [file.name, sources[at]]));
  const open = (shard: string): CheckpointFile | undefined => byName.get(shard);
  const options = { ...(await optionsOf(settings)), open: files.length > 1 ? open : undefined };
  const source = isFolder ? { names: [...byName.keys()], open } : sources[0];
  const layout = await aboutFile(name, () => layoutCheckpoint(source, options));
  const elements = layout.tensors.reduce((sum, { lengthElements }) => sum + lengthElements, 0);
  return { ...layout, groups: groupsOf(layout), elements };
}
