import type { LayoutWarning } from "../../core/layout/layout.js";
import type { MambaConfig } from "../../core/layout/mamba.js";
import { InputError, printable, quote } from "../../core/support/index.js";
import { type Checkpoint, checkTensorCount } from "./checkpoint.js";
import {
  type CheckpointFile,
  type CheckpointFolder,
  type OpenFile,
  type RandomAccessFile,
  toRandomAccess,
} from "./files.js";
import { chooseFiles, listNames, sortedByNumber } from "./folder.js";
import { readGguf } from "./gguf.js";
import { type FileKind, identify } from "./identify.js";
import { readJsonFile } from "./json.js";
import { ggufParts, shardWarnings } from "./lone-part.js";
import { readMambaConfig } from "./mamba-config.js";
import { readSafetensors } from "./safetensors.js";
import { matchToIndex, shardOfEachTensor } from "./shard-index.js";

export interface ReadCheckpointOptions {
  /** Opens the shards that an index names, or the other parts of a split GGUF. Not needed for a `CheckpointFolder`. */
  open?: OpenFile;
}

type Model = Checkpoint | { format: "mamba-config"; config: MambaConfig; warnings: LayoutWarning[] };

export function isFolder(source: unknown): source is CheckpointFolder {
  return typeof source === "object" && source !== null && "names" in source;
}

/** Runs `read` on a file of the folder, and prefixes any `InputError` with the file's name. */
async function inFile<Result>(
  name: string,
  open: OpenFile,
  read: (file: RandomAccessFile) => Promise<Result>,
): Promise<Result> {
  try {
    const file = await open(name);
    if (!file)
      throw new InputError("This file is missing. A sharded checkpoint needs its index and every shard together.");
    return await read(toRandomAccess(file));
  } catch (error) {
    if (error instanceof InputError) error.message = `${quote(name)}: ${error.message}`;
    throw error;
  }
}

async function readWeights(file: RandomAccessFile, kind: FileKind): Promise<Checkpoint & { parts?: number }> {
  if (kind === "safetensors") return readSafetensors(file);
  if (kind === "gzip") throw new InputError("This file is gzipped, so its tensors cannot be reached. Unpack it first.");
  if (kind === "json") throw new InputError("This is JSON, where a safetensors or GGUF file should be.");
  return readGguf(file);
}

async function readShards(names: string[], open: OpenFile): Promise<Checkpoint> {
  const whole: Checkpoint = { format: "safetensors", tensors: [], warnings: [] };
  for (const shard of names) {
    const part = await inFile(shard, open, async (file) => readWeights(file, await identify(file)));
    if (shard !== names[0] && part.format !== whole.format)
      throw new InputError("The shards mix safetensors and GGUF.");
    whole.format = part.format;
    checkTensorCount(whole.tensors.length + part.tensors.length);
    for (const tensor of part.tensors) whole.tensors.push(Object.assign(tensor, { shard }));
    if (shard === names[0] && (part.parts ?? 1) > names.length)
      whole.warnings.push({
        message: `The model has ${part.parts} files, and only the tensors of ${names.length} are here.`,
      });
    for (const { message } of part.warnings) whole.warnings.push({ message: `${printable(shard)}: ${message}` });
  }
  return whole;
}

function checkDistinct(checkpoint: Checkpoint): Checkpoint {
  const shards = new Map<string, string>();
  for (const { name, shard = "" } of checkpoint.tensors) {
    const other = shards.get(name);
    if (other !== undefined)
      throw new InputError(`Both ${quote(other)} and ${quote(shard)} have a tensor ${quote(name)}.`);
    shards.set(name, shard);
  }
  return checkpoint;
}

/** A part of a split GGUF stands for the whole model, as it does to llama.cpp. */
async function readOneFile(file: RandomAccessFile, kind: FileKind, open: OpenFile | undefined): Promise<Checkpoint> {
  const { parts = 1, ...checkpoint } = await readWeights(file, kind);
  if (kind === "safetensors") checkpoint.warnings.unshift(...(await shardWarnings(file.name, open)));
  if (parts <= 1) return checkpoint;
  const found = await ggufParts(file.name, parts, open);
  return Array.isArray(found) ? checkDistinct(await readShards(found, open!)) : { ...checkpoint, warnings: [found] };
}

async function readFile(file: RandomAccessFile, open: OpenFile | undefined): Promise<Model> {
  const kind = await identify(file);
  if (kind !== "json") return readOneFile(file, kind, open);
  const json = await readJsonFile(file);
  if (!Object.hasOwn(json, "weight_map")) return { format: "mamba-config", ...readMambaConfig(json) };
  const shards = shardOfEachTensor(json);
  const names = sortedByNumber(new Set(shards.values()));
  if (!open)
    throw new InputError(`This is an index, and the tensors are in ${listNames(names)}. Give the whole folder.`);
  return checkDistinct(matchToIndex(await readShards(names, open), shards));
}

function unreadWeights({ names }: CheckpointFolder): LayoutWarning[] {
  const weights = names.filter((name) => /\.(bin|pth?|ckpt)$/i.test(name));
  if (weights.length === 0) return [];
  const message = `This is the backbone of config.json, not the tensors of ${listNames(weights)}: only safetensors and GGUF are read.`;
  return [{ message }];
}

async function readFolder(folder: CheckpointFolder): Promise<Model> {
  const open: OpenFile = (name) => folder.open(name);
  const { names, companions } = chooseFiles(folder.names);
  const [name] = names;
  const model =
    names.length > 1
      ? checkDistinct(await readShards(names, open))
      : await inFile(name, open, (file) => readFile({ name, size: file.size, read: file.read.bind(file) }, open));
  if (model.format === "mamba-config") model.warnings.push(...unreadWeights(folder));
  else for (const tensor of model.tensors) tensor.shard ??= name;
  if (companions.length > 0)
    model.warnings.push({
      message: `This is the model alone, without ${listNames(companions)}. Give such a file by itself to see its tensors.`,
    });
  return model;
}

export async function readModel(source: CheckpointFile | CheckpointFolder, open?: OpenFile): Promise<Model> {
  return isFolder(source) ? readFolder(source) : readFile(toRandomAccess(source), open);
}

/** Lists the tensors of a safetensors or GGUF file, a sharded index, or a folder. It reads only the headers. */
export async function readCheckpoint(
  source: CheckpointFile | CheckpointFolder,
  options: ReadCheckpointOptions = {},
): Promise<Checkpoint> {
  const model = await readModel(source, options.open);
  if (model.format === "mamba-config") throw new InputError("This is a model's config, which holds no weights.");
  return model;
}
